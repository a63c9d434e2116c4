#include "rx/intake.h"

#include "control/report.h"
#include "control/report_receiver.h"
#include "control/settings.h"
#include "io/address.h"

/* How long the first station waits for the rest, beyond the time that they may need for a disk. */
#define GATHER_TIME (3 * SECOND)
/* Time for every station to ask again and learn when to start. */
#define START_NOTICE (400 * MS)
#define STOP_EVERY (20 * MS)
#define MAX_COUNT (INT64_MAX / MAX_FLOWS)

void intake_init(struct intake *intake, const struct args *args, intake_send_fn *send,
                 void *context)
{
    memset(intake, 0, sizeof *intake);
    args_hex(args, "token", intake->token, sizeof intake->token);
    intake->tag = wire_tag(intake->token);
    settings_payload(&intake->format, args);
    intake->check_payload = args_flag(args, "check-payload");
    settings_flows(&intake->options, args);
    intake->gather_time = GATHER_TIME + args_int(args, "filling-ns", 0, 0, MAX_TIME);
    intake->send = send;
    intake->context = context;
    intake->host.gro_packets = 1;
    intake->own.flows = UINT64_MAX;

    intake->station_count = (unsigned)args_int(args, "stations", 1, 1, intake->options.flows);
    intake->flows_each = intake->options.flows / intake->station_count;
    for (unsigned i = 0; i < intake->station_count; i++) {
        struct station *station = &intake->stations[i];
        station->first_flow = i * intake->flows_each;
        station->flow_count = intake->flows_each;
        station->latest = &intake->latest[station->first_flow];
        station->give_up = args_int(args, "give-up-ns", 0, 0, MAX_TIME);
        for (unsigned flow = 0; flow < station->flow_count; flow++)
            intake->by_flow[station->first_flow + flow] = station;
    }
}

void intake_free(struct intake *intake)
{
    for (unsigned i = 0; i < intake->station_count; i++)
        station_free(&intake->stations[i]);
    flow_options_free(&intake->options);
}

static void tell(struct intake *intake, struct station *station, struct wire_message *message,
                 size_t length)
{
    if (station->seen.bytes_unanswered < length)
        return;
    station->seen.bytes_unanswered -= length;
    uint8_t bytes[WIRE_MESSAGE_BYTES];
    message->first_flow = (uint8_t)station->first_flow;
    wire_encode(bytes, intake->token, message);
    unsigned ttl = message->type == WIRE_READY ? message->hop : 0;
    if (ttl)
        hops_sent(station->trace, ttl, message->value[WIRE_CLOCK], io->now());
    intake->send(intake->context, &station->route, bytes, length, ttl);
}

static bool start_is_sane(const struct intake *intake, const struct wire_message *start)
{
    const int64_t *value = start->value;
    return value[WIRE_SIZE] >= (int64_t)payload_least_size(&intake->format) &&
           value[WIRE_SIZE] <= MAX_DATAGRAM && value[WIRE_SPACING] > 0 &&
           value[WIRE_SPACING] <= MAX_TIME && value[WIRE_COUNT] <= MAX_COUNT &&
           value[WIRE_SPAN] <= MAX_TIME;
}

/* Holds the stations back until all are ready, or until the rest have had their time. */
static bool gathered(struct intake *intake, struct station *station)
{
    int64_t now = intake->host.now;
    if (intake->common_start) {
        if (!station->waiting && now > intake->common_start)
            station->stop = WIRE_STOP_TOO_LATE;
        return !station->stop;
    }
    station->waiting = true;
    if (intake->gather_until == 0)
        intake->gather_until = now + intake->gather_time;
    for (unsigned i = 0; i < intake->station_count && now < intake->gather_until; i++) {
        if (!intake->stations[i].waiting && intake->stations[i].state != STATION_REFUSED)
            return false;
    }
    intake->common_start = now + (intake->station_count > 1 ? START_NOTICE : 0);
    return true;
}

