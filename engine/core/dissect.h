/* Finds the UDP datagrams in captured packets, of which only the heads need be there. */
#ifndef UDPMON_DISSECT_H
#define UDPMON_DISSECT_H

#include "core/fragments.h"

/* The link-layer headers that can be read, by their numbers in capture files. */
enum link_type {
    LINK_NULL = 0,
    LINK_ETHERNET = 1,
    LINK_RAW_AS_LIBPCAP_NUMBERS_IT = 12,
    LINK_RAW = 101,
    LINK_LOOP = 108,
    LINK_COOKED = 113,
    LINK_IPV4 = 228,
    LINK_IPV6 = 229,
    LINK_COOKED_2 = 276,
};

struct captured_packet {
    const uint8_t *bytes;
    size_t captured;
    int64_t time;
    unsigned link;
    uint32_t interface; /* any number that tells it from the capture's other interfaces */
};

#define DISSECT_SIGHTINGS 256

struct dissector {
    /* What is wanted. */
    uint64_t ports[(UINT16_MAX + 1) / 64];
    union net_address only_local; /* family 0 for any */
    int only_family;              /* 0 for either */

    /* What was passed over, to explain a capture in which nothing was found. */
    uint64_t packets;
    uint64_t cut;        /* before the end of a frame's header */
    uint64_t other_link; /* of a kind that cannot be read */
    unsigned other_link_type;
    unsigned other_port; /* the latest unwanted one to which a frame went, or 0 */

    struct fragments fragments;
    /* A capture of several interfaces sees a packet at each one that it passes. */
    struct sighting {
        uint64_t digest;
        uint64_t place;
    } sightings[DISSECT_SIGHTINGS];
};

static inline void dissect_want_port(struct dissector *dissector, unsigned port)
{
    dissector->ports[port / 64] |= UINT64_C(1) << port % 64;
}

/* Returns whether the packet is a wanted datagram, or completes one. Its bytes then lie in the
 * packet or, if it came in fragments, in `head`. */
bool dissect(struct dissector *dissector, const struct captured_packet *packet,
             struct net_datagram *datagram, uint8_t head[NET_HEAD_BYTES]);

#endif
