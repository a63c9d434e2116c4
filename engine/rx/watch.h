/* The role that counts copies of other programs' packets, from interfaces or from a file. */
#ifndef UDPMON_WATCH_H
#define UDPMON_WATCH_H

#include "control/args.h"

void watch_main(const struct args *args);

#endif
