#include "control/report_sender.h"

#include "control/emit.h"
#include "control/output.h"
#include "control/report.h"
#include "io/address.h"

void report_sender_ready(const struct link *link)
{
    emit_begin("ready");
    report_address("address", &link->ports[0].local);
    emit_i64("buffer-granted", link->ports[0].buffer_granted);
    emit_end();
}

void report_stream_edge(const char *event, const struct link *link)
{
    emit_begin(event);
    emit_u64("step", link->step);
    emit_end();
}

void report_stream_interval(int64_t index, uint64_t sent)
{
    emit_begin("interval");
    emit_i64("index", index);
    emit_u64("sent", sent);
    emit_end();
}

static void emit_workers(const struct team *team)
{
    emit_list("workers");
    for (const struct stream *each = team->each; each < team->each + team->count; each++) {
        emit_object(NULL);
        emit_u64("flows", each->flows);
        emit_i64("cpu-ns", each->cpu);
        emit_i64("last-due-ns", each->pacer.due);
        emit_i64("last-sent-ns", each->pacer.released);
        emit_object_end();
    }
    emit_list_end();
}

static void emit_stream(const struct team *team)
{
    const struct stream *stream = &team->all;
    const bool alone = team->count == 1;
    const struct link *link = stream->link;
    const struct pacer *pacer = &stream->pacer;
    emit_i64("start-utc-ns", stream->start_utc);
    emit_i64("elapsed-ns", stream->elapsed);
    emit_i64("cpu-ns", stream->cpu);
    emit_workers(team);
    emit_list("flows");
    for (unsigned i = 0; i < link->flows; i++) {
        emit_object(NULL);
        emit_u64("flow", link->first_flow + i);
        emit_u64("sent", stream->sent[i]);
        emit_u64("refused", stream->refused[i]);
        /* The sender does not see when the kernel launches a packet. */
        if (!stream->plan.launched) {
            emit_counts("sent-by-class", stream->sent_by_class[i], WIRE_CLASS_COUNT);
            emit_counts("refused-by-class", stream->refused_by_class[i], WIRE_CLASS_COUNT);
        }
        emit_object_end();
    }
    emit_list_end();
    if (stream->refused_errno)
        emit_text("refused-because", strerror(stream->refused_errno));
    emit_u64("neighbour-failures", stream->neighbour_failures);
    emit_double("ahead", stream->bunching.ahead + (alone ? 0 : (double)stream->astray));
    emit_u64("sends", pacer->sends);
    emit_u64("on-time", pacer->on_time);
    emit_i64("last-due-ns", pacer->due);
    emit_i64("last-sent-ns", pacer->released);
    emit_i64("max-late-ns", pacer->max_late);
    emit_i64("longest-stall-ns", pacer->longest_stall);
    emit_i64("blocked-ns", stream->blocked);
    emit_i64("starved-ns", stream->starved);
    emit_bool("launched", stream->plan.launched);
    emit_u64("batch", stream->largest_batch);
    emit_u64("batched", stream->batched);
    emit_text("offload", !stream->offloaded ? "none" : link->ports[0].gso ? "gso" : "sendmmsg");
}

void report_stream_progress(const struct team *team)
{
    const struct stream *stream = &team->all;
    const struct link *link = stream->link;
    if (output_is_behind())
        return;
    emit_begin("progress");
    emit_stream(team);
    if (!link->blind) {
        emit_i64("peer-received", link->statuses.latest.received);
        emit_i64("peer-expected", link->statuses.latest.expected);
        emit_i64("peer-silent-ns", stream->start + stream->elapsed - link->last_message);
    }
    emit_end();
}

static void emit_statuses(const struct statuses *statuses)
{
    emit_list("statuses");
    for (unsigned i = 0; i < statuses->count; i++) {
        emit_list(NULL);
        emit_i64(NULL, statuses->kept[i].expected);
        emit_i64(NULL, statuses->kept[i].received);
        emit_list_end();
    }
    emit_list_end();
}

static void emit_outcome(const struct wire_message *outcome)
{
    emit_object("outcome");
    emit_i64("received", outcome->value[WIRE_RECEIVED]);
    emit_i64("drops", outcome->value[WIRE_DROPS]);
    emit_i64("span-ns", outcome->value[WIRE_SPAN]);
    emit_i64("runs", outcome->value[WIRE_RUNS]);
    emit_i64("outages", outcome->value[WIRE_OUTAGES]);
    emit_i64("in-outages", outcome->value[WIRE_IN_OUTAGES]);
    if (outcome->value[WIRE_CLASSES])
        emit_i64("unbunched-received", outcome->value[WIRE_CLASSES] - 1);
    emit_object_end();
}

static void emit_ping(const struct ping_figures *ping)
{
    emit_u64("sent", ping->sent);
    emit_u64("received", ping->received);
    emit_u64("echoes", ping->answered);
    emit_u64("refused", ping->refused);
    emit_i64("min-ns", ping->shortest);
    report_hist("round-trips", &ping->round_trips);
    emit_i64("elapsed-ns", ping->elapsed);
    emit_u64("drops", ping->drops);
    emit_u64("peer-drops", ping->peer_drops);
}

void report_sender_step(const struct link *link, const struct step_result *result)
{
    emit_begin("step");
    emit_u64("step", link->step);
    emit_text("status", link_status_name(result->status));
    emit_u64("source-port", address_port(&link->ports[0].local));
    emit_bool("answered", result->greeted);
    emit_bool("size-passed", result->size <= result->mtu->passes);
    if (result->mtu->exact && result->size > result->mtu->passes)
        emit_u64("largest-size", result->mtu->passes);
    if (link->round_trip)
        emit_i64("round-trip-ns", link->round_trip);
    if (link->peer_stop)
        emit_u64("peer-stop", link->peer_stop);
    if (link->last_errno)
        emit_text("network-error", strerror(link->last_errno));
    if (result->team) {
        emit_stream(result->team);
        emit_statuses(&link->statuses);
    }
    if (result->outcome)
        emit_outcome(result->outcome);
    if (result->ping)
        emit_ping(result->ping);
    if (result->tracer && result->tracer->plan.hop_count) {
        emit_list("hops");
        for (unsigned i = 0; i < result->tracer->plan.hop_count; i++)
            report_hop(NULL, &result->tracer->hops, result->tracer->plan.hops[i]);
        emit_list_end();
    }
    emit_end();
}

void report_sender_route(enum wire_trace which, const struct hops *out, const struct hops *back)
{
    emit_begin("route");
    report_trace(out, which);
    if (back->answered)
        report_hop("returned", back, hops_end(back));
    emit_end();
}

void report_sender_end(bool with_clock)
{
    emit_begin("end");
    report_process(with_clock);
    emit_end();
}