static void take_start(struct intake *intake, struct station *station,
                       const struct wire_message *start, struct wire_message *answer)
{
    bool begun = station_in_step(station) || station->concluded;
    if (!start_is_sane(intake, start) || (begun && start->step < station->step))
        return;
    answer->type = WIRE_WAIT;
    if (!gathered(intake, station))
        return;
    station->waiting = true;
    answer->type = WIRE_GO;
    answer->value[WIRE_SPAN] = max_i64(intake->common_start - intake->host.now, 0);
    if (begun && start->step == station->step)
        return;

    if (station_in_step(station))
        station_conclude(station, &intake->host);
    station_begin(station, start, answer->value[WIRE_SPAN], &intake->host);
    intake->next_checkpoint = intake->host.now + answer->value[WIRE_SPAN] + SECOND + 50 * MS;
    if (intake->check_payload) {
        payload_free(&station->reference);
        payload_init(&station->reference, &intake->format, station->size, intake->tag);
    }
}

static void take_end(struct station *station, const struct wire_message *end, int64_t time,
                     struct wire_message *answer)
{
    if (end->step != station->step)
        return;
    if (station->state == STATION_STREAMING) {
        station->state = STATION_DRAINING;
        station->sent = (uint64_t)end->value[WIRE_COUNT];
        station->ended_at = time;
    }
    if (station->concluded)
        *answer = station->outcome;
    else if (station->state == STATION_DRAINING)
        answer->type = WIRE_WAIT;
}

/* A sender can have only a few probes sent to each router, and none while a stream is measured. */
static void take_reflect(struct intake *intake, struct station *station,
                         const struct wire_message *request, struct wire_message *answer)
{
    int64_t which = request->value[WIRE_WHICH_TRACE];
    if (which >= WIRE_TRACES || request->hop == 0 || request->hop > WIRE_TRACE_HOPS)
        return;
    for (unsigned i = 0; i < intake->station_count; i++) {
        if (station_in_step(&intake->stations[i]))
            return;
    }
    station->trace = &station->traces[which];
    if (station->trace->room == 0)
        hops_init(station->trace, WIRE_TRACE_PROBES);
    const struct hop *hop = &station->trace->at[request->hop];
    if (hop->answered == 0 && hop->sent < WIRE_TRACE_ROUNDS)
        *answer = (struct wire_message){.type = WIRE_READY, .hop = request->hop};
}

/* Leaves the answer's type 0 for no answer. */
static void converse(struct intake *intake, struct station *station,
                     const struct wire_message *request, size_t length, int64_t time,
                     struct wire_message *answer)
{
    bool admitted = station->state >= STATION_IDLE;
    if (request->type == WIRE_BYE) {
        report_presence("bye", station);
    } else if (request->type == WIRE_END && admitted) {
        take_end(station, request, time, answer);
    } else if (admitted && !station->stop) {
        if (request->type == WIRE_HELLO) {
            answer->type = WIRE_READY;
        } else if (request->type == WIRE_START) {
            take_start(intake, station, request, answer);
        } else if (request->type == WIRE_REFLECT) {
            take_reflect(intake, station, request, answer);
        } else if (request->type == WIRE_PROBE && request->value[WIRE_SIZE] == (int64_t)length) {
            station->largest_probe = max_u64(station->largest_probe, length);
            answer->type = WIRE_ECHO;
            answer->serial = ++station->echoes;
            answer->value[WIRE_ECHO_DROPS] = (int64_t)intake->host.drops;
        }
    }
    if (station->stop && request->type != WIRE_END && request->type != WIRE_BYE) {
        answer->type = WIRE_STOP;
        answer->stop = (uint8_t)station->stop;
    }
}

/* Returns whether it was a message of this run. */
static bool take_message(struct intake *intake, const struct net_datagram *datagram,
                         const uint8_t *bytes, size_t length, size_t captured)
{
    struct wire_message request;
    if (!wire_decode(&request, intake->token, bytes, captured) || request.type >= WIRE_READY ||
        request.first_flow >= MAX_FLOWS)
        return false;
    struct station *station = intake->by_flow[request.first_flow];
    if (!station || station->first_flow != request.first_flow ||
        station->flow_count != request.flows)
        return false;

    if (station->state == STATION_ABSENT) {
        if (request.type != WIRE_HELLO)
            return false;
        station->state = STATION_PENDING;
        station->route = datagram->route;
        report_peer(station, datagram->interface);
    } else if (!net_same_host(&station->route.peer, &datagram->route.peer)) {
        return false; /* The parent's decision was about the other address. */
    }
    station->route = datagram->route;
    station->last_message = datagram->kernel_time;
    station_gather(station);
    station->seen.bytes_unanswered += length;

    struct wire_message answer = {.step = request.step};
    converse(intake, station, &request, length, datagram->kernel_time, &answer);
    if (answer.type) {
        answer.value[WIRE_CLOCK] = request.value[WIRE_CLOCK];
        answer.value[WIRE_TURNAROUND] = max_i64(io->now() - datagram->kernel_time, 0);
        /* Every echo is of one size, so that only the forward direction sets the latency slope. */
        tell(intake, station, &answer,
             answer.type == WIRE_ECHO ? WIRE_SHORTEST_MESSAGE
                                      : min_u64(length, WIRE_MESSAGE_BYTES));
    }
    return true;
}

