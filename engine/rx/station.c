#include "rx/station.h"

#include <stdlib.h>

#include "control/report_receiver.h"

/* Even when every packet is in, a duplicate may follow. */
#define LINGER (20 * MS)
#define LONGEST_DRAIN (2 * SECOND)
/* How long after its limit a step that was never ended is given up. */
#define GRACE (1500 * MS)
/* A step has about this many STATUS messages. They also keep our address in the tables of switches
 * and firewalls. */
#define STATUSES_PER_STEP 16
#define SHORTEST_STATUS_PERIOD (20 * MS)
#define LONGEST_STATUS_PERIOD (250 * MS)

void arrivals_note_interface(struct arrivals *arrivals, int interface)
{
    arrivals->last_interface = interface;
    for (unsigned i = 0; i < arrivals->interface_count; i++) {
        if (arrivals->interfaces[i] == interface)
            return;
    }
    if (interface && arrivals->interface_count < STATION_INTERFACES)
        arrivals->interfaces[arrivals->interface_count++] = interface;
}

void station_gather(struct station *station)
{
    struct arrivals *seen = &station->seen;
    for (unsigned flow = 0; flow < station->flow_count; flow++) {
        struct arrivals *latest = &station->latest[flow];
        if (latest->bytes_unanswered == 0)
            continue;
        seen->last_data = max_i64(seen->last_data, latest->last_data);
        seen->bytes_unanswered += latest->bytes_unanswered;
        seen->corrupted += latest->corrupted;
        seen->ecn_marked += latest->ecn_marked;
        seen->dscps |= latest->dscps;
        for (size_t i = 0; i < sizeof seen->ttls / sizeof *seen->ttls; i++)
            seen->ttls[i] |= latest->ttls[i];
        for (unsigned i = 0; i < latest->interface_count; i++)
            arrivals_note_interface(seen, latest->interfaces[i]);
        *latest = (struct arrivals){0};
    }
}

/* How long the step is planned to take. A START does not give the pauses between bursts. */
static int64_t span_of(const struct wire_message *start)
{
    const int64_t *value = start->value;
    bool fits = value[WIRE_COUNT] <= value[WIRE_SPAN] / value[WIRE_SPACING];
    return fits && !value[WIRE_BURST] ? value[WIRE_COUNT] * value[WIRE_SPACING] : value[WIRE_SPAN];
}

void station_admit(struct station *station, struct flow_options *options)
{
    for (unsigned i = 0; i < station->flow_count; i++)
        station->flows[i] = flow_create(station->first_flow + i, options);
    station->state = STATION_IDLE;
}

void station_free(struct station *station)
{
    for (unsigned i = 0; i < station->flow_count; i++)
        free(station->flows[i]);
    payload_free(&station->reference);
    for (unsigned i = 0; i < WIRE_TRACES; i++)
        hops_free(&station->traces[i]);
}

void station_begin(struct station *station, const struct wire_message *start, int64_t wait,
                   const struct host_sample *host)
{
    station->state = STATION_STREAMING;
    station->concluded = false;
    station->step = start->step;
    station->size = (size_t)start->value[WIRE_SIZE];
    station->spacing = start->value[WIRE_SPACING];
    station->count = (uint64_t)start->value[WIRE_COUNT];
    station->drain = clamp_i64(start->value[WIRE_DRAIN], LINGER, LONGEST_DRAIN);
    station->give_up_at = host->now + wait + start->value[WIRE_SPAN] + GRACE +
                          2 * min_i64(start->value[WIRE_TURNAROUND], LONGEST_ROUND_TRIP);
    station->status_period = clamp_i64(span_of(start) / STATUSES_PER_STEP, SHORTEST_STATUS_PERIOD,
                                       LONGEST_STATUS_PERIOD);
    station->next_status = host->now + station->status_period;
    station->class_mask = start->value[WIRE_CLASSES] ? WIRE_CLASS_MASK : 0;
    station->seen = (struct arrivals){.last_data = host->now,
                                      .bytes_unanswered = station->seen.bytes_unanswered};
    station->began = *host;
    uint64_t burst_size = min_u64((uint64_t)start->value[WIRE_BURST], station->count);
    for (unsigned i = 0; i < station->flow_count; i++)
        flow_begin(station->flows[i], station->spacing, burst_size);
    station->cpu_at_start = io->cpu_time();
    for (unsigned i = 0; i < host->workers.count; i++)
        station->workers_at_start[i] = host->workers.cpu_time(host->workers.context, i);
    report_station_started(station);
}

struct wire_message station_summary(const struct station *station, enum wire_type type,
                                    const struct host_sample *host)
{
    struct wire_message message = {.type = (uint8_t)type, .step = station->step};
    for (unsigned i = 0; i < station->flow_count; i++) {
        const struct flow *flow = station->flows[i];
        message.value[WIRE_RECEIVED] += (int64_t)flow->tally.received;
        message.value[WIRE_EXPECTED] += (int64_t)flow->tally.expected;
        message.value[WIRE_CLASSES] +=
            (int64_t)(flow->by_class[WIRE_EVEN] + flow->by_class[WIRE_LEADING]);
        message.value[WIRE_SPAN] =
            max_i64(message.value[WIRE_SPAN], flow->gaps.last - flow->gaps.first);
    }
    message.value[WIRE_CLASSES] = station->class_mask ? message.value[WIRE_CLASSES] + 1 : 0;
    message.value[WIRE_DROPS] = (int64_t)((host->drops - station->began.drops) * host->gro_packets);
    return message;
}

bool station_step_is_over(const struct station *station, const struct host_sample *host)
{
    if (station->state == STATION_STREAMING) {
        int64_t silent = host->now - max_i64(station->seen.last_data, station->last_message);
        return host->now > station->give_up_at || (station->give_up && silent > station->give_up);
    }
    if (station->state != STATION_DRAINING)
        return false;
    uint64_t received = (uint64_t)station_summary(station, WIRE_STATUS, host).value[WIRE_RECEIVED];
    int64_t quiet = host->now - max_i64(station->seen.last_data, station->ended_at);
    return quiet > (received >= station->sent ? LINGER : station->drain) ||
           host->now - station->ended_at > LONGEST_DRAIN;
}

void station_checkpoint(struct station *station, const struct host_sample *host)
{
    for (unsigned i = 0; i < station->flow_count; i++)
        flow_checkpoint(station->flows[i]);
    report_station_progress(station, host);
}

static void add_runs(struct wire_message *outcome, struct flow *flow, uint64_t sent)
{
    if (sent > flow->tally.expected)
        flow_count_run(flow, sent - flow->tally.expected);
    outcome->value[WIRE_RUNS] = (int64_t)flow->runs.count;
    outcome->value[WIRE_OUTAGES] = (int64_t)flow->runs.outages;
    outcome->value[WIRE_IN_OUTAGES] = (int64_t)flow->runs.in_outages;
}

void station_conclude(struct station *station, const struct host_sample *host)
{
    for (unsigned i = 0; i < station->flow_count; i++)
        flow_finish(station->flows[i]);
    report_station_step(station, host);
    station->outcome = station_summary(station, WIRE_OUTCOME, host);
    if (station->flow_count == 1)
        add_runs(&station->outcome, station->flows[0], station->sent);
    station->concluded = true;
    station->state = STATION_IDLE;
}
