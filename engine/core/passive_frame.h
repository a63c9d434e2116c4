/* Reads the headers of datagrams that other programs sent. */
#ifndef UDPMON_PASSIVE_FRAME_H
#define UDPMON_PASSIVE_FRAME_H

#include "core/frame.h"

#define PASSIVE_NO_TIME (-1)
#define MARK5B_FRAME_BYTES 10016

enum passive_format {
    PASSIVE_MARK5B, /* behind VTP, whole or in halves */
    PASSIVE_VTP,    /* VDIF behind VTP */
    PASSIVE_BARE,   /* VDIF alone */
    PASSIVE_UDPMON,
};
#define PASSIVE_FORMATS (PASSIVE_UDPMON + 1)

struct passive_frame {
    enum passive_format format;
    uint64_t number; /* VTP's or UDPmon's; a bare frame has none */
    /* Of a frame, its place: see passive_second. Of UDPmon, nanoseconds since it began. */
    int64_t time;
    /* A fill frame, or one that is marked as invalid. Nothing else is read from its header. */
    bool invalid;
    /* Offload joined it to an earlier frame, and its header was not captured. It is placed as an
     * invalid one is, and so has that flag too. */
    bool unread;
    struct vdif_header vdif; /* zero in other formats */
};

/* A place orders frames without their rate being known. Its seconds include leap seconds, so they
 * run on evenly when a sender changes its epoch. */
static inline int64_t passive_second(int64_t place)
{
    return place >> 24;
}

static inline uint32_t passive_frame_number(int64_t place)
{
    return (uint32_t)(place & 0xffffff);
}

int64_t passive_unix_second(int64_t place);

/* Whether the datagram can be of this format. Some can be of several, by chance. */
bool passive_read(struct passive_frame *frame, enum passive_format format, const uint8_t *bytes,
                  size_t captured, size_t length);
/* The likeliest reading of a datagram from a sender that is not yet known. */
bool passive_guess(struct passive_frame *frame, const uint8_t *bytes, size_t captured,
                   size_t length);
/* The size of each datagram in a packet that offload may have joined from several, if the first
 * header shows it; otherwise 0. */
size_t passive_stated_size(const uint8_t *bytes, size_t captured, size_t length);

#endif