enum packet {
    PACKET_TAKEN,
    PACKET_OTHER,    /* it is no data packet of this run */
    PACKET_ANOTHERS, /* it is of another worker's flow */
};

static enum packet take_data(struct intake *intake, struct intake_share *share,
                             const struct net_datagram *datagram, const uint8_t *bytes,
                             size_t length, size_t captured)
{
    if (captured < payload_least_size(&intake->format))
        return PACKET_OTHER;
    struct wire_stamp stamp = wire_get_stamp(bytes + intake->format.stamp_offset);
    uint64_t sequence = wire_get64(bytes);
    if (stamp.tag != intake->tag || sequence > MAX_COUNT || stamp.flow >= MAX_FLOWS)
        return PACKET_OTHER;
    struct station *station = intake->by_flow[stamp.flow];
    if (UNLIKELY(!station))
        return PACKET_OTHER;
    if (UNLIKELY(!(share->flows >> stamp.flow & 1)))
        return PACKET_ANOTHERS;
    /* Its step has already counted a straggler as lost. */
    if (UNLIKELY(!station_in_step(station) || stamp.step != station->step))
        return station->state >= STATION_IDLE ? PACKET_TAKEN : PACKET_OTHER;
    if (UNLIKELY(length != station->size || sequence >= station->count || stamp.time > MAX_TIME))
        return PACKET_OTHER;

    struct arrivals *latest = &intake->latest[stamp.flow];
    latest->last_data = datagram->kernel_time;
    latest->bytes_unanswered += length;
    if (UNLIKELY(datagram->interface != latest->last_interface))
        arrivals_note_interface(latest, datagram->interface);
    if (UNLIKELY(stamp.batch > share->sender_batch))
        share->sender_batch = stamp.batch;
    if (UNLIKELY(intake->check_payload) &&
        (captured < length || !payload_intact(&station->reference, sequence, bytes))) {
        latest->corrupted++;
        return PACKET_TAKEN;
    }
    arrivals_note_header(latest, datagram->tos, datagram->ttl);
    struct flow *flow = station->flows[stamp.flow - station->first_flow];
    if (!flow_add(flow, sequence, (int64_t)(stamp.time & ~station->class_mask), datagram->time))
        return PACKET_TAKEN;
    flow->by_class[min_u64(stamp.time & station->class_mask, WIRE_BUNCHED)]++;
    if (UNLIKELY(intake->disk))
        disk_record(&intake->disk->rings[stamp.flow], bytes, captured);
    return PACKET_TAKEN;
}

/* Only with the intake's own share does it take messages too. */
bool intake_count(struct intake *intake, struct intake_share *share,
                  const struct net_datagram *datagram, struct intake_place *place)
{
    size_t at = place->at;
    unsigned ours = place->ours;
    do {
        const uint8_t *bytes = datagram->bytes + at;
        size_t length = min_u64(datagram->segment, datagram->length - at);
        size_t captured = min_u64(length, datagram->captured - at);
        enum packet packet = take_data(intake, share, datagram, bytes, length, captured);
        if (UNLIKELY(packet != PACKET_TAKEN)) {
            struct wire_message message;
            if (share != &intake->own && (packet == PACKET_ANOTHERS ||
                                          wire_decode(&message, intake->token, bytes, captured))) {
                *place = (struct intake_place){at, ours};
                return false;
            }
            if (take_message(intake, datagram, bytes, length, captured))
                packet = PACKET_TAKEN;
        }
        ours += packet == PACKET_TAKEN;
        share->foreign += packet != PACKET_TAKEN;
        at += length;
    } while (at < datagram->captured);
    if (ours > share->gro_packets)
        share->gro_packets = ours;
    return true;
}

void intake_absorb(struct intake *intake, struct intake_share *share)
{
    if (share->gro_packets > intake->host.gro_packets)
        intake->host.gro_packets = share->gro_packets;
    intake->foreign += share->foreign;
    share->foreign = 0;
}

