/* "udpmon-engine receive": reads the port until stdin says "quit" or ends. */
#ifndef UDPMON_RECEIVER_H
#define UDPMON_RECEIVER_H

#include "control/args.h"
#include "io/net.h"

/* Opens the port and reports a "ready" event. Failure is fatal. */
void receiver_listen(struct net_socket *sock, const struct args *args, int64_t patience);

void receiver_main(const struct args *args);

#endif
