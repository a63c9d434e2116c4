#include "tx/stream.h"

#include <errno.h>

#include "control/report_sender.h"

/* The "started" event comes at most this long before the first packet. */
#define ANNOUNCE_LEAD (2 * MS)
/* Waking from sleep is too uneven for shorter gaps than this. */
#define SHORTEST_SLEEP (200 * US)
/* Any sleep takes about this long. */
#define SHORTEST_NAP (20 * US)
/* A datagram is copied into the kernel ahead of its deadline if it is at least this large. */
#define PRELOAD_SIZE 1024
/* A preloaded datagram carries its target as its send time; later than this, that would be a lie.
 */
#define PRELOAD_TOLERANCE (3 * US)
/* The fq queue holds 100 packets of a flow. */
#define MOST_HELD 64
#define LONGEST_HORIZON (4 * MS)

static double spacing_of(const struct stream_plan *plan)
{
    return (double)plan->schedule.numerator / (double)plan->schedule.denominator;
}

void stream_init(struct stream *stream, struct link *link, const struct stream_plan *plan,
                 const struct payload_format *format, unsigned worker)
{
    *stream = (struct stream){
        .plan = *plan,
        .link = link,
        .worker = worker,
        .flows = (link->flows - worker + plan->workers - 1) / plan->workers,
        .interval_end = plan->interval,
    };
    stream->own_spacing = spacing_of(plan) * (link->flows / (double)stream->flows);
    /* The kernel allows twice what it grants, and charges a packet up to twice its size. */
    size_t held = (size_t)link->ports[worker].buffer_granted / (plan->size + 512) / 2;
    double horizon = spacing_of(plan) * link->flows * (double)min_u64(held, MOST_HELD);
    stream->horizon = horizon < LONGEST_HORIZON ? (int64_t)horizon : LONGEST_HORIZON;
    payload_init(&stream->payload, format, plan->size, wire_tag(link->token));
    stream->last_due = schedule_due(&plan->schedule, plan->count * link->flows - 1);
    pacer_init(&stream->pacer, &plan->schedule, plan->catch_up_ppm);
    batcher_init(&stream->batcher, plan->may_batch ? stream->payload.slots : 1);
    /* Its flows' turns are `workers` places apart, but for the one from its last to its first. */
    uint64_t closest = link->flows - (stream->flows - 1) * plan->workers;
    closest = stream->flows > 1 ? min_u64(closest, plan->workers) : closest;
    bunching_init(&stream->bunching, spacing_of(plan) * (double)closest);
    stream->crowding = stream->bunching.even_gap / (int64_t)closest / 2;
    double longest_burst = stream->own_spacing * (stream->batcher.most - 0.5);
    contention_init(&stream->contention, longest_burst < SECOND ? (int64_t)longest_burst : SECOND,
                    plan->catch_up_ppm);
}

void stream_free(struct stream *stream)
{
    payload_free(&stream->payload);
}

static int64_t clock_of(const struct stream *stream)
{
    return io->now() - stream->start;
}

static int64_t spin_until(const struct stream *stream, int64_t time)
{
    return io->spin_until(stream->start + time) - stream->start;
}

static void flush_interval(struct stream *stream)
{
    if (stream->plan.interval == 0 || stream->interval_sent == 0)
        return;
    report_stream_interval(stream->interval_end / stream->plan.interval - 1, stream->interval_sent);
    stream->interval_sent = 0;
}

static uint64_t neighbour_failures(const struct stream *stream)
{
    uint64_t failures = 0;
    for (unsigned i = stream->worker; i < stream->link->flows; i += stream->plan.workers)
        failures += stream->link->ports[i].neighbour_failures;
    return failures;
}

void stream_take_stock(struct stream *stream)
{
    stream->elapsed = max_i64(clock_of(stream), 0);
    stream->neighbour_failures = neighbour_failures(stream) - stream->earlier_neighbour_failures;
}

static void housekeep(struct stream *stream, int64_t now)
{
    stream->next_poll = stream->attend(stream->context, now);
}

/* Also does what is due meanwhile. Returns the time. */
static int64_t sleep_until(struct stream *stream, int64_t wake, int64_t now)
{
    for (;;) {
        if (UNLIKELY(now >= stream->next_poll)) {
            housekeep(stream, now);
            now = clock_of(stream);
        }
        if (wake - now < SHORTEST_NAP || *stream->halt != LINK_OK)
            return now;
        io->sleep_until(stream->start + min_i64(wake, stream->next_poll));
        now = clock_of(stream);
        stream->woke = wake;
    }
}

