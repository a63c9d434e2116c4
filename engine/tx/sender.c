#include "tx/sender.h"

#include "control/emit.h"
#include "io/sys.h"
#include "tx/mtu.h"
#include "tx/ping.h"
#include "tx/stream.h"

#define ANSWER_PATIENCE (1500 * MS)

struct sender {
    struct link link;
    struct payload_format format;
    bool may_batch;
    int64_t hello_patience;
    bool greeted;
    struct mtu mtu;
};

static void open_sockets(struct link *link, const struct args *args)
{
    union net_address local, peer;
    net_parse(&peer, args_text(args, "peer", ""), (unsigned)args_int(args, "port", 0, 1, 65535));
    net_parse(&local, args_text(args, "local", peer.any.sa_family == AF_INET ? "0.0.0.0" : "::"),
              (unsigned)args_int(args, "local-port", 0, 0, 65535));
    int tos = (int)args_int(args, "tos", 0, 0, 255);
    int buffer = (int)args_int(args, "buffer", 4 << 20, 1, INT32_MAX);
    for (unsigned i = 0; i < link->flows; i++) {
        int error = net_open_sender(&link->sockets[i], &local, &peer, tos, buffer);
        if (error)
            emit_fatal("cannot open the sending socket", error);
    }
    char text[NET_ADDRESS_TEXT];
    net_local_address(&link->sockets[0], &local);
    net_format(text, &local);
    emit_begin("ready");
    emit_text("address", text);
    emit_i64("buffer-granted", link->sockets[0].buffer_granted);
    emit_end();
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
    return link->halt != LINK_OK ? link->halt : mtu_probe(&sender->mtu, link, size);
}

static void begin_report(const struct sender *sender, enum link_status status, size_t size)
{
    const struct link *link = &sender->link;
    emit_begin("step");
    emit_u64("step", link->step);
    emit_text("status", link_status_name(status));
    emit_bool("answered", sender->greeted);
    emit_bool("size-passed", size <= sender->mtu.passes);
    if (sender->mtu.exact && size > sender->mtu.passes)
        emit_u64("largest-size", sender->mtu.passes);
    if (link->round_trip)
        emit_i64("round-trip-ns", link->round_trip);
    if (link->peer_stop)
        emit_u64("peer-stop", link->peer_stop);
    if (link->last_errno)
        emit_text("network-error", strerror(link->last_errno));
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
    };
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
    *start = max_i64(answer.arrived + wait, sys_now() + MS);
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
    struct stream stream;
    stream_init(&stream, link, &plan, &sender->format);

    int64_t start = 0;
    enum link_status status = greet_and_probe(sender, plan.size);
    if (status == LINK_OK)
        status = agree_start(link, &plan, args_int(order, "drain-ns", 0, 0, MAX_TIME), &start);
    bool streamed = status == LINK_OK;
    if (streamed)
        status = stream_run(&stream, start);
    struct wire_message outcome;
    bool concluded = streamed && ask_outcome(link, stream.total, &outcome);

    begin_report(sender, status, plan.size);
    if (streamed) {
        stream_emit(&stream);
        emit_list("statuses");
        for (unsigned i = 0; i < link->statuses.count; i++) {
            const struct status *kept = &link->statuses.kept[i];
            emit_counts(NULL, (uint64_t[]){(uint64_t)kept->expected, (uint64_t)kept->received}, 2);
        }
        emit_list_end();
    }
    if (concluded) {
        emit_object("outcome");
        emit_i64("received", outcome.value[WIRE_RECEIVED]);
        emit_i64("drops", outcome.value[WIRE_DROPS]);
        emit_i64("span-ns", outcome.value[WIRE_SPAN]);
        if (outcome.value[WIRE_CLASSES])
            emit_i64("unbunched-received", outcome.value[WIRE_CLASSES] - 1);
        emit_object_end();
    }
    emit_end();
    stream_free(&stream);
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
    enum link_status status = greet_and_probe(sender, plan.size);
    bool pinged = status == LINK_OK;
    if (pinged)
        status = ping_run(&figures, &sender->link, &plan);
    begin_report(sender, status, plan.size);
    if (pinged)
        ping_emit(&figures);
    emit_end();
}

static void run_probe(struct sender *sender, const struct args *order)
{
    size_t size = (size_t)args_int(order, "size", 0, 1, MAX_DATAGRAM);
    begin_report(sender, greet_and_probe(sender, size), size);
    emit_end();
}

static void take_orders(struct sender *sender)
{
    static const struct {
        const char *verb;
        void (*run)(struct sender *sender, const struct args *order);
    } STEPS[] = {{"stream", run_stream}, {"ping", run_ping}, {"probe", run_probe}};
    struct link *link = &sender->link;
    while (!link->quit) {
        struct args order;
        if (!sys_order(&order)) {
            link_idle(link);
            continue;
        }
        link->quit = args_verb_is(&order, "quit");
        for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++) {
            if (args_verb_is(&order, STEPS[i].verb)) {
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
    payload_format_from_args(&sender.format, args);
    sender.may_batch = args_flag(args, "offload");
    sender.hello_patience = args_int(args, "patience-ns", 5 * SECOND, 1, MAX_TIME);
    open_sockets(link, args);

    take_orders(&sender);

    /* It is not answered, so it is sent more than once. */
    for (int i = 0; i < 3 && link->last_message; i++)
        link_send(link, &(struct wire_message){.type = WIRE_BYE}, WIRE_MESSAGE_BYTES);
    emit_begin("end");
    sys_emit_state(args_flag(args, "clock"));
    emit_end();
}
