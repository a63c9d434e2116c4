/* The queue at a bottleneck, read from bursts that are faster than it.
 *
 * If n packets of a burst arrive over a span s, they drained at n / s. The last waited w longer
 * than the first, so n * w / s packets stood in front of it. */
#ifndef UDPMON_BURSTS_H
#define UDPMON_BURSTS_H

#include "core/hist.h"

struct bursts {
    uint64_t size; /* 0 for an even stream */
    uint64_t current;
    uint64_t arrivals; /* of the current burst */
    int64_t first_time, first_delay;
    int64_t last_time, last_delay;

    uint64_t overflowed;
    uint64_t gaps;
    int64_t span;
    struct hist queued;
};

void bursts_init(struct bursts *bursts, uint64_t size);
void bursts_add(struct bursts *bursts, uint64_t sequence, int64_t time, int64_t delay);
void bursts_finish(struct bursts *bursts);

#endif
