/* The parent's orders, one on each line of stdin. Nothing here blocks. */
#ifndef UDPMON_ORDERS_H
#define UDPMON_ORDERS_H

#include "control/args.h"
#include "io/io.h"

/* Takes the next order if a whole one is there; its words last until the next call. The end of
 * stdin reads as the verb "quit". */
bool orders_next(struct args *order);
/* Waits for an order, for a datagram at the port, or for the time to pass. */
void orders_wait(struct port *port, int64_t timeout);

/* Lets a test driver play the parent: orders come from `next` and not from stdin. */
void orders_divert(bool (*next)(struct args *order));

#endif
