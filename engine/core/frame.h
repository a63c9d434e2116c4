/* The headers of VDIF and Mark5B frames, as pure functions of a frame's place in time. */
#ifndef UDPMON_FRAME_H
#define UDPMON_FRAME_H

#include "core/base.h"

#define MARK5B_HEADER_BYTES 16

struct vdif_header {
    bool invalid;
    bool legacy;
    bool complex_samples;
    unsigned version;
    unsigned epoch;
    uint32_t seconds; /* since the epoch */
    uint32_t frame;   /* within the second */
    uint32_t frame_bytes;
    unsigned log2_channels;
    unsigned bits;
    unsigned thread;
    unsigned station;
};

static inline size_t vdif_header_bytes(bool legacy)
{
    return legacy ? 16 : 32;
}

void vdif_put(uint8_t *out, const struct vdif_header *header);
/* The latest reference epoch that began by this Unix second, and when an epoch began. */
unsigned vdif_epoch_of(int64_t unix_s);
int64_t vdif_epoch_start(unsigned epoch);

void mark5b_put(uint8_t *out, int64_t unix_s, uint32_t frame, uint32_t frames_per_second);

#endif
