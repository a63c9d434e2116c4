/* Units and arithmetic that every module uses. Times are nanoseconds. */
#ifndef UDPMON_BASE_H
#define UDPMON_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define US INT64_C(1000)
#define MS INT64_C(1000000)
#define SECOND INT64_C(1000000000)

#define MAX_FLOWS 32
#define MAX_DATAGRAM 65507
/* No run lasts this long (52 days); bounding times from the network keeps sums from overflowing. */
#define MAX_TIME (INT64_C(1) << 52)
/* Patience grows with the round trip, up to this one. */
#define LONGEST_ROUND_TRIP (10 * SECOND)

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)

static inline int64_t min_i64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp_i64(int64_t value, int64_t low, int64_t high)
{
    return min_i64(max_i64(value, low), high);
}

static inline int64_t abs_i64(int64_t value)
{
    return value < 0 ? -value : value;
}

#endif
