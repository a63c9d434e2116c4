#include "core/gaps.h"

void gaps_init(struct gaps *gaps, int64_t spacing, int64_t origin, int64_t width)
{
    if (width == 0)
        width = max_i64(spacing / 100, 1);
    if (origin < 0)
        origin = (spacing + width - width / 2) % width;
    *gaps = (struct gaps){
        .origin = origin,
        .width = width,
        .range = (uint64_t)width * GAPS_BINS,
        .pending = GAPS_BINS,
        .nominal = spacing,
        .shortest = INT64_MAX,
        .longest = INT64_MIN,
    };
}
