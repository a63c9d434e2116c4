#include "rx/receiver.h"

#include <errno.h>

#include "control/emit.h"
#include "io/skim.h"
#include "io/slice.h"
#include "io/sys.h"
#include "rx/intake.h"

#define LONGEST_NAP MS
#define SHORTEST_NAP (50 * US)
#define IDLE_WAIT (5 * MS)
/* Reads in a row before timers and orders get their turn. */
#define READS_PER_TURN 64

struct receiver {
    struct net_socket socket;
    struct intake intake;
    bool may_join;
};

static void send_answer(void *context, const struct net_route *route, const uint8_t *bytes,
                        size_t length)
{
    net_answer(context, route, bytes, length);
}

void receiver_listen(struct net_socket *sock, const struct args *args, int64_t patience)
{
    union net_address local;
    net_parse(&local, args_text(args, "local", ""), (unsigned)args_int(args, "port", 0, 0, 65535));
    int buffer = (int)args_int(args, "buffer", 4 << 20, 1, INT32_MAX);
    int64_t deadline = sys_now() + patience;
    int error;
    while ((error = net_open_receiver(sock, &local, buffer)) == EADDRINUSE && sys_now() < deadline)
        sys_sleep_until(sys_now() + 20 * MS);
    if (error)
        emit_fatal("cannot listen", error);

    net_local_address(sock, &local);
    emit_begin("ready");
    emit_u64("port", ntohs(local.v4.sin_port));
    emit_i64("buffer-granted", sock->buffer_granted);
    emit_i64("utc-offset-ns", sys_utc_offset());
    emit_end();
}

/* Returns whether the socket is empty. host.now never passes a packet that is still queued, so a
 * receiver that was held up does not take its own delay for silence on the path. */
static bool drain(struct receiver *receiver)
{
    struct intake *intake = &receiver->intake;
    for (int i = 0; i < READS_PER_TURN; i++) {
        const struct net_datagram *datagrams;
        int64_t before = sys_now();
        size_t count = net_receive(&receiver->socket, &datagrams);
        intake->host.now = count ? datagrams[count - 1].kernel_time : before;
        for (size_t k = 0; k < count; k++)
            intake_datagram(intake, &datagrams[k]);
        /* Reading on would chase a fast sender a packet or two at a time. */
        if (receiver->socket.drained) {
            intake->host.now = max_i64(intake->host.now, before);
            return true;
        }
    }
    return false;
}

/* Joining blurs gaps and drop counts, so it waits until the sender's batches have done the same. */
static void consider_joining(struct receiver *receiver)
{
    struct intake *intake = &receiver->intake;
    if (receiver->may_join && intake->sender_batch > 1) {
        receiver->may_join = false;
        net_allow_joining(&receiver->socket);
    }
    if (receiver->socket.joining && intake->sender_batch > intake->host.joined)
        intake->host.joined = intake->sender_batch;
    size_t size = 0;
    intake_packet_rate(intake, &size);
    receiver->socket.skim = size >= SKIM_LEAST_SIZE;
}

/* The kernel stamps each packet on arrival, so a fast stream can be read on a timer, which is far
 * cheaper than a wake-up for every packet. The nap fills an eighth of the buffer. */
static void rest(const struct receiver *receiver)
{
    size_t size = 0;
    double rate = intake_packet_rate(&receiver->intake, &size);
    if (rate < 1000 || !receiver->socket.kernel_stamps) {
        sys_wait(receiver->socket.fd, IDLE_WAIT);
        return;
    }
    double held = (double)receiver->socket.buffer_granted / (double)(size + 512);
    double nap = held / rate / 8 * (double)SECOND;
    sys_sleep_until(sys_now() + (nap > (double)LONGEST_NAP ? LONGEST_NAP
                                                           : max_i64((int64_t)nap, SHORTEST_NAP)));
}

/* Returns false when it is time to go. */
static bool take_orders(struct intake *intake)
{
    struct args order;
    while (sys_order(&order)) {
        if (args_verb_is(&order, "quit"))
            return false;
        intake_order(intake, &order);
    }
    return true;
}

void receiver_main(const struct args *args)
{
    static struct receiver receiver;
    struct intake *intake = &receiver.intake;
    struct net_socket *sock = &receiver.socket;
    intake_init(intake, args, send_answer, sock);
    receiver.may_join = args_flag(args, "offload");
    /* The previous run may hold the port a moment longer. */
    receiver_listen(sock, args, args_int(args, "patience-ns", 0, 0, MAX_TIME));
    sock->whole = intake->check_payload;
    slice_shorten();

    for (bool going = true; going;) {
        going = take_orders(intake);
        bool empty = drain(&receiver);
        intake->host.drops = net_drops(sock);
        consider_joining(&receiver);
        intake_tick(intake);
        if (empty && going)
            rest(&receiver);
    }
    intake_finish(intake);

    emit_begin("end");
    emit_u64("foreign", intake->foreign);
    emit_u64("clock-steps", sock->clock.steps);
    emit_text("timestamps", sock->clock.hardware  ? "hardware"
                            : sock->kernel_stamps ? "kernel"
                                                  : "user");
    emit_text("offload", sock->joining ? "gro" : "none");
    sys_emit_state(args_flag(args, "clock"));
    emit_end();
    intake_free(intake);
}
