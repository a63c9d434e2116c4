/* A histogram of non-negative integers whose bins are at most 1/64 of their value wide. */
#ifndef UDPMON_HIST_H
#define UDPMON_HIST_H

#include <float.h>
#include <string.h>

#include "core/base.h"

#define HIST_SUB_BITS 6
#define HIST_TOP_BIT 44
#define HIST_BINS ((HIST_TOP_BIT + 2) << HIST_SUB_BITS)
#define HIST_INDEX_OF_ZERO ((DBL_MAX_EXP - 2) << HIST_SUB_BITS)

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
    /* The bin is a double's exponent and leading digits. Counting zeros is slow on AMD. */
    double real = (double)(int64_t)value + 0.5;
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    uint64_t index = (bits >> (DBL_MANT_DIG - 1 - HIST_SUB_BITS)) - HIST_INDEX_OF_ZERO;
    struct hist_bin *bin = &hist->bins[min_u64(index, HIST_BINS - 1)];
    bin->count++;
    if (UNLIKELY(value > bin->largest))
        bin->largest = value;
}

#endif