/* Sleeps until shortly before the target, if it is far enough away; on a contended CPU, until the
 * target and for a whole nap at least; with launch times, until half of the packets that the kernel
 * holds have left. Returns the time. */
static int64_t approach(struct stream *stream, int64_t target, int64_t now)
{
    int64_t wake = now;
    if (UNLIKELY(stream->plan.launched)) {
        if (target - now > LAUNCH_MARGIN + stream->horizon)
            wake = target - LAUNCH_MARGIN - stream->horizon / 2;
    } else if (UNLIKELY(stream->contention.nap)) {
        if (target > now)
            wake =
                max_i64(target, min_i64(stream->woke + stream->contention.nap, stream->last_due));
    } else if (target - now >= SHORTEST_SLEEP) {
        wake = target - clamp_i64((target - now) / 8, 60 * US, 500 * US);
    }
    return sleep_until(stream, wake, now);
}

/* One call's worth of packets of one flow. */
struct batch {
    unsigned flow;
    unsigned count;
    enum wire_class class; /* of the first packet */
    int64_t stamped;
    int64_t released;
    int64_t called;    /* earlier than that only with a launch time */
    int64_t copy_time; /* spent ahead of the deadline */
    uint8_t *from_disk;
};

static const uint8_t *prepare(struct stream *stream, struct batch *batch, int64_t time)
{
    const struct link *link = stream->link;
    int64_t interval = stream->plan.interval;
    /* The class takes the low bits. Older receivers read them as time, so they must not be able to
     * carry the packet into the next interval. */
    time &= ~(int64_t)WIRE_CLASS_MASK;
    if (UNLIKELY(interval & WIRE_CLASS_MASK) && interval - time % interval <= WIRE_CLASS_MASK)
        time += WIRE_CLASS_MASK + 1;
    batch->class = bunching_class(&stream->bunching, time, batch->count);
    struct wire_stamp stamp = {
        .tag = wire_tag(link->token),
        .step = link->step,
        .flow = (uint8_t)(link->first_flow + batch->flow),
        .batch = (uint8_t)batch->count,
        .time = (uint64_t)time | batch->class,
    };
    batch->stamped = time;
    if (!batch->from_disk)
        return payload_prepare(&stream->payload, stream->sent[batch->flow], stamp);
    payload_put_headers(&stream->payload, batch->from_disk, stream->sent[batch->flow], stamp);
    return batch->from_disk;
}

/* Records that the kernel refused `count` packets of the batch, from place `first` on. */
static void note_refusal(struct stream *stream, const struct batch *batch, unsigned first,
                         unsigned count, int error)
{
    stream->refused[batch->flow] += count;
    stream->refused_by_class[batch->flow][batch->class] += first == 0;
    stream->refused_by_class[batch->flow][WIRE_BUNCHED] += count - (first == 0);
    stream->refused_errno = error;
    if (error == EMSGSIZE && *stream->halt == LINK_OK)
        *stream->halt = LINK_TOO_LARGE;
}

/* The time to allow for copying a datagram into the kernel. */
static int64_t lead_of(const struct stream *stream)
{
    return 2 * US + (int64_t)stream->plan.size / 3;
}

/* The copy is the least even part of a send, so it is done first and the deadline only releases
 * it. Returns false if nothing has left. */
static bool send_preloaded(struct stream *stream, struct batch *batch, int64_t target)
{
    struct port *port = &stream->link->ports[batch->flow];
    int64_t began = clock_of(stream);
    target = max_i64(target, began + lead_of(stream));
    if (!io->preload(port, prepare(stream, batch, target), stream->plan.size))
        return false;
    batch->copy_time = clock_of(stream) - began;
    batch->called = batch->released = spin_until(stream, target);
    if (UNLIKELY(batch->released - target > PRELOAD_TOLERANCE)) {
        io->retract(port);
        return false;
    }
    if (io->release(port))
        return true;
    if (errno == EAGAIN)
        return false;
    note_refusal(stream, batch, 0, 1, errno);
    return true;
}

/* Waits for the target, unless the kernel is to do that, and stamps the batch. */
static const uint8_t *prepare_for(struct stream *stream, struct batch *batch, int64_t target)
{
    if (UNLIKELY(stream->plan.launched)) {
        batch->called = clock_of(stream);
        batch->released = max_i64(target, batch->called + LAUNCH_MARGIN);
    } else {
        batch->called = batch->released = spin_until(stream, target);
    }
    return prepare(stream, batch, batch->released);
}

