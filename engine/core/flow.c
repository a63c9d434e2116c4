#include "core/flow.h"

#include "core/memory.h"

#define DELAY_SAMPLES (UINT64_C(1) << 18)
#define SHORTEST_OUTAGE (10 * MS)
#define LEAST_OUTAGE_PACKETS 10
/* No correlator waits this long for a packet. */
#define LONGEST_REORDERING (5 * SECOND)

void flow_options_free(struct flow_options *options)
{
    detail_free(&options->times);
    detail_free(&options->lost);
}

struct flow *flow_create(unsigned number, struct flow_options *options)
{
    uint64_t capacity = DELAY_SAMPLES;
    while (capacity * options->flows > DELAY_SAMPLES)
        capacity /= 2;
    struct flow *flow = memory_resident(sizeof *flow + capacity * sizeof *flow->queue);
    flow->number = number;
    flow->options = options;
    flow->queue_capacity = capacity;
    return flow;
}

static bool lasts(const struct flow *flow, uint64_t length)
{
    return (double)length * (double)flow->spacing >= (double)SHORTEST_OUTAGE;
}

void flow_count_run(struct flow *flow, uint64_t length)
{
    flow->runs.count++;
    if (length >= LEAST_OUTAGE_PACKETS && lasts(flow, length)) {
        flow->runs.outages++;
        flow->runs.in_outages += length;
    }
}

static void note_run(void *context, uint64_t first, uint64_t length)
{
    struct flow *flow = context;
    detail_add(&flow->options->lost, flow->number, first, (int64_t)length, 0);
    flow_count_run(flow, length);
    if (length >= 2 && lasts(flow, length))
        flow->options->on_outage(flow->number, first, length);
}

void flow_begin(struct flow *flow, int64_t spacing, uint64_t burst_size)
{
    const struct flow_options *options = flow->options;
    flow->spacing = spacing;
    flow->jitter = 0;
    flow->runs = (struct loss_runs){0};
    memset(flow->by_class, 0, sizeof flow->by_class);
    timeline_init(&flow->timeline, flow->number, options->interval, options->on_interval);
    gaps_init(&flow->gaps, spacing, options->histogram_origin, options->histogram_width);
    delay_init(&flow->delay, flow->queue, flow->queue_capacity, spacing);
    bursts_init(&flow->bursts, burst_size);
    tally_init(&flow->tally);
    flow->tally.on_run = note_run;
    flow->tally.context = flow;
}

void flow_checkpoint(struct flow *flow)
{
    tally_settle(&flow->tally, flow->gaps.last - LONGEST_REORDERING);
    timeline_flush(&flow->timeline);
}

void flow_finish(struct flow *flow)
{
    tally_settle(&flow->tally, INT64_MAX);
    timeline_flush(&flow->timeline);
    delay_finish(&flow->delay);
    bursts_finish(&flow->bursts);
}
