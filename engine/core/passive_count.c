#include "core/passive_count.h"

#include <stdlib.h>

#include "core/passive_fill.h"
#include "core/passive_rate.h"

/* Threads whose times differ by this much, after allowing for their arrival, have two clocks. */
#define CLOCKS_APART_S 0.5
/* In a watch, no interval holds a longer pause than this. */
#define LONGEST_PAUSE (100 * MS)

static struct flow *take_flow(struct passive_store *store, int64_t spacing)
{
    if (store->flows_left == 0)
        return NULL;
    store->flows_left--;
    struct flow *flow =
        store->spare_flows ? store->spare[--store->spare_flows] : flow_create(0, &store->options);
    flow->number = store->next_flow++;
    flow_begin(flow, clamp_i64(spacing, 1, 10 * SECOND), 0);
    return flow;
}

static int64_t mean_gap(const struct sequence_range *range)
{
    return (range->last_at - range->first_at) / max_i64((int64_t)range->count - 1, 1);
}

void passive_settle_thread(struct passive_stream *stream, struct passive_thread *thread,
                           int64_t first_place)
{
    uint32_t rate = thread->frames_per_second;
    thread->first_place = first_place;
    if (stream->format != PASSIVE_MARK5B)
        thread->flow = take_flow(stream->store, rate ? SECOND / rate : mean_gap(&thread->places));
    if (thread->flow && stream->format == PASSIVE_VTP)
        thread->flow->tally.on_run = NULL; /* The stream's own flow reports the outages. */
}

static int64_t datagrams_per_frame(const struct passive_stream *stream)
{
    return stream->format == PASSIVE_MARK5B && stream->size < MARK5B_FRAME_BYTES ? 2 : 1;
}

void passive_settle(struct passive_stream *stream)
{
    stream->settled = true;
    stream->first_number = stream->range.lowest;
    int64_t rate = 0;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        passive_learn_rate(stream, &stream->threads[i]);
        rate += stream->threads[i].frames_per_second * datagrams_per_frame(stream);
    }
    if (stream->format != PASSIVE_BARE) {
        const struct sequence_range *range = &stream->range;
        int64_t seen =
            (range->last_at - range->first_at) / max_i64(range->highest - range->lowest, 1);
        stream->flow = take_flow(stream->store, rate ? SECOND / rate : seen);
    }
    for (unsigned i = 0; i < stream->thread_count; i++)
        passive_settle_thread(stream, &stream->threads[i], stream->threads[i].places.lowest);
}

static void flush_interval(struct passive_stream *stream)
{
    if (stream->interval.datagrams == 0)
        return;
    stream->store->on_interval(stream);
    memset(&stream->interval, 0, sizeof stream->interval);
}

static void add_to(struct flow *flow, int64_t number, int64_t sent, int64_t arrived)
{
    if (LIKELY(sent != PASSIVE_NO_TIME))
        flow_add(flow, (uint64_t)number, sent, arrived);
    else if (tally_add(&flow->tally, (uint64_t)number, arrived) <= TALLY_REORDERED)
        gaps_add(&flow->gaps, arrived);
}

static void enter_interval(struct passive_stream *stream, int64_t arrived)
{
    const struct passive_store *store = stream->store;
    struct passive_interval *interval = &stream->interval;
    int64_t index = max_i64(arrived - store->origin, 0) / store->interval;
    if (UNLIKELY(index != interval->index ||
                 (arrived - interval->last_at > LONGEST_PAUSE && store->watching)))
        flush_interval(stream);
    if (UNLIKELY(interval->datagrams++ == 0))
        interval->first_at = arrived;
    interval->index = index;
    interval->last_at = arrived;
}

/* For the flows that make up the stream's totals. */
static void add_with_interval(struct passive_stream *stream, struct flow *flow, int64_t number,
                              int64_t sent, int64_t arrived)
{
    if (UNLIKELY(!flow || number < 0)) {
        stream->untracked += !flow;
        stream->too_early += flow != NULL;
        return;
    }
    struct tally *tally = &flow->tally;
    const uint64_t before[] = {tally->expected, tally->received, tally->duplicated,
                               tally->reordered};
    add_to(flow, number, sent, arrived);
    stream->untimed += sent == PASSIVE_NO_TIME;
    /* An unread frame's number is a guess. If two then have one number, another was theirs. */
    if (UNLIKELY(stream->unread && tally->duplicated)) {
        uint64_t mistaken = min_u64(tally->duplicated, tally->expected - tally->received);
        tally->duplicated -= mistaken;
        tally->received += mistaken;
    }
    if (UNLIKELY(tally->reordered != before[3]))
        stream->interval.extent = max_u64(stream->interval.extent, tally->latest_extent);
    stream->interval.sent += tally->expected - before[0];
    stream->interval.received += tally->received - before[1];
    stream->interval.duplicated += tally->duplicated - before[2];
    stream->interval.reordered += tally->reordered - before[3];
}

/* When something is due that comes `rate` to the second. Numbers may be a little below 0. */
static int64_t nominal_time(int64_t second, int64_t number, int64_t rate)
{
    if (rate == 0)
        return PASSIVE_NO_TIME;
    second += number / rate + 16;
    if (second < 1 || second >= MAX_TIME / SECOND)
        return PASSIVE_NO_TIME;
    return second * SECOND + number % rate * SECOND / rate;
}

