/* The numbers, or the frames' places, that a stream has covered, and whether another can follow.
 * This is what tells loss and lateness from a stray, or from a sender that has started again. */
#ifndef UDPMON_SEQUENCE_RANGE_H
#define UDPMON_SEQUENCE_RANGE_H

#include "core/base.h"

struct sequence_range {
    uint64_t count;
    int64_t lowest;
    int64_t highest;
    int64_t first_at; /* arrival times */
    int64_t last_at;
};

static inline void sequence_range_add(struct sequence_range *range, int64_t value, int64_t now)
{
    if (UNLIKELY(range->count++ == 0))
        *range = (struct sequence_range){1, value, value, now, now};
    range->lowest = min_i64(range->lowest, value);
    range->highest = max_i64(range->highest, value);
    range->last_at = max_i64(range->last_at, now);
}

bool sequence_has_paused(const struct sequence_range *range, int64_t now);
bool sequence_number_fits(const struct sequence_range *range, int64_t number, int64_t now);
bool sequence_place_fits(const struct sequence_range *range, int64_t place, int64_t now);

#endif
