/* Traces the route both ways, with small probes, while no stream runs.
 *
 * For the way back, the receiver is asked to answer with a short TTL. It keeps what the routers
 * then tell it, and this end learns only the TTL from which the answers arrive. */
#ifndef UDPMON_ROUTE_H
#define UDPMON_ROUTE_H

#include "tx/link.h"

/* It takes up to two round trips and about a quarter of a second, or two seconds if the receiver
 * has never answered. It reports a "route" event. */
void route_trace(struct link *link, enum wire_trace which);

#endif
