#include "rx/passive_intake.h"

#include "control/report_passive.h"
#include "control/settings.h"
#include "core/passive_count.h"

/* Packets that must agree before they are a stream; fewer are strays. */
#define PROOF 4
/* A stream ends once its socket has sent this many of a new one, and none of it. */
#define SUCCESSION 32
/* A stream that is silent for this long may be ended to make room for another. */
#define DORMANT SECOND
/* How long before a stream's first readable frame its invalid ones are looked for. */
#define ADOPTION (5 * SECOND)
#define CATCH_UP 512
/* A VTP number and a VDIF header. */
#define LONGEST_HEADERS 40

void passive_intake_init(struct passive_intake *intake, const struct args *args)
{
    *intake = (struct passive_intake){
        .duration = args_int(args, "duration-ns", MAX_TIME, 1, MAX_TIME),
        .closes_at = INT64_MAX,
        .room = PASSIVE_MAX_STREAMS,
    };
    settings_passive(&intake->store, args);
    if (args_text(args, "peer", NULL))
        args_address(args, "peer", "", 0, &intake->only_peer);
}

void passive_intake_watch(struct passive_intake *intake)
{
    intake->store.watching = true;
    intake->room *= PASSIVE_WATCH_ROOM;
    intake->store.flows_left *= PASSIVE_WATCH_ROOM;
    intake->store.backlog_left *= PASSIVE_WATCH_ROOM;
}

static void note_strays(struct passive_intake *intake, uint64_t count, size_t size,
                        const union net_address *peer)
{
    intake->strays += count;
    intake->stray_size = size;
    intake->stray_peer = *peer;
}

void passive_intake_end(struct passive_intake *intake, struct passive_stream *stream)
{
    if (stream->id) {
        passive_finish(stream);
        report_passive_stream(stream);
    } else {
        note_strays(intake, stream->range.count, stream->size, &stream->route.peer);
    }
    unsigned at = 0;
    while (intake->streams[at] != stream)
        at++;
    intake->streams[at] = intake->streams[--intake->open];
    intake->keys[at] = intake->keys[intake->open];
    passive_stream_free(stream);
}

/* The one that has been silent longest, if that is since `before`. */
static struct passive_stream *quietest(const struct passive_intake *intake, bool proven,
                                       int64_t before)
{
    struct passive_stream *found = NULL;
    for (unsigned i = 0; i < intake->open; i++) {
        struct passive_stream *stream = intake->streams[i];
        if ((stream->id != 0) == proven && stream->range.last_at < before) {
            found = stream;
            before = stream->range.last_at;
        }
    }
    return found;
}

static void announce(struct passive_intake *intake, struct passive_stream *stream)
{
    if (intake->found == 0) {
        intake->store.start = stream->range.first_at;
        if (!intake->store.watching)
            intake->store.origin = intake->store.start;
        intake->closes_at = min_i64(intake->closes_at, intake->store.start + intake->duration);
    }
    stream->id = ++intake->found;
    report_passive_found(stream);
}

static bool same_socket(const union net_address *a, const union net_address *b)
{
    return a->v4.sin_port == b->v4.sin_port && net_same_host(a, b);
}

/* One socket may send to several, as a sampler does that has a port for each thread. */
static bool same_route(const struct net_route *a, const struct net_route *b)
{
    return same_socket(&a->peer, &b->peer) &&
           (!a->local.any.sa_family || same_socket(&a->local, &b->local));
}

static uint32_t key_of(const struct net_route *route)
{
    uint32_t host = route->peer.v4.sin_addr.s_addr;
    if (route->peer.any.sa_family == AF_INET6)
        memcpy(&host, route->peer.v6.sin6_addr.s6_addr + 12, sizeof host);
    return host * 2654435761u + route->peer.v4.sin_port;
}

static void end_predecessors(struct passive_intake *intake, const struct passive_stream *stream)
{
    for (unsigned i = intake->open; i-- > 0;) {
        struct passive_stream *other = intake->streams[i];
        if (same_route(&other->route, &stream->route) &&
            other->threads[0].header.station == stream->threads[0].header.station &&
            other->range.last_at < stream->range.first_at)
            passive_intake_end(intake, other);
    }
}

