/* Times between successive arrivals: a linear histogram, and moments from the raw values. */
#ifndef UDPMON_GAPS_H
#define UDPMON_GAPS_H

#include "base.h"

#define GAPS_BINS 400

struct gaps {
    int64_t origin;
    int64_t width;
    int64_t nominal; /* squares are summed about this, to keep their precision */
    uint64_t arrivals;
    int64_t first;
    int64_t last;
    int64_t shortest;
    int64_t longest;
    double squares;
    uint64_t under;
    uint64_t over;
    uint64_t bins[GAPS_BINS];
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

    int64_t above = gap - gaps->origin;
    if (above < 0)
        gaps->under++;
    else if (above >= gaps->width * GAPS_BINS)
        gaps->over++;
    else
        gaps->bins[(uint64_t)above / (uint64_t)gaps->width]++;
}

/* Adds a "gaps" object to an open event, unless there has been no gap. */
void gaps_emit(const struct gaps *gaps);

#endif
