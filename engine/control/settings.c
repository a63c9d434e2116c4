#include "control/settings.h"

#include "control/fatal.h"
#include "control/report.h"
#include "control/report_passive.h"

static enum payload_kind kind_named(const char *name)
{
    static const char *const names[] = {"plain", "vdif", "mark5b", "udpmon"};
    for (unsigned kind = 0; kind < sizeof names / sizeof *names; kind++) {
        if (strcmp(name, names[kind]) == 0)
            return (enum payload_kind)kind;
    }
    fatal("unknown payload", 0);
}

void settings_payload(struct payload_format *format, const struct args *args)
{
    *format = (struct payload_format){
        .kind = kind_named(args_text(args, "payload", "plain")),
        .sequence_bytes = WIRE_SEQUENCE_BYTES,
        .threads = (uint32_t)args_int(args, "threads", 1, 1, 1024),
        .frames_per_second = (uint32_t)args_int(args, "frames-per-second", 1, 1, 1 << 24),
        .vdif.legacy = args_flag(args, "legacy"),
        .vdif.complex_samples = args_flag(args, "complex"),
        .vdif.log2_channels = (unsigned)args_int(args, "log2-channels", 0, 0, 31),
        .vdif.bits = (unsigned)args_int(args, "bits", 2, 1, 32),
        .vdif.station = (unsigned)args_int(args, "station", 0, 0, UINT16_MAX),
    };
    size_t header = 0;
    if (format->kind == PAYLOAD_VDIF)
        header = vdif_header_bytes(format->vdif.legacy);
    else if (format->kind == PAYLOAD_MARK5B)
        header = MARK5B_HEADER_BYTES;
    if (header && args_flag(args, "bare"))
        format->sequence_bytes = 0;
    int64_t least = (int64_t)(format->sequence_bytes + header);
    format->stamp_offset = (size_t)args_int(args, "stamp-offset", least, least, 64);
}

enum launch settings_launch(const struct args *args)
{
    const char *queue = args_text(args, "launch-time", NULL);
    return !queue ? LAUNCH_NONE : strcmp(queue, "etf") == 0 ? LAUNCH_ETF : LAUNCH_FQ;
}

void settings_flows(struct flow_options *options, const struct args *args)
{
    *options = (struct flow_options){
        .flows = (unsigned)args_int(args, "flows", 1, 1, MAX_FLOWS),
        .interval = args_int(args, "interval-ns", 0, 0, MAX_TIME),
        .histogram_origin = args_int(args, "histogram-origin-ns", -1, -1, MAX_TIME),
        .histogram_width = args_int(args, "histogram-width-ns", 0, 0, MAX_TIME),
        .on_interval = report_interval,
        .on_outage = report_outage,
    };
    detail_init(&options->times, (uint64_t)args_int(args, "times-skip", 0, 0, INT64_MAX),
                (size_t)args_int(args, "times", 0, 0, DETAIL_MAX_ROWS));
    detail_init(&options->lost, 0, (size_t)args_int(args, "lost", 0, 0, DETAIL_MAX_ROWS));
}

void settings_passive(struct passive_store *store, const struct args *args)
{
    *store = (struct passive_store){
        .flows_left = (unsigned)args_int(args, "room", PASSIVE_MAX_FLOWS, 1, PASSIVE_MAX_FLOWS),
        .backlog_left = args_int(args, "backlog", PASSIVE_MAX_BACKLOG, 0, PASSIVE_MAX_BACKLOG),
        .interval = args_int(args, "interval-ns", SECOND, MS, MAX_TIME),
        .expected_rate = args_int(args, "expected-frames-per-second", 0, 0, INT64_MAX),
        .on_interval = report_passive_interval,
    };
    settings_flows(&store->options, args);
    passive_store_prepare(store);
}
