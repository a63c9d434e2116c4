/* When each packet leaves, as a pure function of the schedule and of when earlier ones left.
 * Times count from the start of the step. */
#ifndef UDPMON_PACER_H
#define UDPMON_PACER_H

#include "core/base.h"

struct schedule {
    uint64_t numerator; /* the spacing is this fraction of a nanosecond count */
    uint64_t denominator;
    uint64_t burst_size; /* 0 for an even stream */
    int64_t burst_gap;
};

/* Exact for any index: the spacing is never rounded and added up. */
int64_t schedule_due(const struct schedule *schedule, uint64_t index);

/* Catching up is a token bucket half a gap deep. A debt is repaid in a few deep cuts, so that
 * nearly all gaps keep their exact length. */
struct pacer {
    double catch_up; /* the share of each gap that is earned as credit */
    bool bursts;     /* then it is spent at once: a pause earns more than a short gap can hold */
    int64_t credit;  /* time that may be cut */
    int64_t leeway;  /* the caller's: this much of a delay is made up at once, in a burst */

    int64_t due; /* of the latest send */
    int64_t released;
    int64_t anchor; /* what the next gap is measured from */
    uint64_t sends;

    uint64_t on_time; /* sends whose gap was within 1 us of the plan */
    int64_t max_late;
    int64_t longest_stall;
};

/* No stretch exceeds the schedule's rate by more than catch_up_ppm and half a gap. */
void pacer_init(struct pacer *pacer, const struct schedule *schedule, int64_t catch_up_ppm);
/* When to release the packet that is due at `due`: then, or later while catching up. */
int64_t pacer_target(struct pacer *pacer, int64_t due);
void pacer_released(struct pacer *pacer, int64_t due, int64_t target, int64_t released);

/* Adds the figures of another worker's pacer. The one that ended further behind stands for both. */
void pacer_merge(struct pacer *all, const struct pacer *other);

static inline int64_t pacer_late(const struct pacer *pacer)
{
    return pacer->released - pacer->due;
}

/* Chooses the fewest packets per deadline with which the host holds the rate. */
struct batcher {
    unsigned size;
    unsigned most;
    unsigned proven; /* the smallest size that has lately held the rate, or 0 */
    unsigned sends;  /* in the current sample */
    int64_t busy;
    int64_t allowed;
};

void batcher_init(struct batcher *batcher, unsigned most);
/* A send took `cost` of the `allowed` time that its packets stand for. */
void batcher_observe(struct batcher *batcher, int64_t cost, int64_t allowed, int64_t late);

/* Chooses how long the sender naps while other tasks contend for its CPU. A scheduler makes a task
 * that spins, or wakes very often, wait for the others, and catching up cannot repay that. The nap
 * is the shortest with which the stalls cease. */
struct contention {
    int64_t nap; /* 0 while the sender may spin */
    int64_t longest_nap;
    int64_t strain; /* recent stalls, less what catching up repays with ease */
    int64_t stalled_at;
    int64_t overloads; /* how often the strain has passed its limit since the last calm spell */
    int64_t relax_at;  /* when to try a shorter nap */
};

/* What falls due in a nap leaves as a burst, so no nap is longer than `longest_burst`. A path with
 * little room for catching up has little for bursts, and gets shorter naps still. */
void contention_init(struct contention *contention, int64_t longest_burst, int64_t catch_up_ppm);
/* Records that a send put the stream `slip` further behind. */
void contention_observe(struct contention *contention, int64_t released, int64_t slip);

#endif
