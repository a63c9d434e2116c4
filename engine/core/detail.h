/* Bounded logs of single packets. They stay in memory until the run is over, because writing them
 * would delay the receiver. Several workers may add to one. */
#ifndef UDPMON_DETAIL_H
#define UDPMON_DETAIL_H

#include "core/base.h"

#define DETAIL_MAX_ROWS 250000

struct detail {
    uint64_t skip;
    size_t capacity;
    _Atomic uint64_t offered; /* until the log was full */
    int64_t (*rows)[4];
};

/* Keeps `capacity` rows after passing over `skip`. */
void detail_init(struct detail *detail, uint64_t skip, size_t capacity);
void detail_free(struct detail *detail);

static inline bool detail_wanted(const struct detail *detail)
{
    return detail->capacity && detail->offered < detail->skip + detail->capacity;
}

static inline size_t detail_count(const struct detail *detail)
{
    return min_u64(max_u64(detail->offered, detail->skip) - detail->skip, detail->capacity);
}

void detail_add(struct detail *detail, unsigned flow, uint64_t sequence, int64_t a, int64_t b);

#endif