static void free_some_flows(struct passive_intake *intake, int64_t now)
{
    struct passive_stream *dormant;
    while (intake->store.flows_left <= PASSIVE_MAX_THREADS / 2 &&
           (dormant = quietest(intake, true, now - DORMANT)))
        passive_intake_end(intake, dormant);
}

/* Of the sender's streams that the datagram fits, the one that it continues most closely. */
static struct passive_stream *find_stream(struct passive_intake *intake,
                                          const struct net_datagram *datagram,
                                          struct passive_frame *frame, int64_t *ahead)
{
    struct passive_stream *best = NULL;
    const uint32_t key = key_of(&datagram->route);
    for (unsigned i = 0; i < intake->open; i++) {
        if (intake->keys[i] != key)
            continue;
        struct passive_stream *stream = intake->streams[i];
        struct passive_frame reading;
        int64_t distance;
        if (stream->size == datagram->length && same_route(&stream->route, &datagram->route) &&
            passive_read(&reading, stream->format, datagram->bytes, datagram->captured,
                         datagram->length) &&
            passive_stream_fits(stream, &reading, datagram->time, &distance) &&
            (!best || abs_i64(distance) < abs_i64(*ahead))) {
            best = stream;
            *frame = reading;
            *ahead = distance;
        }
    }
    return best;
}

static struct passive_stream *begin_stream(struct passive_intake *intake,
                                           const struct net_datagram *datagram,
                                           const struct passive_frame *frame)
{
    if (intake->open == intake->room) {
        struct passive_stream *spare = quietest(intake, true, datagram->time - DORMANT);
        struct passive_stream *unproven = quietest(intake, false, INT64_MAX);
        if (!spare && !unproven) {
            intake->turned_away++;
            return NULL;
        }
        passive_intake_end(intake, unproven ? unproven : spare);
    }
    intake->keys[intake->open] = key_of(&datagram->route);
    return intake->streams[intake->open++] = passive_stream_create(&intake->store, datagram, frame);
}

static void add_to_stream(struct passive_intake *intake, struct passive_stream *stream,
                          const struct passive_frame *frame, int64_t now)
{
    passive_stream_add(stream, frame, now);
    if (UNLIKELY(stream->range.count == PROOF)) {
        free_some_flows(intake, now);
        announce(intake, stream);
    } else if (UNLIKELY(stream->range.count == SUCCESSION)) {
        end_predecessors(intake, stream);
    }
    if (LIKELY(stream->id))
        intake->last_arrival = now;
}

static void keep_stray(struct passive_intake *intake, const struct net_datagram *datagram)
{
    struct passive_stray *stray = &intake->kept[intake->next_kept % PASSIVE_KEPT_STRAYS];
    if (datagram->captured < sizeof stray->head)
        return;
    intake->next_kept++;
    *stray = (struct passive_stray){datagram->route.peer, datagram->time, datagram->length, {0}};
    memcpy(stray->head, datagram->bytes, sizeof stray->head);
}

/* Moves into a new stream the strays that, now that its format is known, are its invalid frames. */
static void adopt_strays(struct passive_intake *intake, struct passive_stream *stream, int64_t now)
{
    for (unsigned i = 0; intake->strays && i < PASSIVE_KEPT_STRAYS; i++) {
        struct passive_stray *stray = &intake->kept[(intake->next_kept + i) % PASSIVE_KEPT_STRAYS];
        struct passive_frame frame;
        if (stray->length != stream->size || stray->arrived < now - ADOPTION ||
            !same_socket(&stray->peer, &stream->route.peer) ||
            !passive_read(&frame, stream->format, stray->head, sizeof stray->head, stray->length) ||
            !frame.invalid || stream->origin - frame.number > 2 * PASSIVE_KEPT_STRAYS)
            continue;
        stray->length = 0;
        intake->strays--;
        add_to_stream(intake, stream, &frame, stray->arrived);
    }
}

