#include "tx/sender.h"

#include <errno.h>

#include "control/fatal.h"
#include "control/orders.h"
#include "control/report.h"
#include "control/report_sender.h"
#include "control/settings.h"
#include "tx/mtu.h"
#include "tx/ping.h"
#include "tx/route.h"
#include "tx/team.h"
#include "tx/tracer.h"

#define ANSWER_PATIENCE (1500 * MS)
/* The first trace is left out if it and the greeting would take more of the slot than this. */
#define TRACE_BY (3 * SECOND)
/* How often, and for how long, the queue is asked to hold a greeting. */
#define LAUNCH_TRIALS 3
#define LAUNCH_TRIAL (40 * MS)
/* For a disk to write its file and read the first blocks. */
#define LONGEST_FILLING (8 * SECOND)

struct sender {
    struct link link;
    struct payload_format format;
    union net_address local;
    int tos;
    int buffer;
    bool may_batch;
    struct disk *disk;
    enum launch launch; /* as asked, unless the kernel has no launch times */
    int64_t hello_patience;
    bool wants_route; /* before the first stream */
    bool greeted;
    bool failed; /* the step before did */
    struct mtu mtu;
};

static void open_port(struct sender *sender, struct port *port)
{
    int error = io->connect(port, &sender->local, &sender->link.peer, sender->tos, sender->buffer);
    if (error)
        fatal("cannot open the sending socket", error);
    error = sender->launch ? io->enable_launch(port, sender->launch) : 0;
    /* Under fq the sender can still pace for itself, but etf would drop every packet. */
    if (error && sender->launch == LAUNCH_ETF)
        fatal("cannot give launch times to etf", error);
    if (error)
        sender->launch = LAUNCH_NONE;
}

static void open_ports(struct sender *sender, const struct args *args)
{
    struct link *link = &sender->link;
    args_address(args, "peer", "", (unsigned)args_int(args, "port", 0, 1, 65535), &link->peer);
    args_address(args, "local", link->peer.any.sa_family == AF_INET ? "0.0.0.0" : "::",
                 (unsigned)args_int(args, "local-port", 0, 0, 65535), &sender->local);
    sender->tos = (int)args_int(args, "tos", 0, 0, 255);
    sender->buffer = (int)args_int(args, "buffer", 4 << 20, 1, INT32_MAX);
    for (unsigned i = 0; i < link->flows; i++)
        open_port(sender, &link->ports[i]);
    report_sender_ready(link);
}

/* Other equipment is sent nothing but the stream, from the one port. */
static void choose_port(struct sender *sender, const struct args *order)
{
    struct link *link = &sender->link;
    int64_t last = link->flows == 1 && !link->blind ? LINK_PORTS - 1 : 0;
    unsigned number = (unsigned)args_int(order, "port", 0, 0, last);
    if (number != link->port && link->spares[number].local.any.sa_family == 0)
        open_port(sender, &link->spares[number]);
    link_use_port(link, number);
}

/* What a step that failed has learned may not hold for the next, at its own size and port. */
static void start_afresh(struct sender *sender)
{
    link_start_afresh(&sender->link);
    sender->greeted = sender->failed = false;
    sender->mtu = (struct mtu){0};
    /* The receiver has had its time to start. */
    sender->hello_patience = min_i64(sender->hello_patience, ANSWER_PATIENCE);
}

/* Makes sure that the receiver is there and that packets of this size reach it. */
static enum link_status greet_and_probe(struct sender *sender, size_t size)
{
    struct link *link = &sender->link;
    if (link->blind)
        return link->halt;
    if (!sender->greeted) {
        struct link_answer answer;
        enum link_status status = link_ask(link, (struct wire_message){.type = WIRE_HELLO},
                                           WIRE_READY, sender->hello_patience, &answer);
        if (status != LINK_OK)
            return status;
        sender->greeted = true;
    }
    if (sender->wants_route && link->port == 0) {
        sender->wants_route = false;
        if (io->now() - link->step_began + 2 * link->round_trip < TRACE_BY)
            route_trace(link, WIRE_FIRST_TRACE);
    }
    return link->halt != LINK_OK ? link->halt : mtu_probe(&sender->mtu, link, size);
}

/* Begins a step of any kind. */
static struct step_result begin_step(struct sender *sender, size_t size)
{
    struct step_result result = {.size = size, .mtu = &sender->mtu};
    result.status = greet_and_probe(sender, size);
    result.greeted = sender->greeted;
    return result;
}

static void end_step(struct sender *sender, const struct step_result *result)
{
    sender->failed = result->status != LINK_OK;
    report_sender_step(&sender->link, result);
}

/* It has no `rounds` yet. */
static struct tracer_plan read_probes(const struct sender *sender, const struct args *order,
                                      size_t size)
{
    struct tracer_plan plan = {.size = size, .drain = args_int(order, "drain-ns", 0, 0, MAX_TIME)};
    plan.hop_count = args_list(order, "hops", plan.hops, sender->link.blind ? 0 : MAX_HOP, MAX_HOP);
    plan.period = args_int(order, "hop-period-ns", plan.hop_count ? 0 : MAX_TIME,
                           SECOND / MOST_PROBES_A_SECOND, MAX_TIME);
    return plan;
}

