#include "io/sim.h"

#include <errno.h>
#include <stdlib.h>

#define START (1000 * SECOND)
#define UTC_OFFSET (1800000000 * SECOND)
#define TICK MS
/* How long the scheduler lets a task run before it looks at the others. */
#define SLICE (3 * MS)
#define IN_FLIGHT 65536

/* One direction of the path. Its delay is constant, so datagrams arrive in order. */
struct lane {
    uint64_t sent;
    uint64_t arrived;
    struct flight {
        int64_t arrives;
        size_t length;
        uint8_t head[NET_HEAD_BYTES];
    } flights[IN_FLIGHT];
};

struct sim sim;

static struct lane out, back;
static struct {
    int64_t now;
    int64_t next_tick;
    int64_t cpu;
    int64_t slice_used;
    int64_t policed_at;
    double tokens;
    const uint8_t *preloaded;
    size_t preloaded_size;
    size_t expired_count;
} state = {.now = START, .next_tick = START};

/* Routers' answers that have not been read. */
static struct expiry {
    struct net_report report;
    size_t quoted;
    uint8_t head[NET_HEAD_BYTES];
} expired[IN_FLIGHT];

static void launch(struct lane *lane, const uint8_t *bytes, size_t length)
{
    if (sim.dead || (unsigned)rand_r(&sim.seed) % 1000000 < sim.loss_ppm)
        return;
    for (int copy = 0; copy <= sim.duplicates; copy++) {
        if (lane->sent - lane->arrived == IN_FLIGHT)
            abort();
        struct flight *flight = &lane->flights[lane->sent++ % IN_FLIGHT];
        flight->arrives = state.now + sim.delay;
        flight->length = length;
        memcpy(flight->head, bytes, min_u64(length, NET_HEAD_BYTES));
    }
}

static int64_t next_arrival(const struct lane *lane)
{
    return lane->arrived < lane->sent ? lane->flights[lane->arrived % IN_FLIGHT].arrives
                                      : INT64_MAX;
}

static struct net_datagram land(struct lane *lane)
{
    const struct flight *flight = &lane->flights[lane->arrived++ % IN_FLIGHT];
    return (struct net_datagram){
        .bytes = flight->head,
        .length = flight->length,
        .captured = min_u64(flight->length, NET_HEAD_BYTES),
        .segment = flight->length,
        .kernel_time = flight->arrives,
        .time = flight->arrives,
        .tos = -1,
        .ttl = -1,
        .route = {.peer.any.sa_family = AF_INET, .local.any.sa_family = AF_INET},
    };
}

void sim_answer(const uint8_t *bytes, size_t length)
{
    launch(&back, bytes, length);
}

/* Moves the clock on, and lets the far end act at each moment on the way. */
static void advance(int64_t until)
{
    for (int64_t next; (next = min_i64(next_arrival(&out), state.next_tick)) <= until;) {
        state.now = max_i64(state.now, next);
        if (next == state.next_tick) {
            state.next_tick += TICK;
            sim.on_tick();
        } else {
            struct net_datagram datagram = land(&out);
            sim.on_arrival(&datagram);
        }
    }
    state.now = max_i64(state.now, until);
}

/* Uses the CPU. After each whole slice, every busy loop gets one. */
static void work(int64_t time)
{
    state.cpu += time;
    state.slice_used += time;
    advance(state.now + time + state.slice_used / SLICE * SLICE * sim.busy_loops);
    state.slice_used %= SLICE;
}

static void suffer(int64_t *stall)
{
    int64_t length = *stall;
    *stall = 0;
    advance(state.now + length);
}

/* A task that wakes waits until the busy loop that has the CPU has used up its slice. */
static void wake(void)
{
    if (sim.busy_loops)
        advance((state.now / SLICE + 1) * SLICE);
    state.slice_used = 0;
}

static int64_t sim_now(void)
{
    return state.now;
}

static int64_t sim_cpu_time(void)
{
    return state.cpu;
}

static int64_t sim_utc_offset(void)
{
    return UTC_OFFSET;
}

static void sim_sleep_until(int64_t when)
{
    suffer(&sim.stall);
    advance(when);
    wake();
}

static int64_t sim_spin_until(int64_t when)
{
    suffer(&sim.stall);
    work(max_i64(when - state.now, 0));
    return state.now;
}

static size_t sim_receive(struct port *port, const struct net_datagram **datagrams)
{
    static struct net_datagram batch[64];
    size_t count = 0;
    while (count < sizeof batch / sizeof *batch && next_arrival(&back) <= state.now)
        batch[count++] = land(&back);
    port->drained = next_arrival(&back) > state.now;
    *datagrams = batch;
    return count;
}

