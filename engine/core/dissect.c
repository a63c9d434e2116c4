#include "core/dissect.h"

#include "core/passive_frame.h"
#include "core/wire.h"

#define ETHER_IPV4 0x0800
#define ETHER_IPV6 0x86dd
#define UDP_HEADER_BYTES 8
/* A VTP number and the first four words of a header, which is all that counting needs. */
#define NEEDED_BYTES 24

/* What is left of a packet as its headers are taken off. */
struct rest {
    const uint8_t *bytes;
    size_t captured;
    size_t length;  /* on the wire, once the IP header has told it */
    uint64_t place; /* the interface and the VLANs */
    bool cut;
};

static uint16_t get16(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] << 8 | bytes[1]);
}

static const uint8_t *take(struct rest *rest, size_t count)
{
    rest->cut = count > rest->captured;
    if (rest->cut || count > rest->length)
        return NULL;
    rest->captured -= count;
    rest->length -= count;
    rest->bytes += count;
    return rest->bytes - count;
}

static unsigned type_by_version(const struct rest *rest)
{
    return rest->captured && rest->bytes[0] >> 4 == 6 ? ETHER_IPV6 : ETHER_IPV4;
}

/* Returns the EtherType of what follows, or 0. */
static unsigned take_link(struct dissector *dissector, unsigned link, struct rest *rest)
{
    const uint8_t *header;
    switch (link) {
    case LINK_ETHERNET:
        return (header = take(rest, 14)) ? get16(header + 12) : 0;
    case LINK_COOKED:
        if (!(header = take(rest, 16)))
            return 0;
        rest->place = rest->place << 8 | header[1]; /* its direction */
        return get16(header + 14);
    case LINK_COOKED_2:
        if (!(header = take(rest, 20)))
            return 0;
        rest->place = (rest->place << 16 | get16(header + 6)) << 8 | header[10];
        return get16(header);
    case LINK_NULL:
    case LINK_LOOP:
        return take(rest, 4) ? type_by_version(rest) : 0;
    case LINK_RAW:
    case LINK_RAW_AS_LIBPCAP_NUMBERS_IT:
    case LINK_IPV4:
    case LINK_IPV6:
        return type_by_version(rest);
    default:
        dissector->other_link++;
        dissector->other_link_type = link;
        return 0;
    }
}

static unsigned take_vlans(unsigned type, struct rest *rest)
{
    while (type == 0x8100 || type == 0x88a8 || type == 0x9100) {
        const uint8_t *tag = take(rest, 4);
        if (!tag)
            return 0;
        rest->place = rest->place << 12 | (get16(tag) & 0xfff);
        type = get16(tag + 2);
    }
    return type;
}

/* Both return whether UDP follows. */
static bool take_ipv4(struct rest *rest, struct net_route *route, struct fragment *fragment)
{
    const uint8_t *header = take(rest, 20);
    if (!header || header[0] >> 4 != 4 || header[9] != IPPROTO_UDP || (header[0] & 15) < 5 ||
        get16(header + 2) < 20)
        return false;
    route->peer.v4.sin_family = route->local.v4.sin_family = AF_INET;
    memcpy(&route->peer.v4.sin_addr, header + 12, 4);
    memcpy(&route->local.v4.sin_addr, header + 16, 4);
    fragment->id = get16(header + 4);
    fragment->offset = (get16(header + 6) & 0x1fffu) * 8;
    fragment->more = header[6] & 0x20;
    rest->length = get16(header + 2) - 20u;
    return take(rest, (header[0] & 15u) * 4 - 20);
}

static bool take_ipv6(struct rest *rest, struct net_route *route, struct fragment *fragment)
{
    const uint8_t *header = take(rest, 40);
    if (!header || header[0] >> 4 != 6)
        return false;
    route->peer.v6.sin6_family = route->local.v6.sin6_family = AF_INET6;
    memcpy(&route->peer.v6.sin6_addr, header + 8, 16);
    memcpy(&route->local.v6.sin6_addr, header + 24, 16);
    rest->length = get16(header + 4);
    for (unsigned next = header[6]; next != IPPROTO_UDP; next = header[0]) {
        bool options =
            next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING || next == IPPROTO_DSTOPTS;
        if (!(options || next == IPPROTO_FRAGMENT) || !(header = take(rest, 8)))
            return false;
        if (!options) {
            fragment->id = wire_get32(header + 4);
            fragment->offset = get16(header + 2) & ~7u;
            fragment->more = header[3] & 1;
            return header[0] == IPPROTO_UDP;
        }
        if (!take(rest, header[1] * 8u))
            return false;
    }
    return true;
}

