/* The receive loop. It reads one port for a consumer, which is our own protocol (receiver.c) or the
 * sorting of other equipment's streams (passive.c). */
#ifndef UDPMON_LOOP_H
#define UDPMON_LOOP_H

#include "control/args.h"
#include "io/io.h"

/* Where a turn of the loop stands once it has read. */
struct turn {
    /* It never passes a packet that is still queued, so a receiver that was held up does not take
     * its own delay for silence on the path. */
    int64_t now;
    bool read_any;
    bool drained;
    bool quit; /* the parent has said so, or has gone */
};

/* What a consumer's tick may return, other than a time to nap for. */
#define LOOP_WAIT 0 /* wake for the next datagram or order */
#define LOOP_END (-1)

struct consumer {
    void *context;
    int64_t longest_wait; /* between two ticks while nothing comes */
    /* Takes any order but "quit". Only one thread reads the orders, and the others leave it NULL.
     */
    void (*order)(void *context, const struct args *order);
    void (*take)(void *context, const struct net_datagram *datagrams, size_t count);
    /* Does what is due, and says how to rest if the port is drained. */
    int64_t (*tick)(void *context, const struct turn *turn);
};

/* Opens the port, waiting up to `patience` for it to be free. Failure is fatal. */
void loop_open(struct port *port, const struct args *args, int64_t patience);
/* Runs until a tick returns LOOP_END. */
void loop_run(struct port *port, const struct consumer *consumer);

#endif
