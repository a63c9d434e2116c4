/* Data packets. Their noise is written once; sending rewrites only the headers. */
#ifndef UDPMON_PAYLOAD_H
#define UDPMON_PAYLOAD_H

#include "core/frame.h"
#include "core/wire.h"

/* Older kernels segment no more than this in one call. */
#define PAYLOAD_MAX_BATCH 64

enum payload_kind {
    PAYLOAD_PLAIN,
    PAYLOAD_VDIF,
    PAYLOAD_MARK5B,
    PAYLOAD_UDPMON, /* the original UDPmon's header, with no stamp */
};

struct payload_format {
    enum payload_kind kind;
    size_t sequence_bytes; /* 0 for bare frames */
    size_t stamp_offset;
    uint32_t threads;
    uint32_t frames_per_second; /* in each thread */
    struct vdif_header vdif;
};

/* Packet n always carries the noise of slot n % slots. The slots are laid out twice, so that any
 * `slots` successive packets are contiguous, as segmentation offload needs. */
struct payload {
    struct payload_format format;
    size_t size;
    unsigned slots;
    uint8_t *pool;
    int64_t first_second; /* Unix time */
    uint64_t first_frame;
};

static inline size_t payload_least_size(const struct payload_format *format)
{
    return format->stamp_offset + WIRE_STAMP_BYTES;
}

void payload_init(struct payload *payload, const struct payload_format *format, size_t size,
                  uint32_t tag);
void payload_free(struct payload *payload);
/* Packet 0 is the frame that is being sampled at this UTC time. */
void payload_set_start(struct payload *payload, int64_t utc);

/* Writes the headers of stamp.batch packets from number `first`, and returns the first. The
 * stamp has the first one's class; the others are bunched. */
const uint8_t *payload_prepare(struct payload *payload, uint64_t first, struct wire_stamp stamp);
/* The same for packets that lie elsewhere. */
void payload_put_headers(const struct payload *payload, uint8_t *packets, uint64_t first,
                         struct wire_stamp stamp);
/* Whether every byte after the stamp is as it was sent. */
bool payload_intact(const struct payload *payload, uint64_t sequence, const uint8_t *packet);

#endif
