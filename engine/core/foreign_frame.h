/* Reads the headers of datagrams that other programs sent. */
#ifndef UDPMON_FOREIGN_FRAME_H
#define UDPMON_FOREIGN_FRAME_H

#include "core/frame.h"

#define FOREIGN_NO_TIME (-1)
#define MARK5B_FRAME_BYTES 10016

enum foreign_format {
    FOREIGN_MARK5B, /* behind VTP, whole or in halves */
    FOREIGN_VTP,    /* VDIF behind VTP */
    FOREIGN_BARE,   /* VDIF alone */
    FOREIGN_UDPMON,
};
#define FOREIGN_FORMATS (FOREIGN_UDPMON + 1)

struct foreign_frame {
    enum foreign_format format;
    uint64_t number; /* VTP's or UDPmon's; a bare frame has none */
    /* Of a frame, its place: see foreign_second. Of UDPmon, nanoseconds since it began. */
    int64_t time;
    /* A fill frame, or one that is marked as invalid. Nothing else is read from its header. */
    bool invalid;
    struct vdif_header vdif; /* zero in other formats */
};

/* A place orders frames without their rate being known. Its seconds include leap seconds, so they
 * run on evenly when a sender changes its epoch. */
static inline int64_t foreign_second(int64_t place)
{
    return place >> 24;
}

static inline uint32_t foreign_frame_number(int64_t place)
{
    return (uint32_t)(place & 0xffffff);
}

int64_t foreign_unix_second(int64_t place);

/* Whether the datagram can be of this format. Some can be of several, by chance. */
bool foreign_read(struct foreign_frame *frame, enum foreign_format format, const uint8_t *bytes,
                  size_t captured, size_t length);
/* The likeliest reading of a datagram from a sender that is not yet known. */
bool foreign_guess(struct foreign_frame *frame, const uint8_t *bytes, size_t captured,
                   size_t length);

#endif
