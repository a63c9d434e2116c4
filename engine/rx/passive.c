#include "rx/passive.h"

#include "control/emit.h"
#include "io/sys.h"
#include "rx/passive_intake.h"
#include "rx/receiver.h"

#define IDLE_WAIT (20 * MS)
/* After the end, for packets that were overtaken: they are late, not lost. */
#define LINGER (250 * MS)
#define READS_PER_TURN 64
/* The rate is not known in advance, so a nap fills an eighth of the buffer at 40 Gbit/s. */
#define BYTES_PER_NAP_NS 40

struct listener {
    struct net_socket socket;
    struct passive_intake intake;
    int64_t began;
    int64_t now; /* never later than a packet that is still queued */
    int64_t cpu_at_start;
    uint64_t drops; /* until it closed */
};

/* Returns how many reads found something. */
static int read_socket(struct listener *listener)
{
    int reads = 0;
    for (; reads < READS_PER_TURN; reads++) {
        const struct net_datagram *datagrams;
        listener->now = sys_now();
        size_t count = net_receive(&listener->socket, &datagrams);
        if (count == 0)
            break;
        for (size_t i = 0; i < count; i++)
            passive_intake_datagram(&listener->intake, &datagrams[i]);
        listener->now = datagrams[count - 1].kernel_time;
    }
    return reads;
}

static void report(const struct listener *listener, const char *event)
{
    const struct passive_intake *intake = &listener->intake;
    emit_begin(event);
    emit_i64("now-ns", min_i64(listener->now, intake->closes_at));
    emit_i64("elapsed-ns", listener->now - listener->began);
    emit_i64("cpu-ns", sys_cpu_time() - listener->cpu_at_start);
    emit_u64("drops", listener->drops);
    passive_intake_emit(intake);
    emit_end();
}

static bool told_to_stop(void)
{
    struct args order;
    return sys_order(&order); /* The only orders are "stop" and "quit". */
}

static void listen_until_closed(struct listener *listener, int64_t patience, int64_t silence)
{
    struct passive_intake *intake = &listener->intake;
    int64_t next_report = listener->began + SECOND;
    while (listener->now - LINGER < intake->closes_at) {
        bool closed = listener->now >= intake->closes_at;
        int reads = read_socket(listener);
        if (!closed)
            listener->drops = net_drops(&listener->socket);
        bool over = intake->found ? listener->now - intake->last_arrival > silence
                                  : listener->now - listener->began > patience;
        if (told_to_stop() || over)
            intake->closes_at = min_i64(intake->closes_at, sys_now());
        if (listener->now >= next_report) {
            next_report = max_i64(next_report + SECOND, listener->now + SECOND / 2);
            passive_intake_checkpoint(intake);
            report(listener, "progress");
        }
        if (reads == READS_PER_TURN)
            continue;
        passive_intake_catch_up(intake);
        /* The kernel stamps arrivals, so reading on a timer loses nothing and saves wake-ups. */
        if (closed || (reads && listener->socket.kernel_stamps))
            sys_sleep_until(sys_now() +
                            min_i64(listener->socket.buffer_granted / BYTES_PER_NAP_NS, MS));
        else
            sys_wait(listener->socket.fd, IDLE_WAIT);
    }
}

void passive_main(const struct args *args)
{
    static struct listener listener;
    const struct net_socket *sock = &listener.socket;
    passive_intake_init(&listener.intake, args);
    receiver_listen(&listener.socket, args, 0);
    listener.now = listener.began = sys_now();
    listener.cpu_at_start = sys_cpu_time();

    listen_until_closed(&listener, args_int(args, "patience-ns", 0, 1, MAX_TIME),
                        args_int(args, "silence-ns", MAX_TIME, 1, MAX_TIME));
    passive_intake_finish(&listener.intake);
    report(&listener, "step");

    emit_begin("end");
    emit_u64("clock-steps", sock->clock.steps);
    emit_text("timestamps", sock->clock.hardware  ? "hardware"
                            : sock->kernel_stamps ? "kernel"
                                                  : "user");
    sys_emit_state(false);
    emit_end();
}
