#include "control/report_receiver.h"

#include "control/emit.h"
#include "control/output.h"
#include "control/report.h"

void report_peer(const struct station *station, int interface)
{
    emit_begin("peer");
    emit_u64("station", station->first_flow);
    report_address("address", &station->route.peer);
    report_address("local", &station->route.local);
    emit_i64("interface", interface);
    emit_end();
}

void report_presence(const char *event, const struct station *station)
{
    emit_begin(event);
    emit_u64("station", station->first_flow);
    emit_u64("largest-probe", station->largest_probe);
    emit_end();
}

void report_still_alive(const struct station *station)
{
    if (!output_is_behind())
        report_presence("alive", station);
}

void report_station_started(const struct station *station)
{
    emit_begin("started");
    emit_u64("station", station->first_flow);
    emit_u64("step", station->step);
    emit_end();
}

static void emit_set(const char *key, const uint64_t *bits, unsigned count)
{
    emit_list(key);
    for (unsigned i = 0; i < count; i++) {
        if (bits[i / 64] >> i % 64 & 1)
            emit_u64(NULL, i);
    }
    emit_list_end();
}

static void emit_workers(const struct station *station, const struct workers *workers)
{
    if (workers->count == 0)
        return;
    emit_list("workers-cpu-ns");
    for (unsigned i = 0; i < workers->count; i++)
        emit_i64(NULL, workers->cpu_time(workers->context, i) - station->workers_at_start[i]);
    emit_list_end();
}

static void report_counts(const struct station *station, const char *event,
                          const struct host_sample *host)
{
    emit_begin(event);
    emit_u64("station", station->first_flow);
    emit_u64("step", station->step);
    emit_bool("ended", station->state == STATION_DRAINING);
    emit_i64("elapsed-ns", max_i64(host->now - station->began.now, 0));
    emit_i64("silent-ns", max_i64(host->now - station->seen.last_data, 0));
    emit_i64("cpu-ns", io->cpu_time() - station->cpu_at_start);
    emit_workers(station, &host->workers);
    emit_u64("drops-before", station->began.drops);
    emit_u64("drops-after", host->drops);
    emit_u64("joined", host->gro_packets);
    if (station->reference.pool)
        emit_u64("corrupted", station->seen.corrupted);
    emit_u64("ecn-marked", station->seen.ecn_marked);
    emit_set("dscp", &station->seen.dscps, 64);
    emit_set("ttl", station->seen.ttls, 256);
    emit_list("interfaces");
    for (unsigned i = 0; i < station->seen.interface_count; i++)
        emit_i64(NULL, station->seen.interfaces[i]);
    emit_list_end();
    emit_list("flows");
    for (unsigned i = 0; i < station->flow_count; i++) {
        emit_object(NULL);
        report_flow(station->flows[i]);
        if (station->class_mask)
            emit_counts("received-by-class", station->flows[i]->by_class, WIRE_CLASS_COUNT);
        emit_object_end();
    }
    emit_list_end();
    emit_end();
}

void report_station_progress(const struct station *station, const struct host_sample *host)
{
    if (!output_is_behind())
        report_counts(station, "progress", host);
}

void report_station_step(const struct station *station, const struct host_sample *host)
{
    report_counts(station, "step", host);
}

void report_station_route(const struct station *station, enum wire_trace which)
{
    emit_begin("route");
    emit_u64("station", station->first_flow);
    report_trace(&station->traces[which], which);
    emit_end();
}

void report_receiver_end(const struct port *port, uint64_t foreign, bool with_clock)
{
    emit_begin("end");
    emit_u64("foreign", foreign);
    report_timestamps(port);
    emit_text("offload", port->gro ? "gro" : "none");
    report_process(with_clock);
    emit_end();
}