static struct stream_plan read_plan(const struct sender *sender, const struct args *order)
{
    int64_t least = (int64_t)payload_least_size(&sender->format);
    return (struct stream_plan){
        .size = (size_t)args_int(order, "size", 0, least, MAX_DATAGRAM),
        .schedule.numerator = (uint64_t)args_int(order, "spacing-numerator", 0, 1, INT64_MAX),
        .schedule.denominator =
            (uint64_t)args_int(order, "spacing-denominator", 1, 1, INT32_MAX) * sender->link.flows,
        .schedule.burst_size = (uint64_t)args_int(order, "burst-size", 0, 0, INT32_MAX),
        .schedule.burst_gap = args_int(order, "burst-gap-ns", 0, 0, MAX_TIME),
        .count = (uint64_t)args_int(order, "count", 0, 1, INT64_MAX / MAX_FLOWS),
        .limit = args_int(order, "limit-ns", 0, 1, MAX_TIME),
        .interval = args_int(order, "interval-ns", 0, 0, MAX_TIME),
        .catch_up_ppm = args_int(order, "catch-up-ppm", 100000, 0, 1000000),
        .may_batch = sender->may_batch,
        .disk = sender->disk,
        .workers = (unsigned)args_int(order, "workers", 1, 1, sender->link.flows),
    };
}

/* Whether the interface's queue really holds a packet until its launch time. Any other queue takes
 * no notice of the time, and the stream would leave early and in bursts. */
static bool launch_is_heeded(struct link *link)
{
    bool held = !link->blind;
    link->ports[0].launch_after = LAUNCH_TRIAL;
    for (int i = 0; held && i < LAUNCH_TRIALS; i++) {
        struct link_answer answer;
        int64_t usual = link->round_trip;
        held = link_ask(link, (struct wire_message){.type = WIRE_HELLO}, WIRE_READY,
                        ANSWER_PATIENCE, &answer) == LINK_OK &&
               answer.round_trip > usual + LAUNCH_TRIAL / 2;
    }
    link->ports[0].launch_after = 0;
    return held;
}

/* Puts the stream's packets on the disk, and waits until the first have been read back. */
static enum link_status fill_disk(struct link *link, struct disk *disk, const struct payload *noise)
{
    if (disk->thread.run)
        fatal("a disk serves one stream only", 0);
    disk_start_playing(disk, noise->pool, noise->size, noise->slots);
    for (int64_t until = io->now() + LONGEST_FILLING; !disk->ready && link->halt == LINK_OK;) {
        if (io->now() > until)
            fatal("the scratch disk did not give the first blocks back in time", ETIMEDOUT);
        link_wait(link, io->now() + 10 * MS);
    }
    return link->halt;
}

/* Tells the receiver what is coming, and learns when to start. */
static enum link_status agree_start(struct link *link, const struct stream_plan *plan,
                                    int64_t drain, int64_t *start)
{
    struct link_answer answer = {0};
    if (!link->blind) {
        struct schedule even = {plan->schedule.numerator, plan->schedule.denominator, 0, 0};
        struct wire_message request = {
            .type = WIRE_START,
            .value[WIRE_SIZE] = (int64_t)plan->size,
            .value[WIRE_SPACING] = max_i64(schedule_due(&even, link->flows), 1),
            .value[WIRE_COUNT] = (int64_t)plan->count,
            .value[WIRE_BURST] = (int64_t)plan->schedule.burst_size,
            .value[WIRE_SPAN] = plan->limit,
            .value[WIRE_DRAIN] = drain,
            .value[WIRE_TURNAROUND] = link->round_trip,
            .value[WIRE_CLASSES] = 1,
        };
        enum link_status status = link_ask(link, request, WIRE_GO, ANSWER_PATIENCE, &answer);
        if (status != LINK_OK)
            return status;
    }
    int64_t wait = min_i64(answer.message.value[WIRE_SPAN], 2 * SECOND) - link->round_trip / 2;
    *start = max_i64(answer.arrived + wait, io->now() + MS);
    return LINK_OK;
}

static bool ask_outcome(struct link *link, uint64_t sent, struct wire_message *outcome)
{
    struct link_answer answer;
    struct wire_message request = {.type = WIRE_END, .value[WIRE_COUNT] = (int64_t)sent};
    if (link->blind || link_ask(link, request, WIRE_OUTCOME, ANSWER_PATIENCE, &answer) != LINK_OK)
        return false;
    *outcome = answer.message;
    return true;
}

