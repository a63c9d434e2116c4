/* Runs the real sender on the simulated clock and port, with the real receiver's protocol at the
 * far end. It plays the parent of both, and the command line has the options of both.
 *
 *     stream, ping, trace ...     the sender's orders, each given when the one before is done
 *     set [at= | after=] ...      changes the members of `struct sim`: at once, at a time, or after
 *                                 so many data packets. With stop=1 it also orders a stop
 *
 * An order with at= is not given before that time. Every event gains "end" (sender or receiver) and
 * "at". What leaves the port is reported too: {"event": "data", "row": [time, packets, class,
 * flow]} and {"event": "request", "row": [time, type, size, hop]}. Times count from the start. */
#include <inttypes.h>

#include "control/orders.h"
#include "control/output.h"
#include "io/sim.h"
#include "rx/intake.h"
#include "script.h"
#include "tx/sender.h"

#define MOST_LINES 256

struct script {
    unsigned count;
    struct args lines[MOST_LINES];
    char texts[MOST_LINES][512];
};

static struct script script;
static struct {
    int64_t at;
    int64_t after;
    const struct args *line; /* NULL once it is made */
} changes[MOST_LINES];
static unsigned change_count;
static const struct args *steps[MOST_LINES];
static unsigned step_count, next_step;

static struct intake intake;
static int64_t start;
static int64_t packets;
static bool at_far_end;
static bool sender_idle = true;
static bool stop;

static int64_t elapsed(void)
{
    return io->now() - start;
}

static void make_change(const struct args *line)
{
    stop |= args_flag(line, "stop");
    sim.call_cost = script_int(line, "call-cost", sim.call_cost);
    sim.packet_cost = script_int(line, "packet-cost", sim.packet_cost);
    sim.stall += script_int(line, "stall", 0);
    sim.call_stall += script_int(line, "call-stall", 0);
    sim.busy_loops = (unsigned)script_int(line, "busy-loops", sim.busy_loops);
    sim.host_limit = script_count(line, "host-limit", (int64_t)sim.host_limit);
    sim.send_errno = (int)script_int(line, "send-errno", sim.send_errno);
    sim.delay = script_int(line, "delay", sim.delay);
    sim.loss_ppm = (unsigned)script_int(line, "loss-ppm", sim.loss_ppm);
    sim.seed = (unsigned)script_int(line, "seed", sim.seed);
    sim.path_limit = script_count(line, "path-limit", (int64_t)sim.path_limit);
    sim.duplicates = script_int(line, "duplicates", sim.duplicates);
    sim.dead = script_int(line, "dead", sim.dead);
    sim.dead_errno = (int)script_int(line, "dead-errno", sim.dead_errno);
    sim.policer_rate = script_int(line, "policer-rate", sim.policer_rate);
    sim.policer_bucket = script_int(line, "policer-bucket", sim.policer_bucket);
    sim.routers = (unsigned)script_int(line, "routers", sim.routers);
    sim.silent = script_count(line, "silent", (int64_t)sim.silent);
    sim.bare = script_count(line, "bare", (int64_t)sim.bare);
}

static void make_due_changes(void)
{
    for (unsigned i = 0; i < change_count; i++) {
        if (changes[i].line && elapsed() >= changes[i].at && packets >= changes[i].after) {
            make_change(changes[i].line);
            changes[i].line = NULL;
        }
    }
}

static void on_send(const uint8_t *bytes, size_t size, unsigned count)
{
    struct wire_message message;
    if (wire_decode(&message, intake.token, bytes, size)) {
        printf("{\"event\":\"request\",\"row\":[%" PRId64 ",%u,%zu,%u]}\n", elapsed(), message.type,
               size, message.hop);
        return;
    }
    struct wire_stamp stamp = wire_get_stamp(bytes + intake.format.stamp_offset);
    printf("{\"event\":\"data\",\"row\":[%" PRId64 ",%u,%u,%u]}\n", elapsed(), count,
           (unsigned)(stamp.time & WIRE_CLASS_MASK), stamp.flow);
    packets += count;
    make_due_changes();
}

static void on_arrival(const struct net_datagram *datagram)
{
    at_far_end = true;
    intake.host.now = datagram->kernel_time;
    intake_datagram(&intake, datagram);
    if (intake.stations[0].state == STATION_PENDING)
        intake_order(&intake, &(struct args){1, {"admit"}});
    at_far_end = false;
}

static void on_tick(void)
{
    make_due_changes();
    at_far_end = true;
    intake.host.now = io->now();
    intake_tick(&intake);
    at_far_end = false;
}

static void answer(void *context, const struct net_route *route, const uint8_t *bytes,
                   size_t length, unsigned ttl)
{
    (void)context, (void)route;
    if (ttl == 0 || ttl > sim.routers) /* On the way back, every router is silent. */
        sim_answer(bytes, length);
}

static void take_event(const char *line, size_t length)
{
    static const char step[] = "{\"event\":\"step\"";
    sender_idle |= !at_far_end && length >= sizeof step && !memcmp(line, step, sizeof step - 1);
    printf("{\"end\":\"%s\",\"at\":%" PRId64 ",%.*s", at_far_end ? "receiver" : "sender", elapsed(),
           (int)length - 1, line + 1);
}

static bool give_order(struct args *order)
{
    if (stop) {
        stop = false;
        *order = (struct args){1, {"stop"}};
        return true;
    }
    bool more = next_step < step_count;
    if (!sender_idle || (more && elapsed() < script_int(steps[next_step], "at", 0)))
        return false;
    sender_idle = false;
    *order = more ? *steps[next_step++] : (struct args){1, {"quit"}};
    return true;
}

static void read_script(void)
{
    for (; fgets(script.texts[script.count], sizeof *script.texts, stdin); script.count++) {
        struct args *line = &script.lines[script.count];
        if (script.count == MOST_LINES - 1)
            fatal("the script is too long", 0);
        args_from_line(line, script.texts[script.count]);
        if (args_verb_is(line, "set")) {
            changes[change_count].at = script_int(line, "at", 0);
            changes[change_count].after = script_int(line, "after", 0);
            changes[change_count++].line = line;
        } else {
            steps[step_count++] = line;
        }
    }
}

int main(int argc, char **argv)
{
    struct args args;
    args_from_argv(&args, argc, argv);
    read_script();
    io = &io_sim;
    sim =
        (struct sim){.delay = US, .on_send = on_send, .on_arrival = on_arrival, .on_tick = on_tick};
    start = io->now();
    make_due_changes();
    output_divert(take_event);
    orders_divert(give_order);
    intake_init(&intake, &args, answer, NULL);

    sender_main(&args);

    at_far_end = true;
    intake_finish(&intake);
    intake_free(&intake);
    return 0;
}
