/* The receiver, under any series of datagrams, ticks and orders. It must not crash, answer a host
 * that has not shown the token, send more than it got, or let its counts disagree. */
#include "rx/intake.h"

#include <math.h>
#include <stdio.h>

#include "control/output.h"
#include "input.h"

#define HOSTS 3
#define FLOWS 2
#define USUAL_SIZE 64
#define MOST_MERGED 4

static struct run {
    struct input input;
    struct intake intake;
    uint64_t next_number[FLOWS];
    bool has_shown_token[HOSTS];
    bool flooded; /* it is slow, so each input may do it once */
    uint64_t bytes_in;
    uint64_t bytes_out;
} run;

void __wrap_emit_double(const char *key, double value)
{
    (void)key;
    assert(isfinite(value));
}

static void check_answer(void *context, const struct net_route *route, const uint8_t *bytes,
                         size_t length, unsigned ttl)
{
    struct wire_message message;
    (void)context;
    assert(ttl <= WIRE_TRACE_HOPS);
    assert(wire_decode(&message, TOKEN, bytes, length) && message.type >= WIRE_READY);
    assert(run.has_shown_token[route->peer.v4.sin_addr.s_addr]);
    run.bytes_out += length;
    assert(run.bytes_out <= run.bytes_in);
}

static uint64_t total_of(const struct hist *hist)
{
    uint64_t total = 0;
    for (size_t i = 0; i < HIST_BINS; i++)
        total += hist->bins[i].count;
    return total;
}

static void check_counts(const struct flow *flow)
{
    const struct tally *tally = &flow->tally;
    uint64_t least_lost = 0, most_lost = 0;
    for (size_t i = 0; i < HIST_BINS; i++) {
        const struct hist_bin *bin = &tally->runs.bins[i];
        least_lost += bin->count ? bin->largest + bin->count - 1 : 0;
        most_lost += bin->largest * bin->count;
    }
    assert(least_lost <= tally->expected - tally->received);
    assert(most_lost >= tally->expected - tally->received);
    assert(total_of(&tally->extents) == tally->reordered);
    assert(total_of(&flow->delay.variation) == tally->received);
    assert(flow->gaps.arrivals == tally->received);
}

static void deliver(unsigned host, const uint8_t *bytes, size_t length, size_t segment, bool whole)
{
    size_t captured = whole ? length : min_u64(length, NET_HEAD_BYTES);
    uint8_t *copy = exact_copy(bytes, captured);
    struct net_datagram datagram = {
        .bytes = copy,
        .length = length,
        .captured = captured,
        .segment = segment,
        .kernel_time = run.intake.host.now,
        .time = run.intake.host.now,
        .tos = captured ? copy[0] : -1,
        .ttl = captured ? copy[captured - 1] : -1,
        .route.peer.v4 = {.sin_family = AF_INET, .sin_addr.s_addr = host},
    };
    if (!run.has_shown_token[host])
        run.has_shown_token[host] = memmem(bytes, captured, TOKEN, sizeof TOKEN) != NULL;
    run.bytes_in += length;
    intake_datagram(&run.intake, &datagram);
    free(copy);
}

static struct station *any_station(void)
{
    return &run.intake.stations[input_below(&run.input, run.intake.station_count)];
}

static struct wire_message usual_message(const struct station *station, unsigned type)
{
    return (struct wire_message){
        .type = (uint8_t)type,
        .first_flow = (uint8_t)station->first_flow,
        .flows = (uint8_t)station->flow_count,
        .step = station->step,
        .value[WIRE_SIZE] = type == WIRE_PROBE ? WIRE_MESSAGE_BYTES : USUAL_SIZE,
        .value[WIRE_SPACING] = 10 * US,
        .value[WIRE_COUNT] = INT64_C(1) << 57,
        .value[WIRE_SPAN] = 100 * SECOND,
    };
}

static size_t put_message(uint8_t *out)
{
    const struct station *station = any_station();
    struct wire_message message = usual_message(station, input_below(&run.input, WIRE_REFLECT + 2));
    if (message.type == WIRE_REFLECT) {
        message.hop = (uint8_t)input_below(&run.input, WIRE_TRACE_HOPS + 2);
        message.value[WIRE_WHICH_TRACE] = input_below(&run.input, WIRE_TRACES + 1);
    }
    message.step = (uint16_t)(message.step + input_below(&run.input, 2));
    input_change_values(&run.input, &message);
    wire_encode(out, TOKEN, &message);
    return WIRE_MESSAGE_BYTES;
}

static size_t put_data(uint8_t *out, unsigned flow, uint64_t number, uint64_t time)
{
    const struct station *station = run.intake.by_flow[flow];
    struct wire_stamp stamp = {run.intake.tag, station->step, (uint8_t)flow, 1, time};
    wire_put64(out, number);
    wire_put_stamp(out + run.intake.format.stamp_offset, stamp);
    run.next_number[flow] = number + 1;
    return max_u64(station->size, USUAL_SIZE / 2);
}

