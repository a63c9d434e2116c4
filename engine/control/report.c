#include "control/report.h"

#include "control/emit.h"
#include "control/output.h"
#include "control/process.h"
#include "io/address.h"

#define ROWS_PER_EVENT 1000

void report_address(const char *key, const union net_address *address)
{
    char text[ADDRESS_TEXT];
    address_format(text, address);
    emit_text(key, text);
}

void report_hist(const char *key, const struct hist *hist)
{
    emit_list(key);
    for (size_t i = 0; i < HIST_BINS; i++) {
        if (hist->bins[i].count == 0)
            continue;
        emit_list(NULL);
        emit_u64(NULL, hist->bins[i].largest);
        emit_u64(NULL, hist->bins[i].count);
        emit_list_end();
    }
    emit_list_end();
}

void report_tally(const struct tally *tally)
{
    emit_u64("expected", tally->expected);
    emit_u64("received", tally->received);
    emit_u64("duplicated", tally->duplicated);
    emit_u64("reordered", tally->reordered);
    emit_u64("too-late", tally->too_late);
    emit_u64("head", tally->head);
    emit_u64("window", tally->window);
    emit_i64("max-lateness-ns", tally->max_lateness);
    report_hist("extents", &tally->extents);
    report_hist("runs", &tally->runs);
}

static void report_gaps(const struct gaps *gaps)
{
    if (gaps->arrivals < 2)
        return;
    double count = (double)(gaps->arrivals - 1);
    double bias = (double)(gaps->last - gaps->first) / count - (double)gaps->nominal;
    double variance = gaps->squares / count - bias * bias; /* rounding may take it below 0 */

    emit_object("gaps");
    emit_u64("count", gaps->arrivals - 1);
    emit_i64("span-ns", gaps->last - gaps->first);
    emit_double("variance", variance > 0 ? variance : 0);
    emit_i64("min-ns", gaps->shortest);
    emit_i64("max-ns", gaps->longest);
    emit_i64("origin-ns", gaps->origin);
    emit_i64("width-ns", gaps->width);
    emit_i64("top-ns", gaps->origin + gaps->width * GAPS_BINS);
    emit_u64("under", gaps->under);
    emit_u64("over", gaps->over);
    emit_list("bins");
    for (unsigned i = 0; i < GAPS_BINS; i++) {
        uint64_t held = gaps->bins[i] + (i == gaps->pending);
        if (held == 0)
            continue;
        emit_list(NULL);
        emit_u64(NULL, i);
        emit_u64(NULL, held);
        emit_list_end();
    }
    emit_list_end();
    emit_object_end();
}

static void report_bursts(const struct bursts *bursts)
{
    if (bursts->size == 0)
        return;
    emit_object("bursts");
    emit_u64("overflowed", bursts->overflowed);
    emit_u64("gaps", bursts->gaps);
    emit_i64("span-ns", bursts->span);
    report_hist("queued", &bursts->queued);
    emit_object_end();
}

static void report_delay(const struct delay *delay)
{
    if (delay->windows == 0)
        return;
    struct delay_trend trend = delay_trend(delay);
    emit_object("delay");
    emit_i64("first-min-ns", delay->first_least.delay);
    if (trend.known) {
        emit_double("drift-ppm", trend.drift * 1e6);
        emit_bool("growing", trend.growing);
    }
    report_hist("variation", &delay->variation);
    emit_object_end();
}

void report_flow(const struct flow *flow)
{
    emit_u64("flow", flow->number);
    report_tally(&flow->tally);
    if (flow->gaps.arrivals >= 2)
        emit_double("jitter-ns", flow->jitter);
    report_gaps(&flow->gaps);
    report_delay(&flow->delay);
    report_bursts(&flow->bursts);
}

void report_process(bool with_clock)
{
    uint64_t memory = process_peak_memory();
    int64_t clock_error = with_clock ? process_clock_error() : -1;
    if (memory)
        emit_u64("memory-bytes", memory);
    if (clock_error >= 0)
        emit_i64("clock-error-ns", clock_error);
}