static bool is_wanted_host(const struct dissector *dissector, const union net_address *local)
{
    return (!dissector->only_family || dissector->only_family == local->any.sa_family) &&
           (!dissector->only_local.any.sa_family || net_same_host(&dissector->only_local, local));
}

/* Whether this is a packet that was seen a moment ago in another place. A copy that the path made
 * comes by the same place, and counts as a duplicate. */
static bool was_sighted(struct dissector *dissector, const struct net_datagram *datagram,
                        uint64_t place)
{
    uint64_t words[3 + NEEDED_BYTES / 8] = {datagram->route.local.v4.sin_port};
    memcpy(&words[1], &datagram->route.peer, 8);
    memcpy(&words[2], datagram->route.peer.v6.sin6_addr.s6_addr + 8, 8);
    memcpy(&words[3], datagram->bytes, min_u64(datagram->captured, NEEDED_BYTES));
    uint64_t digest = 0;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        digest = ((digest ^ digest >> 32) + words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    struct sighting *sighting = &dissector->sightings[(digest >> 32) % DISSECT_SIGHTINGS];
    if (sighting->digest == digest && sighting->place != place)
        return true;
    *sighting = (struct sighting){digest, place};
    return false;
}

static bool take_udp(struct dissector *dissector, struct rest *rest, struct net_datagram *datagram)
{
    const uint8_t *header = take(rest, UDP_HEADER_BYTES);
    if (!header || get16(header + 4) < UDP_HEADER_BYTES ||
        get16(header + 4) > UDP_HEADER_BYTES + rest->length)
        return false;
    memcpy(&datagram->route.peer.v4.sin_port, header, 2);
    memcpy(&datagram->route.local.v4.sin_port, header + 2, 2);
    datagram->bytes = rest->bytes;
    datagram->length = datagram->segment = get16(header + 4) - (size_t)UDP_HEADER_BYTES;
    datagram->captured = min_u64(rest->captured, datagram->length);

    const unsigned port = get16(header + 2);
    if (dissector->ports[port / 64] >> port % 64 & 1) {
        rest->cut = datagram->captured < min_u64(datagram->length, NEEDED_BYTES);
        return !was_sighted(dissector, datagram, rest->place);
    }
    struct passive_frame frame;
    if (passive_guess(&frame, datagram->bytes, datagram->captured, datagram->length))
        dissector->other_port = port;
    return false;
}

bool dissect(struct dissector *dissector, const struct captured_packet *packet,
             struct net_datagram *datagram, uint8_t head[NET_HEAD_BYTES])
{
    struct rest rest = {packet->bytes, packet->captured, SIZE_MAX, packet->interface, false};
    struct fragment fragment = {.time = packet->time};
    struct net_route *route = &datagram->route;
    *datagram = (struct net_datagram){.kernel_time = packet->time, .time = packet->time, .tos = -1};
    const unsigned type = take_vlans(take_link(dissector, packet->link, &rest), &rest);
    bool found = (type == ETHER_IPV4 ? take_ipv4(&rest, route, &fragment)
                                     : type == ETHER_IPV6 && take_ipv6(&rest, route, &fragment)) &&
                 is_wanted_host(dissector, &route->local);
    if (found && UNLIKELY(fragment.offset || fragment.more)) {
        fragment.bytes = rest.bytes;
        fragment.captured = min_u64(rest.captured, rest.length);
        fragment.length = rest.length;
        fragment.place = rest.place;
        const struct partial_datagram *whole =
            fragments_add(&dissector->fragments, route, &fragment);
        if ((found = whole)) {
            memcpy(head, whole->head, whole->captured);
            rest = (struct rest){head, whole->captured, whole->length, rest.place, false};
        }
    }
    found = found && take_udp(dissector, &rest, datagram);
    dissector->packets++;
    dissector->cut += rest.cut;
    return found;
}