/* A packet near the flow's latest, or anywhere. */
static size_t put_any_data(uint8_t *out)
{
    unsigned flow = input_below(&run.input, FLOWS);
    unsigned move = input_below(&run.input, 3);
    uint64_t distance = input_number(&run.input);
    uint64_t number = move ? run.next_number[flow] + (move == 1 ? distance : -distance) : distance;
    return put_data(out, flow, number, input_number(&run.input));
}

static size_t put_anything(uint8_t *out)
{
    unsigned kind = input_below(&run.input, 4);
    return kind == 0   ? input_raw(&run.input, out)
           : kind == 1 ? put_message(out)
                       : put_any_data(out);
}

static void send_datagram(void)
{
    static uint8_t bytes[(MOST_MERGED + 1) * MAX_DATAGRAM];
    unsigned how = input_byte(&run.input);
    size_t segment = put_anything(bytes);
    size_t length = segment;
    for (unsigned more = how & 1 ? input_below(&run.input, MOST_MERGED) : 0; more; more--)
        length += put_anything(bytes + length);
    size_t written = length + WIRE_MESSAGE_BYTES;
    if (how & 2) {
        unsigned place = input_below(&run.input, WIRE_MESSAGE_BYTES);
        bytes[place] = input_byte(&run.input);
    }
    if ((how & 12) == 12)
        length = input_byte(&run.input);
    if (!(how & 1) || segment == 0)
        segment = length;
    deliver(how / 32 % 4 % HOSTS, bytes, length, segment, how & 16);
    memset(bytes, 0, written);
}

/* Enough packets to use up the jump records and fill the delay queue. */
static void send_many(void)
{
    static uint8_t bytes[NET_HEAD_BYTES];
    unsigned flow = input_below(&run.input, FLOWS);
    uint64_t skip = input_below(&run.input, 3);
    uint64_t time = input_number(&run.input);
    uint64_t spacing = input_number(&run.input);
    int64_t gap = (int64_t)(input_number(&run.input) % SECOND);
    unsigned count = input_byte(&run.input);
    if (count == UINT8_MAX && !run.flooded) {
        count = TALLY_JUMPS + 1;
        run.flooded = true;
    }
    for (; count; count--) {
        size_t size = put_data(bytes, flow, run.next_number[flow] + skip, time += spacing);
        run.intake.host.now += gap;
        deliver(0, bytes, size, size, false);
    }
}

static void give_order(const char *verb, const struct station *station)
{
    char text[64];
    struct args order;
    snprintf(text, sizeof text, "%s station=%u why=3", verb, station->first_flow);
    args_from_line(&order, text);
    intake_order(&run.intake, &order);
}

static void open_step(const struct station *station)
{
    uint8_t bytes[WIRE_MESSAGE_BYTES];
    struct wire_message hello = usual_message(station, WIRE_HELLO);
    struct wire_message start = usual_message(station, WIRE_START);
    wire_encode(bytes, TOKEN, &hello);
    deliver(0, bytes, sizeof bytes, sizeof bytes, false);
    give_order("admit", station);
    input_change_values(&run.input, &start);
    wire_encode(bytes, TOKEN, &start);
    deliver(0, bytes, sizeof bytes, sizeof bytes, false);
}

static void make_move(void)
{
    static const char *const verbs[] = {"admit", "admit", "refuse", "stop"};
    unsigned move = input_below(&run.input, 16);
    if (move == 0) {
        open_step(any_station());
    } else if (move == 1) {
        const struct station *station = any_station();
        give_order(verbs[input_below(&run.input, 4)], station);
    } else if (move == 2) {
        send_many();
    } else if (move < 6) {
        run.intake.host.now += (int64_t)(input_number(&run.input) % (1000 * SECOND));
        run.intake.host.drops += move == 5;
        intake_tick(&run.intake);
    } else {
        send_datagram();
    }
}

static void set_up(unsigned choice)
{
    char text[256];
    struct args args;
    snprintf(text, sizeof text,
             "receive token=" TOKEN_IN_HEX " flows=%d stations=%d payload=%s check-payload=%d"
             " interval-ns=%d times=5 lost=5",
             FLOWS, choice & 1 ? 2 : 1, choice & 2 ? "vdif" : "plain", (choice & 12) == 12,
             choice & 16 ? 1000000 : 0);
    args_from_line(&args, text);
    intake_init(&run.intake, &args, check_answer, NULL);
    run.intake.options.flows = MAX_FLOWS; /* for the shortest delay queues */
    run.intake.host.now = SECOND;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    output_divert(ignore_line);
    run = (struct run){.input = {bytes, size}};
    set_up(input_byte(&run.input));
    while (run.input.left)
        make_move();
    intake_finish(&run.intake);
    for (unsigned i = 0; i < run.intake.station_count; i++) {
        const struct station *station = &run.intake.stations[i];
        for (unsigned flow = 0; station->concluded && flow < station->flow_count; flow++)
            check_counts(station->flows[flow]);
    }
    intake_free(&run.intake);
    return 0;
}
