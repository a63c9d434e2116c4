/* Counts for each interval of send time. They are handed on in parts, which add up: a late packet
 * may bring a second part for an interval. */
#ifndef UDPMON_TIMELINE_H
#define UDPMON_TIMELINE_H

#include "core/base.h"

#define TIMELINE_SLOTS 8

struct timeline_slot {
    int64_t start;
    uint64_t received;
    uint64_t duplicated;
    uint64_t reordered;
    int64_t least_delay;
    int64_t most_delay;
    double jitter;
};

typedef void timeline_fn(unsigned flow, int64_t index, const struct timeline_slot *slot);

struct timeline {
    timeline_fn *on_interval;
    int64_t interval; /* 0 for none */
    unsigned flow;
    struct timeline_slot *current;
    uint64_t span; /* of the current slot */
    struct timeline_slot slots[TIMELINE_SLOTS];
};

void timeline_init(struct timeline *timeline, unsigned flow, int64_t interval,
                   timeline_fn *on_interval);
void timeline_move(struct timeline *timeline, int64_t sent);

static inline struct timeline_slot *timeline_slot(struct timeline *timeline, int64_t sent)
{
    if (UNLIKELY((uint64_t)(sent - timeline->current->start) >= timeline->span))
        timeline_move(timeline, sent);
    return timeline->current;
}

void timeline_flush(struct timeline *timeline);

#endif
