/* Round trips at one request size. Requests leave on their schedule, without waiting for the
 * answers to earlier ones. */
#ifndef UDPMON_PING_H
#define UDPMON_PING_H

#include "core/hist.h"
#include "tx/link.h"

/* The most requests that can await their answers at one time. */
#define PING_WINDOW 65536

struct ping_plan {
    size_t size;
    uint64_t count;
    int64_t spacing;
    int64_t limit; /* no request is begun after this time */
};

struct ping_figures {
    uint64_t sent;
    uint64_t received;
    uint64_t answered; /* by the receiver, from the first echo that came to the last */
    uint64_t refused;  /* counted as sent, but the kernel would not take them */
    uint64_t drops;    /* by our own socket */
    uint64_t peer_drops;
    int64_t elapsed;
    int64_t shortest;
    struct hist round_trips;
};

enum link_status ping_run(struct ping_figures *figures, struct link *link,
                          const struct ping_plan *plan);

#endif
