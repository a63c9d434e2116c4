/* Counts a synthetic stream from memory with every statistic on, and times it.
 *
 *     replay run packets=N lost=N reordered=N spacing-ns=N interval-ns=N workers=N
 *
 * Each worker counts a flow of its own. The last event has the first one's figures,
 * "packets-per-second" for each worker by CPU time, and "all-packets-per-second" by the clock. */
#include <stdlib.h>

#include "control/emit.h"
#include "control/report.h"
#include "control/settings.h"
#include "control/thread.h"
#include "core/flow.h"

#define PATH_DELAY (20 * MS)
#define DRIFT_SHIFT 16 /* 15.26 ppm */
#define NOISE_VALUES 65536
#define LONGEST_HOLD 7

struct replay {
    _Alignas(THREAD_APART) struct flow *flow;
    struct thread thread;
    uint64_t packets, lost, reordered;
    int64_t spacing;
    uint64_t next;
    uint64_t next_checkpoint;
    uint16_t noise[NOISE_VALUES]; /* too many for a branch predictor to learn */
};

static int64_t arrival_of(const struct replay *replay, uint64_t sequence, int64_t sent)
{
    return sent + PATH_DELAY + (sent >> DRIFT_SHIFT) + replay->noise[sequence % NOISE_VALUES];
}

static void deliver_until(struct replay *replay, uint64_t end)
{
    struct flow *flow = replay->flow;
    const int64_t spacing = replay->spacing;
    while (replay->next < end) {
        if (replay->next >= replay->next_checkpoint) {
            flow_checkpoint(flow);
            replay->next_checkpoint += (uint64_t)(SECOND / spacing);
        }
        uint64_t stop = min_u64(end, replay->next_checkpoint);
        for (uint64_t sequence = replay->next; sequence < stop; sequence++) {
            int64_t sent = (int64_t)sequence * spacing;
            flow_add(flow, sequence, sent, arrival_of(replay, sequence, sent));
        }
        replay->next = max_u64(replay->next, stop);
    }
}

/* The next packet arrives after `places` later ones. */
static void hold(struct replay *replay, uint64_t places)
{
    uint64_t held = replay->next++;
    deliver_until(replay, replay->next + places);
    flow_add(replay->flow, held, (int64_t)held * replay->spacing,
             replay->flow->gaps.last + replay->spacing / 2);
}

/* The faults are spread evenly, each in the middle of its own share of the stream. */
static void deliver_all(void *context)
{
    struct replay *replay = context;
    uint64_t packets = replay->packets, lost = replay->lost, faults = lost + replay->reordered;
    for (uint64_t i = 0; i < faults; i++) {
        deliver_until(replay, packets / faults * i + packets / faults / 2);
        if ((i + 1) * lost / faults > i * lost / faults)
            replay->next++;
        else
            hold(replay, 1 + i % LONGEST_HOLD);
    }
    deliver_until(replay, packets);
    flow_finish(replay->flow);
}

static void prepare(struct replay *replay, const struct args *args, struct flow *flow)
{
    int64_t packets = args_int(args, "packets", 0, 1, INT64_C(1) << 34);
    int64_t most_faults = packets / (4 * (LONGEST_HOLD + 1) * 2);
    replay->packets = (uint64_t)packets;
    replay->lost = (uint64_t)args_int(args, "lost", 0, 0, most_faults);
    replay->reordered = (uint64_t)args_int(args, "reordered", 0, 0, most_faults);
    replay->spacing = args_int(args, "spacing-ns", 18 * US, 4, 100 * US);
    unsigned seed = 1;
    for (size_t i = 0; i < NOISE_VALUES; i++)
        replay->noise[i] = (uint16_t)(rand_r(&seed) % (replay->spacing / 4));
    replay->flow = flow;
    flow_begin(flow, replay->spacing, 0);
}

int main(int argc, char **argv)
{
    static struct replay replays[MAX_FLOWS];
    struct args args;
    struct flow_options options;
    args_from_argv(&args, argc, argv);
    settings_flows(&options, &args);
    unsigned workers = (unsigned)args_int(&args, "workers", 1, 1, MAX_FLOWS);
    for (unsigned i = 0; i < workers; i++)
        prepare(&replays[i], &args, flow_create(i, &options));

    int64_t began = io->now(), cpu_before = io->cpu_time();
    for (unsigned i = 1; i < workers; i++)
        thread_start(&replays[i].thread, THREAD_WORKER, deliver_all, &replays[i]);
    deliver_all(&replays[0]);
    for (unsigned i = 1; i < workers; i++)
        thread_join(&replays[i].thread);
    int64_t cpu = max_i64(io->cpu_time() - cpu_before, 1), elapsed = max_i64(io->now() - began, 1);
    double packets = (double)replays[0].packets * workers;

    emit_begin("replay");
    report_flow(replays[0].flow);
    emit_i64("cpu-ns", cpu);
    emit_double("packets-per-second", packets * (double)SECOND / (double)cpu);
    emit_double("all-packets-per-second", packets * (double)SECOND / (double)elapsed);
    report_process(false);
    emit_end();
    for (unsigned i = 0; i < workers; i++)
        free(replays[i].flow);
    flow_options_free(&options);
    return 0;
}
