/* The role that measures the streams of other programs. It only listens. */
#ifndef UDPMON_FOREIGN_H
#define UDPMON_FOREIGN_H

#include "control/args.h"

void foreign_main(const struct args *args);

#endif
