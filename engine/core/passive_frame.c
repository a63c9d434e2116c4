#include "core/passive_frame.h"

#include "core/wire.h"

#define MARK5B_SYNC 0xABADDEED
/* What recorders write in place of data that they do not have. */
#define FILL_PATTERN UINT64_C(0x1122334411223344)
#define VDIF_INVALID 0x80000000
#define UDPMON_HEADER_BYTES 24
#define UDPMON_DATA 4
#define UDPMON_FILLER 0x07060504

/* The epochs that began just after a leap second. */
static const unsigned LEAPS[] = {12, 18, 25, 31, 34};
#define LEAP_COUNT (sizeof LEAPS / sizeof *LEAPS)

static int64_t start_with_leaps(unsigned epoch)
{
    int64_t start = vdif_epoch_start(epoch);
    for (size_t i = 0; i < LEAP_COUNT; i++)
        start += epoch >= LEAPS[i];
    return start;
}

int64_t passive_unix_second(int64_t place)
{
    int64_t second = passive_second(place);
    for (size_t i = 0; i < LEAP_COUNT; i++)
        second -= passive_second(place) >= start_with_leaps(LEAPS[i]);
    return second;
}

static bool is_fill(const uint8_t *bytes)
{
    return wire_get64(bytes) == FILL_PATTERN && wire_get64(bytes + 8) == FILL_PATTERN;
}

static size_t stated_length(const uint8_t *header)
{
    return (wire_get32(header + 8) & 0xffffff) * 8;
}

/* VDIF has no sync word. What marks a frame is that it states its own length. */
static bool read_vdif(struct passive_frame *frame, const uint8_t *bytes, size_t captured,
                      size_t length)
{
    if (captured < vdif_header_bytes(true) || length <= vdif_header_bytes(true) || length % 8)
        return false;
    frame->invalid = wire_get32(bytes) & VDIF_INVALID || is_fill(bytes);
    if (frame->invalid || stated_length(bytes) != length)
        return frame->invalid;
    uint32_t word[4];
    for (size_t i = 0; i < 4; i++)
        word[i] = wire_get32(bytes + 4 * i);
    const struct vdif_header header = frame->vdif = (struct vdif_header){
        .legacy = word[0] >> 30 & 1,
        .seconds = word[0] & 0x3fffffff,
        .epoch = word[1] >> 24 & 63,
        .frame = word[1] & 0xffffff,
        .version = word[2] >> 29,
        .log2_channels = word[2] >> 24 & 31,
        .frame_bytes = (uint32_t)length,
        .complex_samples = word[3] >> 31,
        .bits = (word[3] >> 26 & 31) + 1,
        .thread = word[3] >> 16 & 1023,
        .station = word[3] & 0xffff,
    };
    frame->time = (start_with_leaps(header.epoch) + header.seconds) << 24 | header.frame;
    return header.version <= 1 && length > vdif_header_bytes(header.legacy);
}

static int64_t from_bcd(uint32_t digits)
{
    int64_t value = 0;
    for (int shift = 28; shift >= 0; shift -= 4)
        value = 10 * value + (digits >> shift & 15);
    return value;
}

/* A second half has no header, so anything of its size may be one. */
static bool read_mark5b(struct passive_frame *frame, const uint8_t *bytes, size_t captured,
                        size_t length)
{
    bool half = length == MARK5B_FRAME_BYTES / 2;
    if (captured < MARK5B_HEADER_BYTES || (!half && length != MARK5B_FRAME_BYTES))
        return false;
    bool synced = wire_get32(bytes) == MARK5B_SYNC;
    frame->invalid = is_fill(bytes) || (synced && captured >= 2 * MARK5B_HEADER_BYTES &&
                                        is_fill(bytes + MARK5B_HEADER_BYTES));
    if (frame->invalid || !synced)
        return frame->invalid || half;
    uint32_t code = wire_get32(bytes + 8);
    int64_t second = from_bcd(code >> 20) * 86400 + from_bcd(code & 0xfffff);
    frame->time = second << 24 | (wire_get32(bytes + 4) & 0x7fff);
    return true;
}

static bool read_udpmon(struct passive_frame *frame, const uint8_t *bytes, size_t captured)
{
    if (captured < UDPMON_HEADER_BYTES || wire_get32(bytes) != UDPMON_DATA)
        return false;
    frame->number = wire_get64(bytes + 8);
    /* The original's stamp passes through 32 bits. After 214.7 s it sticks at either limit. */
    uint64_t stamp = wire_get64(bytes + 16);
    if (stamp != INT32_MAX && stamp <= MAX_TIME / 100)
        frame->time = (int64_t)stamp * 100;
    return frame->number >> 48 == 0;
}

bool passive_read(struct passive_frame *frame, enum passive_format format, const uint8_t *bytes,
                  size_t captured, size_t length)
{
    *frame = (struct passive_frame){.format = format, .time = PASSIVE_NO_TIME};
    if (format == PASSIVE_UDPMON)
        return read_udpmon(frame, bytes, captured);
    if (format == PASSIVE_BARE)
        return read_vdif(frame, bytes, captured, length);
    if (captured < WIRE_SEQUENCE_BYTES)
        return false;
    frame->number = wire_get64(bytes);
    return (format == PASSIVE_VTP ? read_vdif : read_mark5b)(frame, bytes + WIRE_SEQUENCE_BYTES,
                                                             captured - WIRE_SEQUENCE_BYTES,
                                                             length - WIRE_SEQUENCE_BYTES);
}

/* Whether an invalid frame is more than any bytes with one bit set. */
static bool is_plainly_invalid(const struct passive_frame *frame, const uint8_t *bytes,
                               size_t length)
{
    size_t before = frame->format == PASSIVE_BARE ? 0 : WIRE_SEQUENCE_BYTES;
    const uint8_t *header = bytes + before;
    /* A bare fill frame has the pattern where the number would be. */
    if (before && frame->number >> 32 == FILL_PATTERN >> 32)
        return false;
    return frame->format == PASSIVE_MARK5B || is_fill(header) ||
           stated_length(header) == length - before;
}

bool passive_guess(struct passive_frame *frame, const uint8_t *bytes, size_t captured,
                   size_t length)
{
    /* udpmon_send leaves its filler in the unused version field, which settles the matter. */
    if (passive_read(frame, PASSIVE_UDPMON, bytes, captured, length) &&
        wire_get32(bytes + 4) == UDPMON_FILLER)
        return true;
    for (unsigned format = 0; format < PASSIVE_FORMATS; format++) {
        if (!passive_read(frame, (enum passive_format)format, bytes, captured, length))
            continue;
        if (frame->invalid ? is_plainly_invalid(frame, bytes, length)
                           : format != PASSIVE_MARK5B || frame->time != PASSIVE_NO_TIME)
            return true;
    }
    return false;
}

size_t passive_stated_size(const uint8_t *bytes, size_t captured, size_t length)
{
    const size_t number = WIRE_SEQUENCE_BYTES;
    if (captured < number + vdif_header_bytes(true))
        return 0;
    const bool synced = wire_get32(bytes + number) == MARK5B_SYNC;
    const size_t sizes[] = {
        number + stated_length(bytes + number),
        stated_length(bytes),
        synced ? number + MARK5B_FRAME_BYTES : 0,
        synced ? number + MARK5B_FRAME_BYTES / 2 : 0,
    };
    if (LIKELY(sizes[0] == length || sizes[1] == length))
        return length;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        if (sizes[i] > number + vdif_header_bytes(false) && length % sizes[i] == 0)
            return sizes[i];
    }
    return 0;
}
