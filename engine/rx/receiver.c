/* The receiver's workers. Each has a socket of its own on the one port, and the kernel steers flow
 * f to worker f % n. A worker counts its flows under its own lock, which no other wants meanwhile.
 * The protocol concerns them all, and so runs with every lock held: for a message, for an order,
 * and on a timer. */
#include "rx/receiver.h"

#include <stdlib.h>

#include "control/report.h"
#include "control/report_receiver.h"
#include "control/thread.h"
#include "core/memory.h"
#include "io/slice.h"
#include "rx/intake.h"
#include "rx/loop.h"

#define LONGEST_NAP MS
#define SHORTEST_NAP (50 * US)
#define LONGEST_WAIT (5 * MS)
/* How often the protocol interrupts several workers to do what is due. */
#define MEET_EVERY (5 * MS)
/* If GRO joins none of this many packets, which left in batches this large, it never will. */
#define MOST_UNMERGED 1024
#define MERGEABLE_BATCH 4

struct worker {
    _Alignas(THREAD_APART) struct port port;
    struct receiver *receiver;
    struct thread thread;
    bool may_enable_gro;
    bool has_shortcut;
    bool merged;       /* GRO has joined packets */
    uint64_t unmerged; /* datagrams read with GRO on, until then */

    pthread_mutex_t lock; /* over what follows, and over its flows */
    struct intake_share share;
    int64_t now; /* it has counted all that arrived before this */
    uint64_t drops;
    bool tracing; /* the port keeps ICMP errors */
    bool quit;
};

struct receiver {
    struct intake intake;
    unsigned count;
    struct worker *workers;
    struct port *answering; /* of the worker that holds every lock */
    int64_t next_meeting;
};

/* Stops the other workers from counting, and brings the intake up to date with them. */
static void lock_all(struct worker *own)
{
    struct receiver *receiver = own->receiver;
    struct host_sample *host = &receiver->intake.host;
    for (unsigned i = 0; i < receiver->count; i++)
        pthread_mutex_lock(&receiver->workers[i].lock);
    receiver->answering = &own->port;
    host->now = INT64_MAX;
    host->drops = 0;
    for (unsigned i = 0; i < receiver->count; i++) {
        struct worker *worker = &receiver->workers[i];
        host->now = min_i64(host->now, worker->now);
        host->drops += worker->drops;
        intake_absorb(&receiver->intake, &worker->share);
    }
}

static void unlock_all(struct receiver *receiver)
{
    for (unsigned i = 0; i < receiver->count; i++)
        pthread_mutex_unlock(&receiver->workers[i].lock);
}

static void send_answer(void *context, const struct net_route *route, const uint8_t *bytes,
                        size_t length, unsigned ttl)
{
    struct receiver *receiver = context;
    /* The kernel may give a router's answer to any of the sockets. */
    for (unsigned i = 0; ttl && i < receiver->count; i++) {
        struct worker *worker = &receiver->workers[i];
        if (!worker->tracing)
            io->keep_errors(&worker->port, worker->tracing = true);
    }
    io->answer(receiver->answering, route, bytes, length, ttl);
}

static bool take_error(void *context, const struct net_error *error)
{
    intake_error(context, error);
    return true;
}

/* An error interrupts a read, so none is kept during a stream. */
static void follow_trace(struct worker *worker, bool streaming)
{
    lock_all(worker);
    io->collect_errors(&worker->port);
    if (streaming)
        io->keep_errors(&worker->port, worker->tracing = false);
    unlock_all(worker->receiver);
}

static void take_order(void *context, const struct args *order)
{
    struct worker *worker = context;
    lock_all(worker);
    intake_order(&worker->receiver->intake, order);
    unlock_all(worker->receiver);
}

static void take_datagrams(void *context, const struct net_datagram *datagrams, size_t count)
{
    struct worker *worker = context;
    struct intake *intake = &worker->receiver->intake;
    worker->unmerged += worker->port.gro ? count : 0;
    pthread_mutex_lock(&worker->lock);
    for (size_t i = 0; i < count; i++) {
        worker->merged |= datagrams[i].length > datagrams[i].segment;
        struct intake_place place = {0};
        if (LIKELY(intake_count(intake, &worker->share, &datagrams[i], &place)))
            continue;
        pthread_mutex_unlock(&worker->lock);
        lock_all(worker);
        intake->host.now = datagrams[count - 1].kernel_time;
        intake_take_rest(intake, &datagrams[i], place);
        unlock_all(worker->receiver);
        pthread_mutex_lock(&worker->lock);
    }
    pthread_mutex_unlock(&worker->lock);
}

/* Turns GRO on once a sender sends batches. It blurs gaps and drop counts, but so have they. */
static void consider_gro(struct worker *worker)
{
    struct intake_share *share = &worker->share;
    if (worker->may_enable_gro && share->sender_batch > 1) {
        worker->may_enable_gro = false;
        io->enable_gro(&worker->port);
    }
    if (worker->port.gro && share->sender_batch > share->gro_packets)
        share->gro_packets = share->sender_batch;
}

/* Gives a single flow in batches a cheaper way in. Where nothing merges its packets, GRO only makes
 * them dearer to read, so that is first given its chance. */
