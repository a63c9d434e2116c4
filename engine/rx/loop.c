#include "rx/loop.h"

#include <errno.h>

#include "control/fatal.h"
#include "control/orders.h"

/* Reads in a row before timers and orders get their turn. */
#define READS_PER_TURN 64

void loop_open(struct port *port, const struct args *args, int64_t patience)
{
    union net_address local;
    args_address(args, "local", "", (unsigned)args_int(args, "port", 0, 0, 65535), &local);
    int buffer = (int)args_int(args, "buffer", 4 << 20, 1, INT32_MAX);
    int64_t deadline = io->now() + patience;
    int error;
    while ((error = io->listen(port, &local, buffer)) == EADDRINUSE && io->now() < deadline)
        io->sleep_until(io->now() + 20 * MS);
    if (error)
        fatal("cannot listen", error);
}

static void take_orders(const struct consumer *consumer, struct turn *turn)
{
    struct args order;
    while (consumer->order && !turn->quit && orders_next(&order)) {
        turn->quit = args_verb_is(&order, "quit");
        if (!turn->quit)
            consumer->order(consumer->context, &order);
    }
}

static void read_port(struct port *port, const struct consumer *consumer, struct turn *turn)
{
    turn->read_any = turn->drained = false;
    /* Reading on after the port has drained would chase a fast sender a packet or two at a time. */
    for (int reads = 0; reads < READS_PER_TURN && !turn->drained; reads++) {
        const struct net_datagram *datagrams;
        int64_t before = io->now();
        size_t count = io->receive(port, &datagrams);
        if (count) {
            consumer->take(consumer->context, datagrams, count);
            turn->now = datagrams[count - 1].kernel_time;
            turn->read_any = true;
        }
        turn->drained = port->drained;
        if (turn->drained)
            turn->now = max_i64(turn->now, before);
    }
}

void loop_run(struct port *port, const struct consumer *consumer)
{
    struct turn turn = {.now = io->now()};
    for (;;) {
        take_orders(consumer, &turn);
        read_port(port, consumer, &turn);
        int64_t nap = consumer->tick(consumer->context, &turn);
        if (nap == LOOP_END)
            return;
        if (!turn.drained)
            continue;
        /* Where the kernel stamps each packet on arrival, a fast stream can be read on a timer,
         * which is far cheaper than a wake-up for every packet. */
        if (nap != LOOP_WAIT && port->kernel_stamps)
            io->sleep_until(io->now() + nap);
        else if (turn.quit || !consumer->order)
            io->wait(port, -1, consumer->longest_wait);
        else
            orders_wait(port, consumer->longest_wait);
    }
}
