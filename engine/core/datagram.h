/* A datagram that has arrived, as any back end hands it over. */
#ifndef UDPMON_DATAGRAM_H
#define UDPMON_DATAGRAM_H

#include <netinet/in.h>
#include <string.h>

#include "core/base.h"

/* Bytes of a datagram that are read when only its headers are wanted. */
#define NET_HEAD_BYTES 128

union net_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* The two ends of a datagram, so that an answer can leave from the address that it came to. */
struct net_route {
    union net_address peer;
    union net_address local; /* family 0 if unknown */
};

struct net_datagram {
    const uint8_t *bytes;
    size_t length;       /* on the wire */
    size_t captured;     /* at `bytes`; after GRO, maybe only the head of each packet is there */
    size_t segment;      /* of each packet that GRO merged into this one, else `length` */
    int64_t kernel_time; /* monotonic */
    int64_t time;        /* the NIC's, if it gives one */
    int tos;             /* -1 if unknown */
    int ttl;
    int interface; /* its index, or 0 if unknown */
    struct net_route route;
};

/* What became of a datagram that had a short TTL. Those after NET_REACHED are refusals. */
enum net_reply {
    NET_EXPIRED,
    NET_REACHED, /* the far host, which answered it or said that its port is closed */
    NET_TOO_BIG,
    NET_PROHIBITED,
    NET_UNREACHABLE,
};

struct net_report {
    enum net_reply reply;
    unsigned mtu; /* with NET_TOO_BIG, if it is given */
    int64_t time; /* monotonic */
    union net_address from;
};

/* An ICMP error about a datagram of ours. */
struct net_error {
    struct net_report report;
    union net_address to; /* where the datagram was going */
    const uint8_t *quote; /* as much of the head of its payload as came back, which may be none */
    size_t quoted;
};

static inline bool net_same_host(const union net_address *a, const union net_address *b)
{
    if (a->any.sa_family != b->any.sa_family)
        return false;
    if (a->any.sa_family == AF_INET)
        return a->v4.sin_addr.s_addr == b->v4.sin_addr.s_addr;
    return memcmp(&a->v6.sin6_addr, &b->v6.sin6_addr, sizeof a->v6.sin6_addr) == 0;
}

#endif
