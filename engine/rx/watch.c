#include "rx/watch.h"

#include <signal.h>

#include "control/fatal.h"
#include "control/report_watch.h"
#include "core/passive_count.h"
#include "io/capture.h"
#include "rx/loop.h"

#define NAP (10 * MS)
/* After the end, for packets that were overtaken or that the kernel has yet to hand over. */
#define LINGER (250 * MS)
#define FOR_EVER (INT64_C(1) << 61)
/* A stream that has not shown its frame rate by then is counted without it. */
#define LONGEST_LEARNING (30 * SECOND)
/* A thread flows if it was heard this shortly before its stream's latest packet. */
#define FLOWING SECOND
/* In a file, a silence is crossed in pulses that are at most this share of it apart. */
#define PULSES_IN_SILENCE 64

struct watcher {
    struct port port;
    struct passive_intake intake;
    bool replaying;
    bool waiting;     /* a replay goes on only when the parent has dealt with the latest pulse */
    int64_t patience; /* for the first stream */
    int64_t began;
    int64_t now;
    int64_t next_pulse;
};

static void describe(struct passive_stream *stream)
{
    unsigned flowing = 0;
    for (unsigned i = 0; i < stream->thread_count; i++)
        flowing += stream->range.last_at - stream->threads[i].places.last_at < FLOWING;
    if (stream->described != flowing + 1)
        report_passive_shape(stream);
    stream->described = flowing + 1;
}

static void pulse(struct watcher *watcher)
{
    struct passive_intake *intake = &watcher->intake;
    for (unsigned i = 0; i < intake->open; i++) {
        struct passive_stream *stream = intake->streams[i];
        if (stream->id && !stream->settled &&
            watcher->now - stream->range.first_at > LONGEST_LEARNING)
            passive_settle(stream);
        if (!stream->settled)
            continue;
        passive_count_backlog(stream, SIZE_MAX);
        passive_checkpoint(stream);
        describe(stream);
    }
    report_watch_pulse(intake, &watcher->port, min_i64(watcher->now, intake->closes_at));
}

/* Pulses keep step with UTC, on whose seconds scans begin. */
static int64_t pulse_after(const struct passive_store *store, int64_t time)
{
    return store->origin + ((time - store->origin) / store->interval + 1) * store->interval;
}

static void take_order(void *context, const struct args *order)
{
    struct watcher *watcher = context;
    struct passive_intake *intake = &watcher->intake;
    watcher->waiting &= !args_verb_is(order, "more");
    for (unsigned i = intake->open; i-- > 0;) {
        struct passive_stream *stream = intake->streams[i];
        if (args_verb_is(order, "describe"))
            stream->described = 0;
        /* The parent says when it last heard of the stream, which may have gone on since. */
        else if (args_verb_is(order, "end") &&
                 stream->id == args_int(order, "stream", 0, 1, UINT32_MAX) &&
                 stream->range.last_at <= args_int(order, "last-ns", 0, 0, INT64_MAX))
            passive_intake_end(intake, stream);
    }
}

static void take_packets(void *context, const struct net_datagram *packets, size_t count)
{
    struct watcher *watcher = context;
    for (size_t i = 0; i < count; i++)
        passive_intake_captured(&watcher->intake, &packets[i]);
}

static int64_t tick(void *context, const struct turn *turn)
{
    struct watcher *watcher = context;
    struct passive_intake *intake = &watcher->intake;
    /* What a file would have held after its last packet is unknown. */
    const bool last = watcher->replaying && (capture.ending || turn->quit);
    const int64_t now = watcher->now = last ? capture.latest : max_i64(watcher->now, turn->now);
    if (!watcher->began && (watcher->began = watcher->replaying ? io->now() : now)) {
        watcher->next_pulse = pulse_after(&intake->store, watcher->began);
        report_watch_began(watcher->began);
    }
    if (turn->quit ||
        (!intake->found && watcher->began && now - watcher->began > watcher->patience))
        intake->closes_at = min_i64(intake->closes_at, io->now());
    if (last || now - LINGER >= intake->closes_at)
        return LOOP_END;
    if (watcher->began && now >= watcher->next_pulse) {
        pulse(watcher);
        int64_t silence = watcher->replaying ? now - capture.latest : 0;
        int64_t stride = min_i64(silence / PULSES_IN_SILENCE, capture.upcoming - now);
        watcher->next_pulse = pulse_after(&intake->store, now + max_i64(stride, 0));
        watcher->waiting = watcher->replaying;
    }
    if (!watcher->replaying)
        return NAP;
    return watcher->waiting ? LOOP_WAIT : max_i64(watcher->next_pulse - io->now(), 1);
}

static void choose_packets(struct dissector *dissector, const struct args *args)
{
    unsigned first, last;
    for (const char *ports = args_text(args, "ports", "");
         args_next_range(&ports, &first, &last);) {
        while (first <= last)
            dissect_want_port(dissector, first++);
    }
    if (args_text(args, "local", NULL))
        args_address(args, "local", "", 0, &dissector->only_local);
    const int64_t version = args_int(args, "ip-version", 0, 0, 6);
    dissector->only_family = version == 4 ? AF_INET : version == 6 ? AF_INET6 : 0;
}

static void open_source(struct watcher *watcher, const struct args *args)
{
    const char *file = args_text(args, "file", NULL), *why;
    watcher->replaying = file;
    io = file ? &io_replay : &io_capture;
    if (file) {
        int error = replay_open(&watcher->port, file);
        if (error)
            fatal("cannot-read", error);
        return;
    }
    const char *fault = capture_open(&watcher->port, args_text(args, "interfaces", "any"),
                                     args_text(args, "filter", ""),
                                     (int)args_int(args, "buffer", 0, 1, INT32_MAX), &why);
    if (fault)
        report_watch_refusal(fault, why);
}

void watch_main(const struct args *args)
{
    static struct watcher watcher;
    struct passive_intake *intake = &watcher.intake;
    watcher.patience = args_int(args, "patience-ns", FOR_EVER, 1, FOR_EVER);
    /* These may be sent to the whole group, and the parent then needs the last counts. */
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    choose_packets(&capture.dissector, args);
    passive_intake_init(intake, args);
    passive_intake_watch(intake);
    intake->duration = args_int(args, "duration-ns", FOR_EVER, 1, FOR_EVER);
    intake->store.on_interval = report_watch_beat;
    open_source(&watcher, args);
    intake->store.origin = -(io->utc_offset() % intake->store.interval);

    loop_run(&watcher.port, &(struct consumer){&watcher, SECOND, take_order, take_packets, tick});

    passive_intake_finish(intake);
    report_watch_pulse(intake, &watcher.port, min_i64(watcher.now, intake->closes_at));
    report_watch_end(&watcher.port);
}
