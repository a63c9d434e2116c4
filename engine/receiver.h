/* "udpmon-engine receive": reads the port until stdin says "quit" or ends. */
#ifndef UDPMON_RECEIVER_H
#define UDPMON_RECEIVER_H

#include "args.h"

void receiver_main(const struct args *args);

#endif
