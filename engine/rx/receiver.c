#include "rx/receiver.h"

#include "control/report_receiver.h"
#include "io/slice.h"
#include "rx/intake.h"
#include "rx/loop.h"

#define LONGEST_NAP MS
#define SHORTEST_NAP (50 * US)
#define LONGEST_WAIT (5 * MS)

struct receiver {
    struct port port;
    struct intake intake;
    bool may_enable_gro;
    bool tracing; /* the port keeps ICMP errors */
};

static void send_answer(void *context, const struct net_route *route, const uint8_t *bytes,
                        size_t length, unsigned ttl)
{
    struct receiver *receiver = context;
    if (ttl && !receiver->tracing)
        io->keep_errors(&receiver->port, receiver->tracing = true);
    io->answer(&receiver->port, route, bytes, length, ttl);
}

static bool take_error(void *context, const struct net_error *error)
{
    intake_error(context, error);
    return true;
}

/* An error interrupts a read, so none is kept during a stream. */
static void follow_trace(struct receiver *receiver, bool streaming)
{
    if (!receiver->tracing)
        return;
    io->collect_errors(&receiver->port);
    if (streaming)
        io->keep_errors(&receiver->port, receiver->tracing = false);
}

static void take_order(void *context, const struct args *order)
{
    struct receiver *receiver = context;
    intake_order(&receiver->intake, order);
}

static void take_datagrams(void *context, const struct net_datagram *datagrams, size_t count)
{
    struct receiver *receiver = context;
    receiver->intake.host.now = datagrams[count - 1].kernel_time;
    for (size_t i = 0; i < count; i++)
        intake_datagram(&receiver->intake, &datagrams[i]);
}

/* Turns GRO on once a sender sends batches. It blurs gaps and drop counts, but so have they. */
static void consider_gro(struct receiver *receiver)
{
    struct intake *intake = &receiver->intake;
    if (receiver->may_enable_gro && intake->sender_batch > 1) {
        receiver->may_enable_gro = false;
        io->enable_gro(&receiver->port);
    }
    if (receiver->port.gro && intake->sender_batch > intake->host.gro_packets)
        intake->host.gro_packets = intake->sender_batch;
}

static int64_t tick(void *context, const struct turn *turn)
{
    struct receiver *receiver = context;
    struct intake *intake = &receiver->intake;
    intake->host.now = turn->now;
    intake->host.drops = io->drops(&receiver->port);
    consider_gro(receiver);
    intake_tick(intake);
    size_t size = 0;
    double rate = intake_packet_rate(intake, &size);
    follow_trace(receiver, rate > 0);
    if (turn->quit)
        return LOOP_END;

    receiver->port.skim = size >= PORT_LEAST_SKIM;
    if (rate < 1000)
        return LOOP_WAIT;
    /* A nap fills an eighth of the buffer. */
    double held = (double)receiver->port.buffer_granted / (double)(size + 512);
    return clamp_i64((int64_t)(held / rate / 8 * (double)SECOND), SHORTEST_NAP, LONGEST_NAP);
}

void receiver_main(const struct args *args)
{
    static struct receiver receiver;
    struct intake *intake = &receiver.intake;
    struct port *port = &receiver.port;
    intake_init(intake, args, send_answer, &receiver);
    receiver.may_enable_gro = args_flag(args, "offload");
    /* The previous run may hold the port a moment longer. */
    loop_listen(port, args, args_int(args, "patience-ns", 0, 0, MAX_TIME));
    port->whole = intake->check_payload;
    port->claim_error = take_error;
    port->context = intake;
    slice_shorten();

    loop_run(port, &(struct consumer){&receiver, LONGEST_WAIT, take_order, take_datagrams, tick});

    intake_finish(intake);
    report_receiver_end(port, intake->foreign, args_flag(args, "clock"));
    intake_free(intake);
}
