#include "core/passive_stream.h"

#include <stdlib.h>

#include "core/memory.h"
#include "core/passive_count.h"
#include "core/passive_rate.h"

#define FIRST_BACKLOG 64
/* Enough for a usual sampler. They are made in advance, so that its stream meets no page fault. */
#define READY_FLOWS 17
/* Time for the packets that were overtaken at the start, or at the turn of a second. */
#define STRAGGLE (200 * MS)
/* Of the backlog, for each new packet: catching up all at once would overflow the socket. */
#define CATCH_UP 8
/* A number this far back that cannot be a late packet's is a sender that has started again. */
#define CLEARLY_BEHIND 64
/* Fewer frames than this, missing in a row, say nothing about their sender. */
#define LEAST_SKIP 8

void passive_store_prepare(struct passive_store *store)
{
    store->options.flows = MAX_FLOWS; /* for the shortest delay queues */
    store->options.interval = 0;      /* ours are of arrival time */
    while (store->spare_flows < READY_FLOWS * store->flows_left / PASSIVE_MAX_FLOWS)
        store->spare[store->spare_flows++] = flow_create(0, &store->options);
}

void passive_store_free(struct passive_store *store)
{
    while (store->spare_flows)
        free(store->spare[--store->spare_flows]);
    flow_options_free(&store->options);
}

struct passive_stream *passive_stream_create(struct passive_store *store,
                                             const struct net_datagram *datagram,
                                             const struct passive_frame *frame)
{
    struct passive_stream *stream = memory_new(sizeof *stream);
    stream->store = store;
    stream->route = datagram->route;
    stream->interface = datagram->interface;
    stream->format = frame->format;
    stream->size = datagram->length;
    stream->origin = frame->number;
    stream->learnt_at = frame->format == PASSIVE_UDPMON ? datagram->time + STRAGGLE : INT64_MAX;
    return stream;
}

static void give_back(struct passive_store *store, struct flow *flow)
{
    if (!flow)
        return;
    store->spare[store->spare_flows++] = flow;
    store->flows_left++;
}

void passive_stream_free(struct passive_stream *stream)
{
    give_back(stream->store, stream->flow);
    for (unsigned i = 0; i < stream->thread_count; i++)
        give_back(stream->store, stream->threads[i].flow);
    stream->store->backlog_left += (int64_t)stream->backlog_room;
    free(stream->backlog);
    free(stream);
}

/* Threads mostly take turns, so the search begins at the latest. */
static struct passive_thread *find_thread(struct passive_stream *stream,
                                          const struct vdif_header *header)
{
    for (unsigned i = 0, at = stream->latest_thread; i < stream->thread_count; i++) {
        struct passive_thread *thread = &stream->threads[at];
        if (thread->header.thread == header->thread && thread->header.station == header->station) {
            stream->latest_thread = at;
            return thread;
        }
        at = at + 1 < stream->thread_count ? at + 1 : 0;
    }
    return NULL;
}

static int64_t value_of(const struct passive_stream *stream, const struct passive_frame *frame)
{
    return (int64_t)(stream->format == PASSIVE_BARE ? stream->range.count
                                                    : frame->number - stream->origin);
}

/* Each thread of a bare stream is followed by its own times. */
static bool bare_frame_fits(struct passive_stream *stream, const struct passive_frame *frame,
                            int64_t now, int64_t *ahead)
{
    const struct passive_thread *thread = frame->invalid ? NULL : find_thread(stream, &frame->vdif);
    if (LIKELY(thread)) {
        *ahead = frame->time - thread->places.highest;
        return sequence_place_fits(&thread->places, frame->time, now);
    }
    /* Any other frame belongs to the stream that was last active. */
    *ahead = INT64_MAX / 2 + now - stream->range.last_at;
    if (frame->invalid)
        return true;
    bool flowing = !sequence_has_paused(&stream->range, now);
    for (unsigned i = 0; i < stream->thread_count; i++) {
        thread = &stream->threads[i];
        if (thread->header.station == frame->vdif.station)
            return flowing || sequence_place_fits(&thread->places, frame->time, now);
    }
    /* A new station's rate has yet to be learnt. */
    return !stream->settled && (flowing || stream->thread_count == 0);
}

