#include "core/payload.h"

#include <stdlib.h>

#include "core/memory.h"

#define UDPMON_DATA_COMMAND 4
#define UDPMON_UNSET_VERSION 0x07060504

/* SplitMix64. */
static uint64_t next_noise(uint64_t *state)
{
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

void payload_init(struct payload *payload, const struct payload_format *format, size_t size,
                  uint32_t tag)
{
    *payload = (struct payload){.format = *format, .size = size};
    payload->format.vdif.frame_bytes = (uint32_t)(size - format->sequence_bytes);
    payload->slots = (unsigned)min_u64(MAX_DATAGRAM / size, PAYLOAD_MAX_BATCH);

    size_t bytes = payload->slots * size;
    payload->pool = memory_resident(2 * bytes + sizeof(uint64_t));
    uint64_t state = tag;
    for (size_t at = 0; at < bytes; at += sizeof(uint64_t))
        wire_put64(payload->pool + at, next_noise(&state));
    memcpy(payload->pool + bytes, payload->pool, bytes);
}

void payload_free(struct payload *payload)
{
    free(payload->pool);
    payload->pool = NULL;
}

void payload_set_start(struct payload *payload, int64_t utc)
{
    payload->first_second = utc / SECOND;
    payload->first_frame = (uint64_t)(utc % SECOND * payload->format.frames_per_second / SECOND);
    payload->format.vdif.epoch = vdif_epoch_of(payload->first_second);
}

static void put_vdif(const struct payload *payload, uint8_t *out, uint64_t sequence)
{
    const struct payload_format *format = &payload->format;
    uint64_t frame = payload->first_frame + sequence / format->threads;
    struct vdif_header header = format->vdif;
    uint64_t first = (uint64_t)max_i64(payload->first_second - vdif_epoch_start(header.epoch), 0);
    header.seconds = (uint32_t)(first + frame / format->frames_per_second);
    header.frame = (uint32_t)(frame % format->frames_per_second);
    header.thread = (unsigned)(sequence % format->threads);
    vdif_put(out, &header);
}

/* A Mark5B frame travels as two halves, and only the first has a header. */
static void put_mark5b(const struct payload *payload, uint8_t *out, uint64_t sequence)
{
    if (sequence % 2) {
        uint64_t state = sequence;
        wire_put64(out, next_noise(&state));
        wire_put64(out + 8, next_noise(&state));
        return;
    }
    uint32_t rate = payload->format.frames_per_second;
    uint64_t frame = payload->first_frame + sequence / 2;
    mark5b_put(out, payload->first_second + (int64_t)(frame / rate), (uint32_t)(frame % rate),
               rate);
}

static void put_headers(const struct payload *payload, uint8_t *packet, uint64_t sequence,
                        struct wire_stamp stamp)
{
    const struct payload_format *format = &payload->format;
    if (format->kind == PAYLOAD_UDPMON) {
        wire_put32(packet, UDPMON_DATA_COMMAND);
        wire_put32(packet + 4, UDPMON_UNSET_VERSION);
        wire_put64(packet + 8, sequence);
        wire_put64(packet + 16, stamp.time / 100);
        return;
    }
    if (format->sequence_bytes)
        wire_put64(packet, sequence);
    if (format->kind == PAYLOAD_VDIF)
        put_vdif(payload, packet + format->sequence_bytes, sequence);
    else if (format->kind == PAYLOAD_MARK5B)
        put_mark5b(payload, packet + format->sequence_bytes, sequence);
    wire_put_stamp(packet + format->stamp_offset, stamp);
}

static uint8_t *slot_of(const struct payload *payload, uint64_t sequence)
{
    return payload->pool + sequence % payload->slots * payload->size;
}

void payload_put_headers(const struct payload *payload, uint8_t *packets, uint64_t first,
                         struct wire_stamp stamp)
{
    for (unsigned i = 0; i < stamp.batch; i++) {
        put_headers(payload, packets + i * payload->size, first + i, stamp);
        stamp.time = (stamp.time & ~(uint64_t)WIRE_CLASS_MASK) | WIRE_BUNCHED;
    }
}

const uint8_t *payload_prepare(struct payload *payload, uint64_t first, struct wire_stamp stamp)
{
    uint8_t *packets = slot_of(payload, first);
    payload_put_headers(payload, packets, first, stamp);
    return packets;
}

bool payload_intact(const struct payload *payload, uint64_t sequence, const uint8_t *packet)
{
    size_t from = payload_least_size(&payload->format);
    return memcmp(packet + from, slot_of(payload, sequence) + from, payload->size - from) == 0;
}