static unsigned hand_over(struct stream *stream, const struct batch *batch, const uint8_t *packets,
                          unsigned count)
{
    struct port *port = &stream->link->ports[batch->flow];
    if (LIKELY(!stream->plan.launched))
        return io->send(port, packets, stream->plan.size, count);
    port->launch_at = stream->start + batch->released;
    unsigned sent = io->send(port, packets, stream->plan.size, count);
    port->launch_at = 0;
    return sent;
}

/* Shortens the batch if the step ends while the socket buffer is full. */
static void send_directly(struct stream *stream, struct batch *batch, int64_t target)
{
    struct port *port = &stream->link->ports[batch->flow];
    size_t size = stream->plan.size;
    const uint8_t *packets = prepare_for(stream, batch, target);
    for (unsigned done = 0; done < batch->count;) {
        unsigned left = batch->count - done;
        unsigned sent = hand_over(stream, batch, packets + done * size, left);
        if (LIKELY(sent)) {
            done += sent;
        } else if (errno != EAGAIN) {
            unsigned refused = port->gso ? left : 1;
            note_refusal(stream, batch, done, refused, errno);
            done += refused;
        } else {
            int64_t before = clock_of(stream);
            io->wait_writable(port, STREAM_POLL_EVERY);
            int64_t now = clock_of(stream);
            stream->blocked += now - before;
            housekeep(stream, now);
            if (now > stream->plan.limit || *stream->halt != LINK_OK)
                batch->count = done;
            else if (done == 0)
                prepare_for(stream, batch, target);
        }
    }
}

/* A direct send takes longer to leave than a preloaded one, and a change between the two spoils a
 * gap. So one interruption does not end preloading: the datagram is loaded again, a little late. */
static void send_batch(struct stream *stream, struct batch *batch, int64_t target, int64_t now)
{
    bool had_time = stream->had_time;
    stream->had_time = target - now > lead_of(stream);
    bool may_preload = batch->count == 1 && stream->plan.size >= PRELOAD_SIZE;
    if (may_preload && !stream->plan.launched && (had_time || stream->had_time)) {
        for (int attempt = 0; attempt < 2; attempt++) {
            if (send_preloaded(stream, batch, target))
                return;
        }
    }
    send_directly(stream, batch, target);
}

/* `gap` is the time that the schedule puts between the previous send and this one. */
static void account(struct stream *stream, const struct batch *batch, int64_t gap)
{
    int64_t interval = stream->plan.interval;
    if (UNLIKELY(interval && batch->stamped >= stream->interval_end)) {
        flush_interval(stream);
        stream->interval_end = (batch->stamped / interval + 1) * interval;
    }
    stream->interval_sent += batch->count;
    stream->sent[batch->flow] += batch->count;
    stream->sent_by_class[batch->flow][batch->class]++;
    stream->sent_by_class[batch->flow][WIRE_BUNCHED] += batch->count - 1;
    stream->total += batch->count;
    stream->offloaded |= batch->count > 1;

    bool hard_on_the_last =
        stream->contention.nap && batch->released - stream->pacer.released < gap / 2;
    stream->burst = batch->count + (hard_on_the_last ? stream->burst : 0);
    if (stream->burst > 1)
        stream->batched += batch->count;
    if (stream->burst > stream->largest_batch)
        stream->largest_batch = stream->burst;
}

static unsigned next_batch_size(const struct stream *stream)
{
    const struct stream_plan *plan = &stream->plan;
    uint64_t size = min_u64(stream->batcher.size, plan->count - stream->sent[stream->worker]);
    if (plan->schedule.burst_size)
        size = min_u64(size, plan->schedule.burst_size - stream->total % plan->schedule.burst_size);
    if (plan->disk) {
        uint64_t in_block = plan->disk->block_packets;
        size = min_u64(size, in_block - stream->sent[stream->worker] % in_block);
    }
    return (unsigned)size;
}

static void watch_contention(struct stream *stream, int64_t target, int64_t gap)
{
    struct pacer *pacer = &stream->pacer;
    /* Waiting for a slow interface or disk is not waiting for the CPU. */
    contention_observe(&stream->contention, pacer->released,
                       stream->blocked || stream->starved ? 0 : pacer->anchor - target);
    /* A nap makes sends late on purpose, and waking may take half as long again. A nap that fits
     * well inside the gap needs no bursts, and its leeway allows none. */
    int64_t nap = stream->contention.nap;
    pacer->leeway = 2 * nap > gap ? nap + nap / 2 : nap ? gap / 3 : 0;
}