bool passive_stream_fits(struct passive_stream *stream, const struct passive_frame *frame,
                         int64_t now, int64_t *ahead)
{
    if (stream->format == PASSIVE_BARE)
        return bare_frame_fits(stream, frame, now, ahead);
    int64_t value = value_of(stream, frame);
    if (!sequence_number_fits(&stream->range, value, now))
        return false;
    *ahead = value - stream->range.highest;
    if (LIKELY(*ahead > -CLEARLY_BEHIND))
        return true;
    if (stream->format == PASSIVE_UDPMON)
        return frame->number != 0 || value < stream->range.lowest;
    /* A late frame is also an old one, unless all of its thread is late. */
    const struct passive_thread *thread = find_thread(stream, &frame->vdif);
    return !thread || frame->time <= thread->places.highest || stream->thread_count > 1;
}

/* Whether the sender has changed its mode, or has left frames out, as it does between scans. */
static bool sender_changed(const struct passive_stream *stream, const struct passive_thread *thread,
                           const struct passive_frame *frame, int64_t now)
{
    const int64_t rate = thread->frames_per_second, highest = thread->places.highest;
    /* One frame with a wrong time is a flaw. Nothing else for a while is a clock that was set. */
    if (!sequence_place_fits(&thread->places, frame->time, now))
        return stream->range.last_at - thread->places.last_at > STRAGGLE &&
               thread->mistimed >= LEAST_SKIP;
    if (frame->vdif.log2_channels != thread->header.log2_channels ||
        frame->vdif.bits != thread->header.bits ||
        (rate && passive_frame_number(frame->time) >= rate))
        return true;
    const int64_t seconds = passive_second(frame->time) - passive_second(highest);
    const int64_t skipped =
        seconds * rate + passive_frame_number(frame->time) - passive_frame_number(highest) - 1;
    if (LIKELY(skipped < max_i64(rate / 4, LEAST_SKIP)))
        return false;
    /* Frames that the path lost would have taken numbers, and time. */
    if (stream->format != PASSIVE_BARE)
        return value_of(stream, frame) - thread->latest_number <= skipped / 2;
    return seconds == 1 && now - thread->places.last_at < skipped * SECOND / max_i64(rate, 1) / 2;
}

bool passive_stream_outgrown(struct passive_stream *stream, const struct passive_frame *frame,
                             int64_t now)
{
    const bool bare = stream->format == PASSIVE_BARE, watching = stream->store->watching;
    if (!(bare || watching) || !stream->settled || frame->time == PASSIVE_NO_TIME)
        return false;
    const struct passive_thread *thread = find_thread(stream, &frame->vdif);
    if (!thread)
        return false;
    if (watching && UNLIKELY(sender_changed(stream, thread, frame, now)))
        return true;
    if (!bare)
        return false;
    uint32_t rate = thread->frames_per_second;
    return rate ? frame->vdif.frame >= rate
                : passive_second(frame->time) != passive_second(thread->places.highest);
}

/* Two turns of the second show the highest frame number twice. */
static void learn_from(struct passive_stream *stream, struct passive_thread *thread, int64_t place,
                       int64_t now)
{
    thread->highest_frame = (uint32_t)max_u64(thread->highest_frame, passive_frame_number(place));
    if (thread->places.count == 0 || place <= thread->places.highest)
        return;
    int64_t seconds = passive_second(place) - passive_second(thread->places.highest);
    if (seconds == 0)
        thread->widest_skip =
            (uint32_t)max_i64(thread->widest_skip, place - thread->places.highest - 1);
    else if (seconds == 1 && thread == stream->threads && ++stream->seconds_turned == 2)
        stream->learnt_at = now + STRAGGLE;
}

