/* "udpmon-engine send": carries out each "stream", "ping" or "probe" order on stdin, and answers it
 * with a "step" event. "stop" ends a step early. */
#ifndef UDPMON_SENDER_H
#define UDPMON_SENDER_H

#include "control/args.h"

void sender_main(const struct args *args);

#endif
