/* Sorts the packets of a step, all flows together and in send order, by whether the sender's own
 * unevenness could explain their loss. The classes are those of `enum wire_class`. */
#ifndef UDPMON_BUNCHING_H
#define UDPMON_BUNCHING_H

#include "core/wire.h"

struct bunching {
    double spacing;     /* of all the flows together */
    int64_t even_gap;   /* the shortest gap that counts as a whole spacing */
    int64_t pause;      /* the shortest gap that counts as a pause */
    int64_t left;       /* when the latest packet left */
    int64_t wake_end;   /* packets before this time are in the wake of a burst */
    int64_t usual_call; /* how long a send call takes; 0 before the first */
    double burst_ahead; /* the part of `ahead` that the burst under way has added */
    double ahead;       /* the sum of how early the bunched packets were, in spacings */
};

void bunching_init(struct bunching *bunching, double spacing);

/* The class of the first of `count` packets that leave at `time`. The others are bunched. */
static inline enum wire_class bunching_class(const struct bunching *bunching, int64_t time,
                                             unsigned count)
{
    int64_t gap = time - bunching->left;
    if (gap < bunching->even_gap || time < bunching->wake_end)
        return WIRE_BUNCHED;
    return count > 1 || gap >= bunching->pause ? WIRE_LEADING : WIRE_EVEN;
}

/* Records a send of `count` packets that were classed at `time`. Its call lasted from `called`
 * to `returned`. */
void bunching_sent(struct bunching *bunching, int64_t time, unsigned count, int64_t called,
                   int64_t returned);

#endif