/* Returns the stream that took the datagram, if any, with its reading of it. */
static struct passive_stream *take(struct passive_intake *intake,
                                   const struct net_datagram *datagram, struct passive_frame *frame)
{
    const union net_address *peer = &datagram->route.peer;
    int64_t ahead = 0, now = datagram->time;
    bool wanted = !intake->only_peer.any.sa_family || net_same_host(&intake->only_peer, peer);
    struct passive_stream *stream = wanted ? find_stream(intake, datagram, frame, &ahead) : NULL;
    if (UNLIKELY(now >= intake->closes_at) && (!stream || ahead > 0))
        return NULL;

    if (UNLIKELY(!stream)) {
        if (!wanted ||
            !passive_guess(frame, datagram->bytes, datagram->captured, datagram->length)) {
            note_strays(intake, 1, datagram->length, peer);
            if (wanted)
                keep_stray(intake, datagram);
            return NULL;
        }
    } else if (UNLIKELY(passive_stream_outgrown(stream, frame, now))) {
        passive_intake_end(intake, stream);
        stream = NULL;
    }
    if (UNLIKELY(!stream)) {
        if (!(stream = begin_stream(intake, datagram, frame)))
            return NULL;
        adopt_strays(intake, stream, now);
    }
    add_to_stream(intake, stream, frame, now);
    return stream;
}

void passive_intake_datagram(struct passive_intake *intake, const struct net_datagram *datagram)
{
    struct passive_frame frame;
    take(intake, datagram, &frame);
}

/* An invalid frame may not state its size, and the second half of a Mark5B frame never does. */
static size_t size_by_route(const struct passive_intake *intake, const struct net_datagram *packet)
{
    size_t size = packet->length;
    const uint32_t key = key_of(&packet->route);
    for (unsigned i = 0; i < intake->open; i++) {
        const struct passive_stream *stream = intake->streams[i];
        if (intake->keys[i] != key || !same_route(&stream->route, &packet->route))
            continue;
        if (stream->size == packet->length)
            return stream->size;
        if (packet->length % stream->size == 0 && packet->time - stream->range.last_at < DORMANT)
            size = stream->size;
    }
    return size;
}

void passive_intake_captured(struct passive_intake *intake, const struct net_datagram *packet)
{
    struct passive_frame frame;
    size_t size = passive_stated_size(packet->bytes, packet->captured, packet->length);
    if (UNLIKELY(!size))
        size = size_by_route(intake, packet);
    if (LIKELY(size == packet->length)) {
        take(intake, packet, &frame);
        return;
    }
    intake->most_joined = max_u64(intake->most_joined, packet->length / size);
    struct passive_stream *stream = NULL;
    struct net_datagram part = *packet;
    part.length = size;
    for (size_t at = 0; at < packet->length; at += size) {
        if (at == 0 || at + min_u64(size, LONGEST_HEADERS) <= packet->captured) {
            part.bytes = packet->bytes + at;
            part.captured = min_u64(packet->captured - at, size);
            stream = take(intake, &part, &frame);
        } else if (stream) {
            frame = (struct passive_frame){.format = frame.format,
                                           .number = frame.number + 1,
                                           .time = PASSIVE_NO_TIME,
                                           .invalid = true,
                                           .unread = true};
            add_to_stream(intake, stream, &frame, packet->time);
        } else if (packet->time < intake->closes_at) {
            note_strays(intake, 1, size, &packet->route.peer);
        }
    }
}

void passive_intake_catch_up(struct passive_intake *intake)
{
    for (unsigned i = 0; i < intake->open; i++) {
        if (intake->streams[i]->settled)
            passive_count_backlog(intake->streams[i], CATCH_UP);
    }
}

void passive_intake_checkpoint(struct passive_intake *intake)
{
    for (unsigned i = 0; i < intake->open; i++)
        passive_checkpoint(intake->streams[i]);
}

void passive_intake_finish(struct passive_intake *intake)
{
    /* If nothing else came, even one frame is worth reporting. */
    if (intake->found == 0 && intake->open)
        announce(intake, quietest(intake, false, INT64_MAX));
    while (intake->open)
        passive_intake_end(intake, intake->streams[0]);
    passive_store_free(&intake->store);
}
