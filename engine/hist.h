/* A histogram of non-negative integers whose bins are at most 1/64 of their value wide. */
#ifndef UDPMON_HIST_H
#define UDPMON_HIST_H

#include "base.h"

#define HIST_SUB_BITS 6
#define HIST_TOP_BIT 44
#define HIST_BINS ((HIST_TOP_BIT - HIST_SUB_BITS + 2) << HIST_SUB_BITS)

/* A percentile is read as the largest value in its bin: exact if the bin holds one value, and
 * never too low. */
struct hist {
    struct hist_bin {
        uint64_t count;
        uint64_t largest;
    } bins[HIST_BINS];
};

static inline void hist_add(struct hist *hist, uint64_t value)
{
    unsigned shift = 63u - (unsigned)__builtin_clzll(value | 1u << HIST_SUB_BITS) - HIST_SUB_BITS;
    uint64_t index = ((uint64_t)shift << HIST_SUB_BITS) + (value >> shift);
    struct hist_bin *bin = &hist->bins[min_u64(index, HIST_BINS - 1)];
    bin->count++;
    if (UNLIKELY(value > bin->largest))
        bin->largest = value;
}

/* Writes [[largest, count], ...] for the bins that are not empty. */
void hist_emit(const struct hist *hist, const char *key);

#endif
