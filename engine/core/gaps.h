/* Times between successive arrivals: a linear histogram, and moments from the raw values. */
#ifndef UDPMON_GAPS_H
#define UDPMON_GAPS_H

#include "core/base.h"

#define GAPS_BINS 400

struct gaps {
    int64_t origin;
    int64_t width;
    uint64_t range;  /* of all the bins */
    int64_t nominal; /* squares are summed about this, to keep their precision */
    uint64_t arrivals;
    int64_t first;
    int64_t last;
    int64_t shortest;
    int64_t longest;
    double squares;
    uint64_t under;
    uint64_t over;
    /* The latest gap enters its bin one packet late, so that nothing waits for the division. At
     * first this is the spare bin at the end. */
    uint64_t pending;
    uint64_t bins[GAPS_BINS + 1];
};

/* A width of 0 means 1 % of the spacing. An origin of -1 puts the spacing in mid-bin. */
void gaps_init(struct gaps *gaps, int64_t spacing, int64_t origin, int64_t width);

static inline void gaps_add(struct gaps *gaps, int64_t time)
{
    int64_t gap = time - gaps->last;
    gaps->last = time;
    if (UNLIKELY(gaps->arrivals++ == 0)) {
        gaps->first = time;
        return;
    }
    double error = (double)(gap - gaps->nominal);
    gaps->squares += error * error;
    if (UNLIKELY(gap < gaps->shortest))
        gaps->shortest = gap;
    if (UNLIKELY(gap > gaps->longest))
        gaps->longest = gap;

    uint64_t above = (uint64_t)(gap - gaps->origin);
    if (LIKELY(above < gaps->range)) {
        gaps->bins[gaps->pending]++;
        gaps->pending = above / (uint64_t)gaps->width;
    } else if (gap < gaps->origin) {
        gaps->under++;
    } else {
        gaps->over++;
    }
}

#endif
