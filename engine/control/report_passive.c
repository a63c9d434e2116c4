#include "control/report_passive.h"

#include "control/emit.h"
#include "control/output.h"
#include "control/report.h"
#include "io/address.h"

static void emit_flow(const struct flow *flow, bool with_timing)
{
    if (!flow)
        return;
    emit_object("counts");
    if (with_timing) {
        report_flow(flow);
    } else {
        emit_u64("flow", flow->number);
        report_tally(&flow->tally);
    }
    emit_object_end();
}

static void emit_thread(const struct passive_thread *thread, bool with_timing)
{
    const struct vdif_header *header = &thread->header;
    emit_object(NULL);
    emit_u64("station", header->station);
    emit_u64("thread", header->thread);
    emit_bool("legacy", header->legacy);
    emit_bool("complex", header->complex_samples);
    emit_u64("channels", UINT64_C(1) << header->log2_channels);
    emit_u64("bits", header->bits);
    emit_u64("frames-per-second", thread->frames_per_second);
    emit_bool("rate-open",
              thread->rate_open || (thread->frames_per_second &&
                                    thread->highest_frame >= thread->frames_per_second));
    emit_i64("first-second", passive_unix_second(thread->places.lowest));
    emit_u64("first-frame", passive_frame_number(thread->places.lowest));
    emit_i64("first-ns", thread->places.first_at);
    emit_i64("last-ns", thread->places.last_at);
    emit_u64("invalid", thread->invalid);
    emit_u64("mistimed", thread->mistimed);
    emit_flow(thread->flow, with_timing);
    emit_object_end();
}

static void emit_stream(const struct passive_stream *stream, bool with_timing)
{
    emit_u64("stream", stream->id);
    emit_u64("datagrams", stream->range.count);
    emit_i64("first-ns", stream->range.first_at);
    emit_i64("last-ns", stream->range.last_at);
    emit_u64("invalid", stream->invalid - stream->unread);
    emit_u64("unread", stream->unread);
    emit_u64("valid-span", passive_valid_span(stream));
    emit_u64("untimed", stream->untimed);
    emit_u64("untracked", stream->untracked);
    emit_u64("too-early", stream->too_early);
    emit_flow(stream->flow, with_timing);
    emit_list("threads");
    for (unsigned i = 0; i < stream->thread_count; i++)
        emit_thread(&stream->threads[i], with_timing && stream->format == PASSIVE_BARE);
    emit_list_end();
}

void report_passive_found(const struct passive_stream *stream)
{
    static const char *const names[] = {"mark5b", "vdif", "vdif", "udpmon"};
    emit_begin("found");
    emit_u64("stream", stream->id);
    report_address("address", &stream->route.peer);
    emit_u64("port", address_port(&stream->route.peer));
    report_address("local", &stream->route.local);
    emit_u64("local-port", address_port(&stream->route.local));
    emit_i64("interface", stream->interface);
    emit_text("format", names[stream->format]);
    emit_bool("vtp", stream->format <= PASSIVE_VTP);
    if (stream->thread_count)
        emit_bool("legacy", stream->threads[0].header.legacy);
    if (stream->thread_count && stream->format != PASSIVE_MARK5B)
        emit_u64("station", stream->threads[0].header.station);
    emit_u64("size", stream->size);
    emit_end();
}

void report_passive_interval(const struct passive_stream *stream)
{
    if (stream->interval.received + stream->interval.duplicated == 0)
        return;
    emit_begin("interval");
    emit_u64("stream", stream->id);
    emit_i64("index", stream->interval.index);
    emit_u64("sent", stream->interval.sent);
    emit_u64("received", stream->interval.received);
    emit_u64("duplicated", stream->interval.duplicated);
    emit_u64("reordered", stream->interval.reordered);
    emit_end();
}

void report_passive_stream(const struct passive_stream *stream)
{
    emit_begin("stream");
    emit_stream(stream, true);
    emit_end();
}

void report_passive_shape(const struct passive_stream *stream)
{
    emit_begin("shape");
    emit_stream(stream, false);
    emit_end();
}

static void report_port(const char *event, const struct passive_intake *intake,
                        const struct passive_sample *sample)
{
    emit_begin(event);
    emit_i64("now-ns", sample->now);
    emit_i64("elapsed-ns", sample->elapsed);
    emit_i64("cpu-ns", sample->cpu);
    emit_u64("drops", sample->drops);
    emit_i64("start-ns", intake->store.start);
    emit_u64("strays", intake->strays);
    emit_u64("crowded-out", intake->turned_away);
    if (intake->strays) {
        emit_u64("stray-size", intake->stray_size);
        report_address("stray-address", &intake->stray_peer);
    }
    emit_list("streams");
    for (unsigned i = 0; i < intake->open; i++) {
        if (intake->streams[i]->id == 0)
            continue;
        emit_object(NULL);
        emit_stream(intake->streams[i], false);
        emit_object_end();
    }
    emit_list_end();
    emit_end();
}

void report_passive_progress(const struct passive_intake *intake,
                             const struct passive_sample *sample)
{
    if (!output_is_behind())
        report_port("progress", intake, sample);
}

void report_passive_step(const struct passive_intake *intake, const struct passive_sample *sample)
{
    report_port("step", intake, sample);
}

void report_passive_end(const struct port *port)
{
    emit_begin("end");
    report_timestamps(port);
    report_process(false);
    emit_end();
}