/* Returns the frame's thread, if its time is fit to count it by. */
static struct passive_thread *follow_thread(struct passive_stream *stream,
                                            const struct passive_frame *frame, int64_t now)
{
    struct passive_thread *thread = find_thread(stream, &frame->vdif);
    if (UNLIKELY(!thread)) {
        if (stream->thread_count == PASSIVE_MAX_THREADS) {
            stream->untracked++;
            return NULL;
        }
        thread = &stream->threads[stream->thread_count++];
        thread->header = frame->vdif;
        if (stream->settled) {
            passive_learn_rate(stream, thread);
            passive_settle_thread(stream, thread, frame->time);
        }
    }
    if (stream->format != PASSIVE_BARE && !sequence_place_fits(&thread->places, frame->time, now)) {
        thread->mistimed++;
        return NULL;
    }
    learn_from(stream, thread, frame->time, now);
    if (LIKELY(frame->time >= thread->places.highest))
        thread->latest_number = value_of(stream, frame);
    sequence_range_add(&thread->places, frame->time, now);
    return thread;
}

/* The original's stamps begin again with each burst, and are of no use from then on. */
static int64_t follow_stamps(struct passive_stream *stream, const struct passive_packet *packet)
{
    if (packet->number > stream->range.highest)
        stream->latest_stamp = packet->time < stream->latest_stamp ? INT64_MAX : packet->time;
    return stream->latest_stamp == INT64_MAX ? PASSIVE_NO_TIME : packet->time;
}

/* Returns whether there was room. The first few are not rationed: any stream may wait for those. */
static bool hold_back(struct passive_stream *stream, const struct passive_packet *packet)
{
    if (stream->backlog_filled == stream->backlog_room) {
        size_t more = max_u64(stream->backlog_room, FIRST_BACKLOG);
        if (stream->backlog_room && (int64_t)more > stream->store->backlog_left)
            return false;
        stream->backlog =
            memory_resize(stream->backlog, (stream->backlog_room + more) * sizeof *packet);
        stream->backlog_room += more;
        stream->store->backlog_left -= (int64_t)more;
    }
    stream->backlog[stream->backlog_filled++] = *packet;
    return true;
}

void passive_stream_add(struct passive_stream *stream, const struct passive_frame *frame,
                        int64_t now)
{
    struct passive_packet packet = {now,  value_of(stream, frame), frame->time,
                                    NULL, frame->invalid,          frame->unread};
    if (stream->format == PASSIVE_UDPMON)
        packet.time = follow_stamps(stream, &packet);
    else if (frame->time != PASSIVE_NO_TIME)
        packet.thread = follow_thread(stream, frame, now);
    sequence_range_add(&stream->range, packet.number, now);
    if (LIKELY(!frame->invalid))
        sequence_range_add(&stream->valid, packet.number, now);

    if (LIKELY(stream->settled && !stream->backlog)) {
        passive_count(stream, &packet);
        return;
    }
    bool held = hold_back(stream, &packet);
    if (!stream->settled && stream->id && (!held || now >= stream->learnt_at))
        passive_settle(stream);
    if (stream->settled)
        passive_count_backlog(stream, held ? CATCH_UP : SIZE_MAX);
    if (!held)
        passive_count(stream, &packet);
}

uint64_t passive_valid_span(const struct passive_stream *stream)
{
    if (stream->valid.count == 0)
        return 0;
    uint64_t span = (uint64_t)stream->valid.highest - (uint64_t)stream->valid.lowest + 1;
    if (stream->format != PASSIVE_BARE)
        return span;
    span -= stream->valid.count;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        const struct passive_thread *thread = &stream->threads[i];
        span += thread->flow ? thread->flow->tally.expected - thread->invalid : 0;
    }
    return span;
}