void intake_take_rest(struct intake *intake, const struct net_datagram *datagram,
                      struct intake_place place)
{
    intake_count(intake, &intake->own, datagram, &place);
    intake_absorb(intake, &intake->own);
}

void intake_datagram(struct intake *intake, const struct net_datagram *datagram)
{
    intake_take_rest(intake, datagram, (struct intake_place){0});
}

void intake_error(struct intake *intake, const struct net_error *error)
{
    struct wire_message probe;
    for (unsigned i = 0; i < intake->station_count; i++) {
        const struct station *station = &intake->stations[i];
        if (!station->trace || !net_same_host(&station->route.peer, &error->to) ||
            address_port(&station->route.peer) != address_port(&error->to))
            continue;
        if (error->quoted < WIRE_SHORTEST_MESSAGE)
            hops_bare_answer(station->trace, &error->report);
        else if (wire_decode(&probe, intake->token, error->quote, error->quoted))
            hops_answer(station->trace, probe.value[WIRE_CLOCK], &error->report);
    }
}

static void send_status(struct intake *intake, struct station *station)
{
    struct wire_message status = station_summary(station, WIRE_STATUS, &intake->host);
    if (station->stop) {
        status.type = WIRE_STOP;
        status.stop = (uint8_t)station->stop;
    }
    tell(intake, station, &status, WIRE_MESSAGE_BYTES);
}

static bool is_due(int64_t *next, int64_t now, int64_t period)
{
    if (now < *next)
        return false;
    *next = now - *next < period ? *next + period : now + period;
    return true;
}

void intake_tick(struct intake *intake)
{
    int64_t now = intake->host.now;
    bool checkpoint = is_due(&intake->next_checkpoint, now, SECOND);
    bool alive = is_due(&intake->next_alive, now, SECOND);
    for (unsigned i = 0; i < intake->station_count; i++) {
        struct station *station = &intake->stations[i];
        station_gather(station);
        if (station_step_is_over(station, &intake->host))
            station_conclude(station, &intake->host);
        if (station->state == STATION_STREAMING &&
            is_due(&station->next_status, now, intake->stop ? STOP_EVERY : station->status_period))
            send_status(intake, station);
        if (checkpoint && station_in_step(station))
            station_checkpoint(station, &intake->host);
        if (alive && station->state == STATION_IDLE && now - station->last_message < SECOND)
            report_still_alive(station);
    }
}

void intake_order(struct intake *intake, const struct args *order)
{
    unsigned why = (unsigned)args_int(order, "why", UINT8_MAX, 1, UINT8_MAX);
    if (args_verb_is(order, "stop")) {
        intake->stop = why;
        for (unsigned i = 0; i < intake->station_count; i++) {
            intake->stations[i].stop = why;
            intake->stations[i].next_status = 0;
        }
        return;
    }
    struct station *station = intake->by_flow[args_int(order, "station", 0, 0, MAX_FLOWS - 1)];
    if (!station || station->state != STATION_PENDING)
        return;
    if (args_verb_is(order, "admit")) {
        station_admit(station, &intake->options);
    } else {
        station->state = STATION_REFUSED;
        station->stop = why;
    }
}

static void finish_traces(struct station *station)
{
    union net_address routers[MAX_HOP + 1] = {0};
    for (enum wire_trace which = 0; which < WIRE_TRACES; which++) {
        if (station->traces[which].count) {
            hops_finish(&station->traces[which], routers);
            report_station_route(station, which);
        }
    }
}

void intake_finish(struct intake *intake)
{
    for (unsigned i = 0; i < intake->station_count; i++) {
        struct station *station = &intake->stations[i];
        station_gather(station);
        if (station_in_step(station))
            station_conclude(station, &intake->host);
        if (station->state != STATION_ABSENT)
            report_presence("alive", station);
        finish_traces(station);
    }
    report_details(&intake->options);
}

double intake_packet_rate(const struct intake *intake, uint64_t flows, size_t *size)
{
    double rate = 0;
    for (unsigned i = 0; i < intake->station_count; i++) {
        const struct station *station = &intake->stations[i];
        uint64_t own = flows >> station->first_flow & ((UINT64_C(1) << station->flow_count) - 1);
        if (station->state == STATION_STREAMING && own) {
            rate += __builtin_popcountll(own) * (double)SECOND / (double)station->spacing;
            *size = station->size;
        }
    }
    return rate;
}
