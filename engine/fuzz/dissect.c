/* The reader of captured packets, on every link type, with VLAN tags, fragments and joined frames,
 * and with a byte changed or the end cut off. It must stay within the bytes, and find a datagram
 * that was left alone exactly once. What it finds may then be counted, as in a watch. */
#include "core/dissect.h"

#include "control/output.h"
#include "input.h"
#include "rx/passive_intake.h"

#define PORT 2630
#define FRAME_BYTES 64
#define DATAGRAM_BYTES (WIRE_SEQUENCE_BYTES + FRAME_BYTES)
#define MOST_JOINED 4

static const struct {
    enum link_type type;
    unsigned length, type_at; /* a length under 14 has no EtherType */
} LINKS[] = {{LINK_ETHERNET, 14, 12},
             {LINK_COOKED, 16, 14},
             {LINK_COOKED_2, 20, 0},
             {LINK_NULL, 4, 0},
             {LINK_RAW, 0, 0}};

static struct run {
    struct input input;
    struct dissector dissector;
    struct passive_intake intake;
    int64_t now;
    unsigned number;
    bool tampered;
    bool counted; /* which makes a run far slower */
} run;

static void put16(uint8_t *out, size_t value)
{
    out[0] = (uint8_t)(value >> 8);
    out[1] = (uint8_t)value;
}

static size_t put_udp(uint8_t *out, unsigned frames)
{
    const size_t length = 8 + frames * DATAGRAM_BYTES;
    put16(out + 2, PORT);
    put16(out + 4, length);
    for (out += 8; frames--; out += DATAGRAM_BYTES, run.number++) {
        const struct vdif_header header = {.seconds = run.number / 10,
                                           .frame = run.number % 10,
                                           .frame_bytes = FRAME_BYTES,
                                           .bits = 2};
        wire_put64(out, run.number);
        vdif_put(out + WIRE_SEQUENCE_BYTES, &header);
    }
    return length;
}

static size_t put_link(uint8_t *out, unsigned link, unsigned vlans, bool v6)
{
    size_t length = LINKS[link].length, type_at = LINKS[link].type_at;
    if (length < 14)
        return length;
    for (; vlans; vlans--, length += 4) {
        put16(out + type_at, 0x8100);
        type_at = length + 2;
    }
    put16(out + type_at, v6 ? 0x86dd : 0x0800);
    return length;
}

static size_t put_ip(uint8_t *out, bool v6, size_t offset, size_t length, bool more)
{
    out[0] = v6 ? 0x60 : 0x45;
    if (v6) { /* with a header of options, and a fragment's */
        put16(out + 4, 16 + length);
        out[40] = IPPROTO_FRAGMENT;
        out[48] = IPPROTO_UDP;
        put16(out + 50, offset | more);
        put16(out + 54, run.number);
        return 56;
    }
    put16(out + 2, 20 + length);
    put16(out + 4, run.number);
    put16(out + 6, offset / 8 | (size_t)more << 13);
    out[9] = IPPROTO_UDP;
    return 20;
}

/* Returns the length of the datagram that the packet gave, or 0. */
static size_t deliver(uint8_t *bytes, size_t size, unsigned link)
{
    const unsigned harm = input_byte(&run.input);
    run.tampered |= harm >= 192;
    if (harm >= 224) {
        const size_t at = input_byte(&run.input) % size;
        bytes[at] = input_byte(&run.input);
    }
    if (harm >= 192 && harm < 240)
        size = input_byte(&run.input) % size;
    uint8_t *copy = exact_copy(bytes, size), head[NET_HEAD_BYTES];
    const struct captured_packet packet = {copy, size, run.now += MS, LINKS[link].type, 0};
    struct net_datagram datagram;
    const bool found = dissect(&run.dissector, &packet, &datagram, head);
    assert(!found || (datagram.captured <= datagram.length && datagram.length <= UINT16_MAX));
    if (found && run.counted) {
        uint8_t *payload = exact_copy(datagram.bytes, datagram.captured);
        datagram.bytes = payload;
        passive_intake_captured(&run.intake, &datagram);
        free(payload);
    }
    free(copy);
    return found ? datagram.length : 0;
}

static void send_datagram(void)
{
    uint8_t udp[8 + MOST_JOINED * DATAGRAM_BYTES] = {0};
    const unsigned link = input_below(&run.input, sizeof LINKS / sizeof *LINKS);
    const unsigned how = input_byte(&run.input), v6 = how & 1, backwards = how & 2;
    const size_t length = put_udp(udp, 1 + how / 4 % MOST_JOINED);
    const size_t piece = how & 16 ? 8 * (1 + input_below(&run.input, 32)) : length;
    const size_t pieces = (length + piece - 1) / piece;
    size_t found = 0;
    for (size_t i = 0; i < pieces; i++) {
        uint8_t bytes[128 + sizeof udp] = {0};
        const size_t offset = piece * (backwards ? pieces - 1 - i : i);
        const size_t part = min_u64(piece, length - offset);
        size_t size = put_link(bytes, link, how / 64, v6);
        size += put_ip(bytes + size, v6, offset, part, offset + part < length);
        memcpy(bytes + size, udp + offset, part);
        found += deliver(bytes, size + part, link);
    }
    assert(run.tampered || found == length - 8);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    output_divert(ignore_line);
    run = (struct run){.input = {bytes, size}, .now = 1000 * SECOND};
    run.counted = size % 16 == 0;
    dissect_want_port(&run.dissector, PORT);
    char text[] = "watch room=64 backlog=256";
    struct args args;
    args_from_line(&args, text);
    passive_intake_init(&run.intake, &args);
    passive_intake_watch(&run.intake);
    while (run.input.left)
        send_datagram();
    passive_intake_finish(&run.intake);
    return 0;
}
