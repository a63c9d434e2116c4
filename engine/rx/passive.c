#include "rx/passive.h"

#include "control/report.h"
#include "control/report_passive.h"
#include "rx/loop.h"
#include "rx/passive_intake.h"

#define LONGEST_WAIT (20 * MS)
/* After the end, for packets that were overtaken: they are late, not lost. */
#define LINGER (250 * MS)
/* The rate is not known in advance, so a nap fills an eighth of the buffer at 40 Gbit/s. */
#define BYTES_PER_NAP_NS 40

struct listener {
    struct port port;
    struct passive_intake intake;
    int64_t patience; /* for the first stream */
    int64_t silence;  /* that ends the run after it */
    int64_t began;
    int64_t cpu_at_start;
    int64_t now; /* of the latest turn */
    int64_t next_report;
    uint64_t drops; /* until it closed */
};

static struct passive_sample sample_of(const struct listener *listener)
{
    return (struct passive_sample){
        .now = min_i64(listener->now, listener->intake.closes_at),
        .elapsed = listener->now - listener->began,
        .cpu = io->cpu_time() - listener->cpu_at_start,
        .drops = listener->drops,
    };
}

static void close_now(struct listener *listener)
{
    listener->intake.closes_at = min_i64(listener->intake.closes_at, io->now());
}

static void take_order(void *context, const struct args *order)
{
    (void)order; /* The only one is "stop". */
    close_now(context);
}

static void take_datagrams(void *context, const struct net_datagram *datagrams, size_t count)
{
    struct listener *listener = context;
    for (size_t i = 0; i < count; i++)
        passive_intake_datagram(&listener->intake, &datagrams[i]);
}

static int64_t tick(void *context, const struct turn *turn)
{
    struct listener *listener = context;
    struct passive_intake *intake = &listener->intake;
    if (listener->now < intake->closes_at)
        listener->drops = io->drops(&listener->port);
    int64_t now = listener->now = turn->now;
    bool over = intake->found ? now - intake->last_arrival > listener->silence
                              : now - listener->began > listener->patience;
    if (turn->quit || over)
        close_now(listener);
    if (now >= listener->next_report) {
        listener->next_report = max_i64(listener->next_report + SECOND, now + SECOND / 2);
        passive_intake_checkpoint(intake);
        struct passive_sample sample = sample_of(listener);
        report_passive_progress(intake, &sample);
    }
    if (now - LINGER >= intake->closes_at)
        return LOOP_END;
    if (turn->drained)
        passive_intake_catch_up(intake);
    return turn->read_any ? clamp_i64(listener->port.buffer_granted / BYTES_PER_NAP_NS, 1, MS)
                          : LOOP_WAIT;
}

void passive_main(const struct args *args)
{
    static struct listener listener;
    struct port *port = &listener.port;
    listener.patience = args_int(args, "patience-ns", 0, 1, MAX_TIME);
    listener.silence = args_int(args, "silence-ns", MAX_TIME, 1, MAX_TIME);
    passive_intake_init(&listener.intake, args);
    loop_open(port, args, 0);
    report_listening(port);
    listener.now = listener.began = io->now();
    listener.next_report = listener.began + SECOND;
    listener.cpu_at_start = io->cpu_time();

    loop_run(port, &(struct consumer){&listener, LONGEST_WAIT, take_order, take_datagrams, tick});

    passive_intake_finish(&listener.intake);
    struct passive_sample sample = sample_of(&listener);
    report_passive_step(&listener.intake, &sample);
    report_passive_end(port);
}
