/* Every statistic of one flow in one step: a pure function of its packets and their times. */
#ifndef UDPMON_FLOW_H
#define UDPMON_FLOW_H

#include "core/bursts.h"
#include "core/delay.h"
#include "core/detail.h"
#include "core/gaps.h"
#include "core/tally.h"
#include "core/timeline.h"
#include "core/wire.h"

/* What all the flows of a run share. */
struct flow_options {
    unsigned flows; /* they divide the memory for delay samples */
    int64_t interval;
    int64_t histogram_origin;
    int64_t histogram_width;
    struct detail times; /* send and arrival time of first copies */
    struct detail lost;  /* length of each loss run */
    timeline_fn *on_interval;
    void (*on_outage)(unsigned flow, uint64_t first, uint64_t packets);
};

/* Runs of lost packets. An outage here is one too long to be chance, even at a low rate. */
struct loss_runs {
    uint64_t count;
    uint64_t outages;
    uint64_t in_outages;
};

struct flow {
    unsigned number;
    struct flow_options *options;
    int64_t spacing;
    int64_t last_delay;
    double jitter;
    uint64_t by_class[WIRE_CLASS_COUNT]; /* first copies, which the caller counts */
    struct loss_runs runs;
    struct timeline timeline;
    struct gaps gaps;
    struct delay delay;
    struct bursts bursts;
    struct tally tally;
    uint64_t queue_capacity;
    struct delay_sample queue[];
};

void flow_options_free(struct flow_options *options);

/* Release it with free(). */
struct flow *flow_create(unsigned number, struct flow_options *options);
/* Forgets any earlier step. */
void flow_begin(struct flow *flow, int64_t spacing, uint64_t burst_size);

/* `sent` is on the sender's clock, from 0 to MAX_TIME, and `arrived` on ours. Returns whether
 * the packet counts as received, which only a first copy does. */
__attribute__((always_inline)) static inline bool flow_add(struct flow *flow, uint64_t sequence,
                                                           int64_t sent, int64_t arrived)
{
    struct timeline_slot *slot = timeline_slot(&flow->timeline, sent);
    enum tally_kind kind = tally_add(&flow->tally, sequence, arrived);
    if (UNLIKELY(kind != TALLY_NEW)) {
        slot->duplicated += kind == TALLY_DUPLICATE;
        if (kind != TALLY_REORDERED)
            return false;
        slot->reordered++;
    }
    int64_t delay = arrived - sent;
    slot->received++;
    if (UNLIKELY(delay < slot->least_delay))
        slot->least_delay = delay;
    if (UNLIKELY(delay > slot->most_delay))
        slot->most_delay = delay;

    if (LIKELY(flow->gaps.arrivals)) {
        /* RFC 3550's J += (|D| - J) / 16, arranged so that little waits for the previous J. The
         * constant keeps J out of the subnormal numbers, which are slow. */
        double change = __builtin_fabs((double)(delay - flow->last_delay));
        slot->jitter = flow->jitter = flow->jitter * (15.0 / 16) + (change / 16 + 1e-30);
    }
    flow->last_delay = delay;
    gaps_add(&flow->gaps, arrived);
    delay_add(&flow->delay, sent, delay);

    if (UNLIKELY(flow->bursts.size))
        bursts_add(&flow->bursts, sequence, arrived, delay);
    if (UNLIKELY(detail_wanted(&flow->options->times)))
        detail_add(&flow->options->times, flow->number, sequence, sent, arrived);
    return true;
}

void flow_count_run(struct flow *flow, uint64_t length);
/* Hands on the intervals and outages so far. Call it about once a second. */
void flow_checkpoint(struct flow *flow);
void flow_finish(struct flow *flow);

#endif