/* By how many seconds a frame is dated after its arrival, give or take a constant. */
static double clock_offset(const struct passive_thread *thread, int64_t place, int64_t arrived)
{
    double rate = thread->frames_per_second;
    return (double)passive_second(place) + (rate > 0 ? passive_frame_number(place) / rate : 0) -
           (double)arrived / SECOND;
}

static bool has_other_clock(const struct passive_thread *thread, const struct passive_thread *first,
                            const struct passive_packet *packet)
{
    double apart = clock_offset(thread, packet->time, packet->arrived) -
                   clock_offset(first, first->first_place, first->places.first_at);
    return thread->header.station != first->header.station ||
           __builtin_fabs(apart) >= CLOCKS_APART_S;
}

/* Places the invalid frames that came in the stead of this thread's. */
static void count_fill(struct passive_stream *stream, struct passive_thread *thread, int64_t number,
                       int64_t arrived)
{
    const struct tally *tally = &thread->flow->tally;
    uint64_t missing = tally->expected - tally->received;
    passive_fill_before(stream, thread, (uint64_t)number, arrived);
    if (UNLIKELY(tally->expected - tally->received != missing) && stream->format == PASSIVE_BARE)
        stream->interval.sent += tally->expected - tally->received - missing;
}

/* Counts a frame in its thread. Returns its nominal time for the flow of the stream's numbers. */
static int64_t count_frame(struct passive_stream *stream, const struct passive_packet *packet)
{
    struct passive_thread *thread = packet->thread;
    int64_t rate = thread->frames_per_second;
    int64_t frame = passive_frame_number(packet->time);
    int64_t seconds = passive_second(packet->time) - passive_second(thread->first_place);
    if (UNLIKELY(rate ? frame >= rate : seconds != 0)) {
        thread->mistimed++;
        return PASSIVE_NO_TIME;
    }
    int64_t number = seconds * rate + frame - passive_frame_number(thread->first_place);
    const struct passive_thread *first = &stream->threads[0];
    if (UNLIKELY(thread->fill.position == 0))
        thread->other_clock = thread != first && has_other_clock(thread, first, packet);
    if (LIKELY(thread->flow && number >= 0))
        count_fill(stream, thread, number, packet->arrived);
    if (stream->format == PASSIVE_BARE) {
        add_with_interval(stream, thread->flow, number, nominal_time(seconds, frame, rate),
                          packet->arrived);
        return PASSIVE_NO_TIME;
    }
    if (thread->flow && number >= 0)
        tally_add(&thread->flow->tally, (uint64_t)number, packet->arrived);
    seconds = passive_second(packet->time) - passive_second(first->first_place);
    return thread->other_clock ? PASSIVE_NO_TIME : nominal_time(seconds, frame, rate);
}

static void count_invalid(struct passive_stream *stream, const struct passive_packet *packet)
{
    if (stream->format == PASSIVE_BARE) {
        stream->interval.sent++;
        stream->interval.received++;
    } else {
        uint64_t before = stream->interval.received;
        add_with_interval(stream, stream->flow, packet->number - stream->first_number,
                          PASSIVE_NO_TIME, packet->arrived);
        if (stream->interval.received == before)
            return;
    }
    passive_fill_arrived(stream, packet->arrived);
    stream->unread += packet->unread;
    stream->interval.invalid += !packet->unread;
}

void passive_count(struct passive_stream *stream, const struct passive_packet *packet)
{
    enter_interval(stream, packet->arrived);
    if (UNLIKELY(packet->invalid)) {
        count_invalid(stream, packet);
        return;
    }
    int64_t sent = PASSIVE_NO_TIME;
    if (stream->format == PASSIVE_UDPMON)
        sent = packet->time;
    else if (stream->format == PASSIVE_MARK5B)
        sent = nominal_time(0, packet->number - stream->first_number,
                            stream->threads[0].frames_per_second * datagrams_per_frame(stream));
    else if (packet->thread)
        sent = count_frame(stream, packet);
    if (stream->format != PASSIVE_BARE)
        add_with_interval(stream, stream->flow, packet->number - stream->first_number, sent,
                          packet->arrived);
}

void passive_count_backlog(struct passive_stream *stream, size_t most)
{
    for (; most && stream->backlog_counted < stream->backlog_filled; most--)
        passive_count(stream, &stream->backlog[stream->backlog_counted++]);
    if (stream->backlog_counted < stream->backlog_filled)
        return;
    free(stream->backlog);
    stream->backlog = NULL;
    stream->store->backlog_left += (int64_t)stream->backlog_room;
    stream->backlog_room = stream->backlog_filled = stream->backlog_counted = 0;
}

static void for_each_flow(struct passive_stream *stream, void (*action)(struct flow *flow))
{
    if (stream->flow)
        action(stream->flow);
    for (unsigned i = 0; i < stream->thread_count; i++) {
        if (stream->threads[i].flow)
            action(stream->threads[i].flow);
    }
    flush_interval(stream);
}

void passive_checkpoint(struct passive_stream *stream)
{
    for_each_flow(stream, flow_checkpoint);
}

void passive_finish(struct passive_stream *stream)
{
    if (!stream->settled)
        passive_settle(stream);
    passive_count_backlog(stream, SIZE_MAX);
    for_each_flow(stream, flow_finish);
}