static void run_stream(struct sender *sender, const struct args *order)
{
    struct link *link = &sender->link;
    struct stream_plan plan = read_plan(sender, order);
    struct tracer_plan probes = read_probes(sender, order, plan.size);
    probes.rounds = (uint64_t)(plan.limit / probes.period + 1);
    struct tracer tracer;
    tracer_init(&tracer, link, &probes);

    int64_t start = 0;
    struct wire_message outcome;
    struct step_result result = begin_step(sender, plan.size);
    plan.launched = result.status == LINK_OK && sender->launch && launch_is_heeded(link);
    static struct team team;
    team_init(&team, link, &plan, &sender->format);
    if (result.status == LINK_OK && plan.disk)
        result.status = fill_disk(link, plan.disk, &team.each[0].payload);
    if (result.status == LINK_OK)
        result.status = agree_start(link, &plan, probes.drain, &start);
    if (result.status == LINK_OK) {
        result.status = team_run(&team, &tracer, start);
        result.team = &team;
        result.outcome = ask_outcome(link, team.all.total, &outcome) ? &outcome : NULL;
        tracer_finish(&tracer);
        result.tracer = &tracer;
    }
    end_step(sender, &result);
    tracer_free(&tracer);
    team_free(&team);
}

static void run_trace(struct sender *sender, const struct args *order)
{
    size_t size = (size_t)args_int(order, "size", 0, WIRE_SHORTEST_MESSAGE, MAX_DATAGRAM);
    struct tracer_plan plan = read_probes(sender, order, size);
    plan.rounds = (uint64_t)args_int(order, "count", 0, 1, INT32_MAX);
    struct tracer tracer;
    tracer_init(&tracer, &sender->link, &plan);
    struct step_result result = {
        .size = size, .greeted = sender->greeted, .mtu = &sender->mtu, .tracer = &tracer};
    result.status = tracer_run(&tracer);
    end_step(sender, &result);
    tracer_free(&tracer);
}

static void run_ping(struct sender *sender, const struct args *order)
{
    static struct ping_figures figures;
    struct ping_plan plan = {
        .size = (size_t)args_int(order, "size", 0, WIRE_SHORTEST_MESSAGE, MAX_DATAGRAM),
        .count = (uint64_t)args_int(order, "count", 0, 1, INT64_MAX),
        .spacing = args_int(order, "spacing-ns", 0, 1, MAX_TIME),
        .limit = args_int(order, "limit-ns", 0, 1, MAX_TIME),
    };
    struct step_result result = begin_step(sender, plan.size);
    if (result.status == LINK_OK) {
        result.status = ping_run(&figures, &sender->link, &plan);
        result.ping = &figures;
    }
    end_step(sender, &result);
}

static void run_probe(struct sender *sender, const struct args *order)
{
    size_t size = (size_t)args_int(order, "size", 0, 1, MAX_DATAGRAM);
    struct step_result result = begin_step(sender, size);
    end_step(sender, &result);
}

static void run_route(struct sender *sender)
{
    struct link *link = &sender->link;
    link_use_port(link, 0);
    if (!link->blind)
        route_trace(link, WIRE_FINAL_TRACE);
}

static void take_orders(struct sender *sender)
{
    static const struct {
        const char *verb;
        void (*run)(struct sender *sender, const struct args *order);
    } STEPS[] = {
        {"stream", run_stream}, {"ping", run_ping}, {"probe", run_probe}, {"trace", run_trace}};
    struct link *link = &sender->link;
    while (!link->quit) {
        struct args order;
        if (!orders_next(&order)) {
            link_idle(link);
            continue;
        }
        link->quit = args_verb_is(&order, "quit");
        if (args_verb_is(&order, "route")) {
            run_route(sender);
            continue;
        }
        for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
            if (args_verb_is(&order, STEPS[i].verb)) {
                if (sender->failed && !link_is_stopped(link))
                    start_afresh(sender);
                choose_port(sender, &order);
                link_begin_step(link, (uint16_t)args_int(&order, "step", 0, 0, UINT16_MAX));
                STEPS[i].run(sender, &order);
                break;
            }
        }
    }
}

void sender_main(const struct args *args)
{
    static struct sender sender;
    struct link *link = &sender.link;
    args_hex(args, "token", link->token, sizeof link->token);
    link->flows = (unsigned)args_int(args, "flows", 1, 1, MAX_FLOWS);
    link->first_flow = (unsigned)args_int(args, "first-flow", 0, 0, MAX_FLOWS - link->flows);
    link->blind = args_flag(args, "blind");
    link->give_up = args_int(args, "give-up-ns", 0, 0, MAX_TIME);
    settings_payload(&sender.format, args);
    sender.wants_route = args_flag(args, "route");
    sender.may_batch = args_flag(args, "offload");
    sender.hello_patience = args_int(args, "patience-ns", 5 * SECOND, 1, MAX_TIME);
    sender.launch = settings_launch(args);
    sender.disk = disk_open(args, link->flows);
    open_ports(&sender, args);

    take_orders(&sender);

    link_use_port(link, link->answered_port);
    /* It is not answered, so it is sent more than once. A receiver whose answers never came may be
     * listening too, and would otherwise wait until its slot ran out. */
    for (int i = 0; i < 3 && (link->last_message || link->last_sign_of_life); i++)
        link_send(link, &(struct wire_message){.type = WIRE_BYE}, WIRE_MESSAGE_BYTES);
    if (sender.disk)
        report_disk(disk_close(sender.disk));
    report_sender_end(args_flag(args, "clock"));
}
