#include "core/flow.h"

#include "control/emit.h"
#include "io/sys.h"

#define DELAY_SAMPLES (UINT64_C(1) << 18)
#define SHORTEST_OUTAGE (10 * MS)
/* No correlator waits this long for a packet. */
#define LONGEST_REORDERING (5 * SECOND)

void flow_options_init(struct flow_options *options, const struct args *args)
{
    *options = (struct flow_options){
        .flows = (unsigned)args_int(args, "flows", 1, 1, MAX_FLOWS),
        .interval = args_int(args, "interval-ns", 0, 0, MAX_TIME),
        .histogram_origin = args_int(args, "histogram-origin-ns", -1, -1, MAX_TIME),
        .histogram_width = args_int(args, "histogram-width-ns", 0, 0, MAX_TIME),
    };
    detail_init(&options->times, (uint64_t)args_int(args, "times-skip", 0, 0, INT64_MAX),
                (size_t)args_int(args, "times", 0, 0, DETAIL_MAX_ROWS));
    detail_init(&options->lost, 0, (size_t)args_int(args, "lost", 0, 0, DETAIL_MAX_ROWS));
}

void flow_options_emit(const struct flow_options *options)
{
    detail_emit(&options->times, "times");
    detail_emit(&options->lost, "lost");
}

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
    struct flow *flow = sys_alloc(sizeof *flow + capacity * sizeof *flow->queue);
    flow->number = number;
    flow->options = options;
    flow->queue_capacity = capacity;
    return flow;
}

static void report_run(void *context, uint64_t first, uint64_t length)
{
    struct flow *flow = context;
    detail_add(&flow->options->lost, flow->number, first, (int64_t)length, 0);
    if (length < 2 || (double)length * (double)flow->spacing < (double)SHORTEST_OUTAGE)
        return;
    emit_begin("outage");
    emit_u64("flow", flow->number);
    emit_u64("first", first);
    emit_u64("packets", length);
    emit_end();
}

void flow_begin(struct flow *flow, int64_t spacing, uint64_t burst_size)
{
    const struct flow_options *options = flow->options;
    flow->spacing = spacing;
    flow->jitter = 0;
    memset(flow->by_class, 0, sizeof flow->by_class);
    timeline_init(&flow->timeline, flow->number, options->interval);
    gaps_init(&flow->gaps, spacing, options->histogram_origin, options->histogram_width);
    delay_init(&flow->delay, flow->queue, flow->queue_capacity, spacing);
    bursts_init(&flow->bursts, burst_size);
    tally_init(&flow->tally);
    flow->tally.on_run = report_run;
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

void flow_emit(const struct flow *flow)
{
    emit_u64("flow", flow->number);
    tally_emit(&flow->tally);
    if (flow->gaps.arrivals >= 2)
        emit_double("jitter-ns", flow->jitter);
    gaps_emit(&flow->gaps);
    delay_emit(&flow->delay);
    bursts_emit(&flow->bursts);
}
