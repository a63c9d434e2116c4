/* Round trips at one request size, one request at a time. */
#ifndef UDPMON_PING_H
#define UDPMON_PING_H

#include "core/hist.h"
#include "tx/link.h"

struct ping {
    uint64_t sent;
    uint64_t received;
    uint64_t refused;
    int64_t shortest;
    struct hist round_trips;
};

/* Sends up to `count` requests at least `spacing` apart, and begins none after `limit`. */
enum link_status ping_run(struct ping *ping, struct link *link, size_t size, uint64_t count,
                          int64_t spacing, int64_t limit);
/* Adds the figures to an open event. */
void ping_emit(const struct ping *ping);

#endif
