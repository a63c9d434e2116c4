/* Tells when all the IP fragments of a datagram have come, and keeps only its head. A datagram
 * that lacks one is lost, as it is to the recorder. */
#ifndef UDPMON_FRAGMENTS_H
#define UDPMON_FRAGMENTS_H

#include "core/datagram.h"

#define FRAGMENTS_WAITING 256
/* Enough for the largest datagram, at an MTU of 576. */
#define FRAGMENTS_IN_ONE 128

struct fragment {
    uint32_t id;
    uint32_t offset;
    bool more;
    const uint8_t *bytes;
    size_t captured, length;
    int64_t time;
    uint64_t place; /* where it was captured */
};

struct partial_datagram {
    struct net_route route;
    uint64_t place;
    int64_t began;
    size_t length; /* 0 until the last fragment has come */
    size_t filled;
    unsigned count; /* 0 if it is unused */
    uint16_t offsets[FRAGMENTS_IN_ONE];
    size_t captured;
    uint8_t head[NET_HEAD_BYTES];
};

struct fragments {
    unsigned newest;
    uint32_t ids[FRAGMENTS_WAITING];
    struct partial_datagram waiting[FRAGMENTS_WAITING];
};

/* Returns the datagram if this completes it. It lasts until the next call. */
const struct partial_datagram *fragments_add(struct fragments *fragments,
                                             const struct net_route *route,
                                             const struct fragment *fragment);

#endif
