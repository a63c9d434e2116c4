/* Prints the bytes that the sender would send. The command line has the payload's options.
 *
 *     packets size= utc= first= [count= batch= tag= step= flow= time=]
 *     header ...             one VDIF header, from its fields
 *     epoch unix= */
#include "control/settings.h"
#include "core/payload.h"
#include "script.h"

static void emit_bytes(const uint8_t *bytes, size_t size)
{
    emit_begin("bytes");
    script_emit_hex("hex", bytes, size);
    emit_end();
}

static void print_packets(const struct payload_format *format, const struct args *line)
{
    struct payload payload;
    struct wire_stamp stamp = {
        .tag = (uint32_t)script_int(line, "tag", 1),
        .step = (uint16_t)script_int(line, "step", 0),
        .flow = (uint8_t)script_int(line, "flow", 0),
        .time = (uint64_t)script_int(line, "time", 0),
    };
    size_t size = script_count(line, "size", -1);
    payload_init(&payload, format, size, stamp.tag);
    payload_set_start(&payload, script_int(line, "utc", 0));
    uint64_t batch = min_u64(script_count(line, "batch", 1), payload.slots);
    uint64_t sequence = script_count(line, "first", 0);
    uint64_t end = sequence + script_count(line, "count", 1);
    for (; sequence < end; sequence += stamp.batch) {
        stamp.batch = (uint8_t)min_u64(batch, end - sequence);
        const uint8_t *packets = payload_prepare(&payload, sequence, stamp);
        for (unsigned i = 0; i < stamp.batch; i++)
            emit_bytes(packets + i * size, size);
    }
    payload_free(&payload);
}

static void print_header(const struct args *line)
{
    uint8_t bytes[32];
    struct vdif_header header = {
        .invalid = args_flag(line, "invalid"),
        .legacy = args_flag(line, "legacy"),
        .complex_samples = args_flag(line, "complex"),
        .version = (unsigned)script_count(line, "version", -1),
        .epoch = (unsigned)script_count(line, "epoch", -1),
        .seconds = (uint32_t)script_count(line, "seconds", -1),
        .frame = (uint32_t)script_count(line, "frame", -1),
        .frame_bytes = (uint32_t)script_count(line, "frame-bytes", -1),
        .log2_channels = (unsigned)script_count(line, "log2-channels", -1),
        .bits = (unsigned)script_count(line, "bits", -1),
        .thread = (unsigned)script_count(line, "thread", -1),
        .station = (unsigned)script_count(line, "station", -1),
    };
    memset(bytes, 0xff, sizeof bytes);
    vdif_put(bytes, &header);
    emit_bytes(bytes, vdif_header_bytes(header.legacy));
}

static void print_epoch(const struct args *line)
{
    unsigned epoch = vdif_epoch_of(script_int(line, "unix", 0));
    emit_begin("epoch");
    emit_u64("epoch", epoch);
    emit_i64("start", vdif_epoch_start(epoch));
    emit_end();
}

int main(int argc, char **argv)
{
    struct args line;
    struct payload_format format;
    args_from_argv(&line, argc, argv);
    settings_payload(&format, &line);
    while (script_next(&line)) {
        if (args_verb_is(&line, "packets"))
            print_packets(&format, &line);
        else if (args_verb_is(&line, "header"))
            print_header(&line);
        else if (args_verb_is(&line, "epoch"))
            print_epoch(&line);
        else
            fatal("unknown verb", 0);
    }
    return 0;
}