/* Returns false if the step ends before the disk has given the batch. */
static bool await_disk(struct stream *stream, struct batch *batch, int64_t *now)
{
    const struct disk_ring *ring = &stream->plan.disk->rings[batch->flow];
    while (!(batch->from_disk = disk_packet(ring, stream->sent[batch->flow]))) {
        if (*now > stream->plan.limit || *stream->halt != LINK_OK)
            return false;
        int64_t before = *now;
        *now = sleep_until(stream, before + SHORTEST_SLEEP, before);
        stream->starved += *now - before;
    }
    return true;
}

/* Sends one batch of a flow, and returns whether the step goes on. */
static bool send_next(struct stream *stream, unsigned flow, unsigned size, int64_t *now)
{
    const struct stream_plan *plan = &stream->plan;
    uint64_t place = stream->sent[flow] * stream->link->flows + flow * size;
    int64_t due = schedule_due(&plan->schedule, place);
    int64_t target = pacer_target(&stream->pacer, due);
    if (target > plan->limit)
        return false;
    *now = approach(stream, target, *now);
    if (*now > plan->limit || *stream->halt != LINK_OK)
        return false;

    struct batch batch = {.flow = flow, .count = size};
    if (plan->disk && !await_disk(stream, &batch, now))
        return false;
    send_batch(stream, &batch, target, *now);
    if (batch.count == 0)
        return false;

    account(stream, &batch, due - stream->pacer.due);
    if (plan->disk)
        disk_played(&plan->disk->rings[flow], stream->sent[flow]);
    pacer_released(&stream->pacer, due, target, batch.released);
    *now = clock_of(stream);
    bunching_sent(&stream->bunching, batch.stamped, batch.count, batch.released,
                  max_i64(*now, batch.released));
    stream->astray += stream->bunching.left - due > stream->crowding;
    int64_t allowed = (int64_t)(stream->own_spacing * size);
    batcher_observe(&stream->batcher, *now - batch.called + batch.copy_time, allowed,
                    pacer_late(&stream->pacer));
    if (!plan->launched)
        watch_contention(stream, target, allowed);
    return true;
}

void stream_send(struct stream *stream)
{
    int64_t now = clock_of(stream);
    for (bool going = true; going && stream->sent[stream->worker] < stream->plan.count;) {
        unsigned size = next_batch_size(stream);
        for (unsigned flow = stream->worker; going && flow < stream->link->flows;
             flow += stream->plan.workers)
            going = send_next(stream, flow, size, &now);
    }
    /* The END message must not overtake packets that the kernel still holds. */
    if (stream->plan.launched)
        io->sleep_until(stream->start + stream->pacer.released + LAUNCH_MARGIN);
    flush_interval(stream);
}

void stream_set_start(struct stream *stream, int64_t start, int64_t start_utc)
{
    stream->start = start;
    stream->start_utc = start_utc;
    stream->next_poll = clock_of(stream) + STREAM_POLL_EVERY;
    payload_set_start(&stream->payload, start_utc);
    stream->earlier_neighbour_failures = neighbour_failures(stream);
}

void stream_await_start(struct stream *stream)
{
    approach(stream, -ANNOUNCE_LEAD, clock_of(stream));
}

void stream_merge(struct stream *all, const struct stream *other)
{
    for (unsigned flow = other->worker; flow < MAX_FLOWS; flow += other->plan.workers) {
        all->sent[flow] = other->sent[flow];
        all->refused[flow] = other->refused[flow];
        for (size_t i = 0; i < WIRE_CLASS_COUNT; i++) {
            all->sent_by_class[flow][i] = other->sent_by_class[flow][i];
            all->refused_by_class[flow][i] = other->refused_by_class[flow][i];
        }
    }
    all->total += other->total;
    all->neighbour_failures += other->neighbour_failures;
    all->refused_errno = all->refused_errno ? all->refused_errno : other->refused_errno;
    all->offloaded |= other->offloaded;
    all->batched += other->batched;
    all->astray += other->astray;
    all->largest_batch = (unsigned)max_u64(all->largest_batch, other->largest_batch);
    all->blocked = max_i64(all->blocked, other->blocked);
    all->starved = max_i64(all->starved, other->starved);
    all->bunching.ahead += other->bunching.ahead;
    pacer_merge(&all->pacer, &other->pacer);
}