static void consider_shortcut(struct worker *worker)
{
    const struct intake *intake = &worker->receiver->intake;
    if (!worker->port.gro || worker->has_shortcut || worker->tracing || intake->options.flows > 1)
        return;
    if (worker->share.sender_batch < MERGEABLE_BATCH)
        worker->unmerged = 0;
    worker->has_shortcut = worker->merged || worker->unmerged > MOST_UNMERGED;
    if (worker->has_shortcut)
        io->expect(&worker->port, &intake->stations[0].route, worker->merged);
}

static void meet(struct worker *first, int64_t now)
{
    struct receiver *receiver = first->receiver;
    if (receiver->count > 1 && now < receiver->next_meeting)
        return;
    receiver->next_meeting = now + MEET_EVERY;
    lock_all(first);
    intake_tick(&receiver->intake);
    unlock_all(receiver);
}

static int64_t tick(void *context, const struct turn *turn)
{
    struct worker *worker = context;
    struct receiver *receiver = worker->receiver;
    thread_heed_end();
    uint64_t drops = io->drops(&worker->port);
    pthread_mutex_lock(&worker->lock);
    worker->now = turn->now;
    worker->drops = drops;
    consider_gro(worker);
    consider_shortcut(worker);
    size_t size = 0;
    double rate = intake_packet_rate(&receiver->intake, worker->share.flows, &size);
    bool tracing = worker->tracing, quit = worker->quit || turn->quit;
    pthread_mutex_unlock(&worker->lock);

    if (worker == receiver->workers)
        meet(worker, turn->now);
    if (tracing)
        follow_trace(worker, rate > 0);
    if (quit)
        return LOOP_END;

    worker->port.skim = size >= PORT_LEAST_SKIM;
    if (rate < 1000)
        return LOOP_WAIT;
    /* A nap fills an eighth of the buffer. */
    double held = (double)worker->port.buffer_granted / (double)(size + 512);
    return clamp_i64((int64_t)(held / rate / 8 * (double)SECOND), SHORTEST_NAP, LONGEST_NAP);
}

static void work(void *context)
{
    struct worker *worker = context;
    bool first = worker == worker->receiver->workers;
    slice_shorten();
    loop_run(&worker->port, &(struct consumer){worker, LONGEST_WAIT, first ? take_order : NULL,
                                               take_datagrams, tick});
}

static int64_t cpu_time_of(void *context, unsigned worker)
{
    const struct receiver *receiver = context;
    return thread_cpu_time(receiver->workers[worker].thread.handle);
}

/* Opens a socket for each worker. If the kernel cannot steer flows, one worker has them all. */
static void open_ports(struct receiver *receiver, const struct args *args)
{
    struct port *ports[MAX_FLOWS];
    for (unsigned i = 0; i < receiver->count; i++)
        ports[i] = &receiver->workers[i].port;
    /* The previous run may hold the port a moment longer. */
    loop_open(ports[0], args, args_int(args, "patience-ns", 0, 0, MAX_TIME));
    size_t flow_at = receiver->intake.format.stamp_offset + WIRE_STAMP_FLOW_AT;
    if (receiver->count > 1 && !io->spread(ports, receiver->count, flow_at))
        receiver->count = 1;
}

static void prepare_workers(struct receiver *receiver, const struct args *args)
{
    struct intake *intake = &receiver->intake;
    for (unsigned i = 0; i < receiver->count; i++) {
        struct worker *worker = &receiver->workers[i];
        worker->receiver = receiver;
        worker->may_enable_gro = args_flag(args, "offload");
        worker->port.whole = intake->check_payload || intake->disk;
        worker->port.claim_error = take_error;
        worker->port.context = intake;
        worker->now = io->now();
        for (unsigned flow = i; flow < intake->options.flows; flow += receiver->count)
            worker->share.flows |= UINT64_C(1) << flow;
        pthread_mutex_init(&worker->lock, NULL);
    }
    intake->host.workers = (struct workers){receiver->count, cpu_time_of, receiver};
}

void receiver_main(const struct args *args)
{
    static struct receiver receiver;
    struct intake *intake = &receiver.intake;
    intake_init(intake, args, send_answer, &receiver);
    receiver.count = (unsigned)args_int(args, "workers", 1, 1, intake->options.flows);
    struct worker *first = receiver.workers = memory_resident(receiver.count * sizeof *first);
    intake->disk = disk_open(args, intake->options.flows);
    if (intake->disk)
        disk_start_recording(intake->disk);
    open_ports(&receiver, args);
    prepare_workers(&receiver, args);
    first->thread.handle = pthread_self();
    lock_all(first);
    for (unsigned i = 1; i < receiver.count; i++)
        thread_start(&first[i].thread, THREAD_WORKER, work, &first[i]);
    report_listening(&first->port);
    unlock_all(&receiver);

    work(first);

    lock_all(first);
    intake_finish(intake);
    for (unsigned i = 1; i < receiver.count; i++)
        first[i].quit = true;
    unlock_all(&receiver);
    for (unsigned i = 1; i < receiver.count; i++) {
        thread_join(&first[i].thread);
        first->port.gro |= first[i].port.gro;
        first->port.clock.steps =
            (unsigned)max_u64(first->port.clock.steps, first[i].port.clock.steps);
    }
    if (intake->disk)
        report_disk(disk_close(intake->disk));
    report_receiver_end(&first->port, intake->foreign, args_flag(args, "clock"));
    intake_free(intake);
    free(first);
}