void report_timestamps(const struct port *port)
{
    const char *software = port->kernel_stamps ? "kernel" : "user";
    emit_u64("clock-steps", port->clock.steps);
    emit_text("timestamps", port->clock.hardware ? "hardware" : software);
}

void report_interval(unsigned flow, int64_t index, const struct timeline_slot *slot)
{
    emit_begin("interval");
    emit_u64("flow", flow);
    emit_i64("index", index);
    emit_u64("received", slot->received);
    emit_u64("duplicated", slot->duplicated);
    emit_u64("reordered", slot->reordered);
    if (slot->received) {
        emit_i64("min-delay-ns", slot->least_delay);
        emit_i64("max-delay-ns", slot->most_delay);
        emit_double("jitter-ns", slot->jitter);
    }
    emit_end();
}

void report_outage(unsigned flow, uint64_t first, uint64_t packets)
{
    emit_begin("outage");
    emit_u64("flow", flow);
    emit_u64("first", first);
    emit_u64("packets", packets);
    emit_end();
}

/* Writes the rows, [flow, sequence, a, b] each, in events of this name. */
static void report_detail(const struct detail *detail, const char *event)
{
    size_t count = detail_count(detail);
    for (size_t first = 0; first < count; first += ROWS_PER_EVENT) {
        emit_begin(event);
        emit_list("rows");
        for (size_t i = first; i < min_u64(first + ROWS_PER_EVENT, count); i++) {
            emit_list(NULL);
            for (size_t column = 0; column < 4; column++)
                emit_i64(NULL, detail->rows[i][column]);
            emit_list_end();
        }
        emit_list_end();
        emit_end();
        output_drain();
    }
}

void report_details(const struct flow_options *options)
{
    report_detail(&options->times, "times");
    report_detail(&options->lost, "lost");
}

void report_listening(const struct port *port)
{
    emit_begin("ready");
    emit_u64("port", address_port(&port->local));
    emit_i64("buffer-granted", port->buffer_granted);
    emit_i64("utc-offset-ns", io->utc_offset());
    emit_end();
}

void report_disk(struct disk_figures figures)
{
    emit_begin("disk");
    emit_u64("bytes", figures.bytes);
    emit_i64("busy-ns", figures.busy);
    emit_i64("longest-stall-ns", figures.longest_stall);
    emit_u64("dropped", figures.dropped);
    emit_u64("buffer-bytes", figures.buffer_bytes);
    emit_u64("file-bytes", figures.file_bytes);
    emit_end();
}

void report_hop(const char *key, const struct hops *hops, unsigned number)
{
    static const char *const refusals[] = {
        [NET_TOO_BIG] = "too-big",
        [NET_PROHIBITED] = "prohibited",
        [NET_UNREACHABLE] = "unreachable",
    };
    const struct hop *hop = &hops->at[number];
    emit_object(key);
    emit_u64("hop", number);
    emit_u64("sent", hop->sent);
    emit_u64("answered", hop->answered);
    if (hop->answered)
        report_address("address", &hop->address);
    if (hop->shortest)
        emit_i64("min-ns", hop->shortest);
    if (hop->median)
        emit_i64("median-ns", hop->median);
    if (hop->reply == NET_REACHED)
        emit_bool("reached", true);
    if (hop->reply > NET_REACHED)
        emit_text("refused", refusals[hop->reply]);
    if (hop->mtu)
        emit_u64("mtu", hop->mtu);
    emit_object_end();
}

void report_trace(const struct hops *hops, enum wire_trace which)
{
    unsigned last = hops_end(hops);
    while (last && hops->at[last].answered == 0)
        last--;
    emit_bool("final", which == WIRE_FINAL_TRACE);
    emit_list("hops");
    for (unsigned hop = 1; hop <= last; hop++)
        report_hop(NULL, hops, hop);
    emit_list_end();
}
