/* Delay variation (RFC 5481) with clock drift removed, in bounded memory.
 *
 * The baseline is a least-squares line through the smallest delay of each recent window, lowered
 * until no minimum lies under it. Samples wait in a queue until the line covers their time, and
 * then enter the histogram as their height above it. A change in the minimum that is too steep for
 * clock drift is a filling queue or a new route, and is cut out before the line is fitted. */
#ifndef UDPMON_DELAY_H
#define UDPMON_DELAY_H

#include "core/hist.h"

#define DELAY_FIT_WINDOWS 32

struct delay_sample {
    int64_t sent;
    int64_t delay; /* arrival less send time, so with the clocks' offset */
};

struct delay {
    struct delay_sample *queue;
    uint64_t mask;  /* the queue's capacity - 1 */
    uint64_t added; /* samples [folded, added) are in the queue */
    uint64_t folded;

    int64_t window;
    int64_t window_end;
    int64_t part_end; /* a window is watched in parts, to see the delay fall within it */
    struct delay_sample part_least;
    int64_t peak;          /* the highest minimum of any part */
    int64_t deepest_fall;  /* from the peak to a later part's minimum */
    uint64_t window_first; /* its first sample */
    struct delay_sample least;

    uint64_t windows;
    struct delay_window {
        struct delay_sample least;
        struct delay_sample smooth; /* the same, with all the steps so far cut out */
        uint64_t first;
    } recent[DELAY_FIT_WINDOWS];

    struct delay_sample first_least; /* of the first window; the line's origin */
    double slope;
    double level;
    bool steep;
    uint64_t rises; /* windows whose minimum rose too steeply for drift */
    uint64_t falls;

    struct delay_fit {
        double points, mean_x, mean_y, xx, xy;
    } overall, overall_smooth;
    struct hist variation;
};

/* `queue` holds `capacity` samples, a power of 2 and at least 4096, and stays the caller's. */
void delay_init(struct delay *delay, struct delay_sample *queue, uint64_t capacity,
                int64_t spacing);
void delay_make_room(struct delay *delay, int64_t sent);

static inline void delay_add(struct delay *delay, int64_t sent, int64_t value)
{
    if (UNLIKELY(sent >= delay->part_end || delay->added - delay->folded > delay->mask))
        delay_make_room(delay, sent);
    struct delay_sample sample = {.sent = sent, .delay = value};
    delay->queue[delay->added++ & delay->mask] = sample;
    if (UNLIKELY(value < delay->part_least.delay))
        delay->part_least = sample;
}

void delay_finish(struct delay *delay);

/* How the smallest delay has moved over the windows that are closed. */
struct delay_trend {
    bool known;
    double drift; /* seconds a second */
    bool growing; /* a queue is filling */
};

struct delay_trend delay_trend(const struct delay *delay);

#endif
