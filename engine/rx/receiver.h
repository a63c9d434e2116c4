/* "udpmon-engine receive": receives our own streams until stdin says "quit" or ends. */
#ifndef UDPMON_RECEIVER_H
#define UDPMON_RECEIVER_H

#include "control/args.h"

void receiver_main(const struct args *args);

#endif