/* It returns at every tick as well, so that the driver's orders are seen. */
static void sim_wait(struct port *port, int fd, int64_t timeout)
{
    (void)port, (void)fd;
    int64_t until = min_i64(state.now + timeout, min_i64(next_arrival(&back), state.next_tick));
    advance(min_i64(until, next_arrival(&out)));
}

static uint64_t sim_drops(struct port *port)
{
    return port->drops;
}

static int sim_connect(struct port *port, const union net_address *local,
                       const union net_address *peer, int tos, int buffer)
{
    (void)peer, (void)tos;
    *port = (struct port){
        .local = *local, .buffer_granted = buffer, .kernel_stamps = true, .gso = true};
    return 0;
}

static bool policer_passes(size_t size)
{
    if (sim.policer_rate == 0)
        return true;
    state.tokens += (double)(state.now - state.policed_at) * (double)sim.policer_rate / SECOND;
    state.policed_at = state.now;
    if (state.tokens > (double)sim.policer_bucket)
        state.tokens = (double)sim.policer_bucket;
    if (state.tokens < (double)size)
        return false;
    state.tokens -= (double)size;
    return true;
}

static bool is_refused(size_t size)
{
    errno = sim.host_limit && size > sim.host_limit ? EMSGSIZE : sim.send_errno;
    return errno != 0;
}

static void transmit(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    suffer(&sim.call_stall);
    for (unsigned i = 0; i < count; i++) {
        if (policer_passes(size) && (sim.path_limit == 0 || size <= sim.path_limit))
            launch(&out, bytes + i * size, size);
    }
    if (sim.dead && sim.dead_errno)
        port->path_errno = sim.dead_errno;
    int64_t cost = sim.call_cost;
    sim.on_send(bytes, size, count);
    work(cost);
}

static unsigned sim_send(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    if (is_refused(size))
        return 0;
    int64_t cost = sim.packet_cost * count;
    transmit(port, bytes, size, count);
    work(cost);
    return count;
}

static bool sim_send_probe(struct port *port, const uint8_t *bytes, size_t size, unsigned ttl)
{
    if (ttl > sim.routers)
        return sim_send(port, bytes, size, 1);
    sim.on_send(bytes, size, 1);
    if (sim.silent >> ttl & 1)
        return true;
    if (state.expired_count == IN_FLIGHT)
        abort();
    struct expiry *expiry = &expired[state.expired_count++];
    expiry->report = (struct net_report){
        .time = state.now + 2 * sim.delay * ttl / (sim.routers + 1),
        .from.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(10U << 24 | ttl)},
    };
    expiry->quoted = sim.bare >> ttl & 1 ? 0 : min_u64(size, NET_HEAD_BYTES);
    memcpy(expiry->head, bytes, expiry->quoted);
    return true;
}

static bool sim_preload(struct port *port, const uint8_t *bytes, size_t size)
{
    (void)port;
    if (is_refused(size))
        return false;
    state.preloaded = bytes;
    state.preloaded_size = size;
    work(sim.packet_cost);
    return true;
}

static void sim_retract(struct port *port)
{
    (void)port;
    state.preloaded = NULL;
}

static bool sim_release(struct port *port)
{
    transmit(port, state.preloaded, state.preloaded_size, 1);
    sim_retract(port);
    return true;
}

static bool sim_collect_errors(struct port *port)
{
    size_t kept = 0;
    for (size_t i = 0; i < state.expired_count; i++) {
        const struct expiry *expiry = &expired[i];
        struct net_error error = {
            .report = expiry->report, .quote = expiry->head, .quoted = expiry->quoted};
        if (expiry->report.time > state.now)
            expired[kept++] = *expiry;
        else if (!port->claim_error || !port->claim_error(port->context, &error))
            port->path_errno = EHOSTUNREACH;
    }
    state.expired_count = kept;
    return port->path_errno != 0;
}

static void sim_wait_writable(struct port *port, int64_t timeout)
{
    (void)port;
    advance(state.now + timeout);
}

const struct io io_sim = {
    .now = sim_now,
    .cpu_time = sim_cpu_time,
    .thread_time = sim_cpu_time,
    .utc_offset = sim_utc_offset,
    .sleep_until = sim_sleep_until,
    .spin_until = sim_spin_until,
    .receive = sim_receive,
    .wait = sim_wait,
    .drops = sim_drops,
    .connect = sim_connect,
    .send = sim_send,
    .send_probe = sim_send_probe,
    .preload = sim_preload,
    .release = sim_release,
    .retract = sim_retract,
    .collect_errors = sim_collect_errors,
    .wait_writable = sim_wait_writable,
};
