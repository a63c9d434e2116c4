#include "control/report_watch.h"

#include <stdlib.h>

#include "control/emit.h"
#include "control/output.h"
#include "control/report.h"
#include "core/memory.h"
#include "io/capture.h"

static struct {
    struct beat {
        unsigned stream;
        struct passive_interval counts;
        int64_t dated; /* a recent frame's time less its arrival, or 0 if that is unknown */
    } * rows;
    size_t count, room;
} beats;

void report_watch_refusal(const char *what, const char *why)
{
    emit_begin("error");
    emit_text("what", what);
    emit_text("why", why);
    emit_end();
    output_drain();
    _Exit(1);
}

void report_watch_began(int64_t now)
{
    emit_begin("began");
    emit_i64("now-ns", now);
    emit_i64("utc-offset-ns", io->utc_offset());
    emit_end();
}

static int64_t dated(const struct passive_thread *thread)
{
    if (thread->frames_per_second == 0)
        return 0;
    const int64_t place = thread->places.highest;
    const int64_t part = passive_frame_number(place) * SECOND / thread->frames_per_second;
    const int64_t offset = passive_unix_second(place) * SECOND + part - thread->places.last_at;
    return offset ? offset : 1;
}

void report_watch_beat(const struct passive_stream *stream)
{
    if (beats.count == beats.room) {
        beats.room = 2 * beats.room + 64;
        beats.rows = memory_resize(beats.rows, beats.room * sizeof *beats.rows);
    }
    beats.rows[beats.count++] =
        (struct beat){stream->id, stream->interval, dated(&stream->threads[stream->latest_thread])};
}

/* These are lists and not objects, because the parent reads millions of them from a long file. */
static void emit_beats(void)
{
    emit_list("beats");
    for (const struct beat *beat = beats.rows; beats.count; beats.count--, beat++) {
        emit_list(NULL);
        emit_u64(NULL, beat->stream);
        emit_i64(NULL, beat->counts.first_at);
        emit_i64(NULL, beat->counts.last_at);
        emit_i64(NULL, beat->dated);
        emit_i64(NULL, (int64_t)beat->counts.sent);
        emit_u64(NULL, beat->counts.received);
        emit_i64(NULL, (int64_t)beat->counts.duplicated);
        emit_u64(NULL, beat->counts.reordered);
        emit_u64(NULL, beat->counts.invalid);
        emit_u64(NULL, beat->counts.extent);
        emit_list_end();
    }
    emit_list_end();
}

static void emit_learners(const struct passive_intake *intake)
{
    emit_list("learning");
    for (unsigned i = 0; i < intake->open; i++) {
        const struct passive_stream *stream = intake->streams[i];
        if (!stream->id || stream->settled)
            continue;
        emit_object(NULL);
        emit_u64("stream", stream->id);
        emit_i64("first-ns", stream->range.first_at);
        emit_i64("last-ns", stream->range.last_at);
        emit_u64("datagrams", stream->range.count);
        emit_object_end();
    }
    emit_list_end();
}

void report_watch_pulse(const struct passive_intake *intake, struct port *port, int64_t now)
{
    emit_begin("pulse");
    emit_i64("now-ns", now);
    emit_i64("utc-offset-ns", io->utc_offset());
    emit_u64("drops", io->drops(port));
    emit_i64("drops-at-ns", io->now());
    emit_u64("interface-drops", capture.interface_drops);
    emit_u64("most-joined", intake->most_joined);
    emit_bool("deaf", capture.deaf);
    emit_i64("cpu-ns", io->cpu_time());
    emit_u64("strays", intake->strays);
    emit_u64("crowded-out", intake->turned_away);
    if (intake->strays) {
        emit_u64("stray-size", intake->stray_size);
        report_address("stray-address", &intake->stray_peer);
    }
    emit_beats();
    emit_learners(intake);
    emit_end();
}

void report_watch_end(const struct port *port)
{
    const struct dissector *dissector = &capture.dissector;
    emit_begin("end");
    if (capture.ending)
        emit_text("ending", capture.ending);
    emit_u64("offset", capture.offset);
    emit_u64("packets", dissector->packets);
    emit_u64("cut", dissector->cut);
    if (dissector->other_link)
        emit_u64("other-link", dissector->other_link_type);
    emit_u64("other-port", dissector->other_port);
    emit_u64("clock-steps", port->clock.steps);
    report_process(false);
    emit_end();
}
