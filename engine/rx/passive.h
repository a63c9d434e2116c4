/* The role that measures the streams of other programs. It only listens. */
#ifndef UDPMON_PASSIVE_H
#define UDPMON_PASSIVE_H

#include "control/args.h"

void passive_main(const struct args *args);

#endif
