/* What the files of the UDP back end share. io.h gives the contract of each udp_ function. */
#ifndef UDPMON_UDP_H
#define UDPMON_UDP_H

#include <sys/socket.h>

#include "io/io.h"

/* The kernel that runs us may be newer than the headers that built us. */
#ifndef UDP_SEGMENT
#define UDP_SEGMENT 103
#endif
#ifndef UDP_GRO
#define UDP_GRO 104
#endif
#ifndef SO_MEMINFO
#define SO_MEMINFO 55
#endif
#define MEMINFO_DROPS 8

/* Datagrams in one call. */
#define BATCH 64

struct control {
    _Alignas(struct cmsghdr) char bytes[256];
};

static inline bool set_option(const struct port *port, int level, int name, int value)
{
    return setsockopt(port->handle, level, name, &value, sizeof value) == 0;
}

static inline bool set_ip_option(const struct port *port, int v4_name, int v6_name, int value)
{
    return port->local.any.sa_family == AF_INET ? set_option(port, IPPROTO_IP, v4_name, value)
                                                : set_option(port, IPPROTO_IPV6, v6_name, value);
}

static inline bool is(const struct cmsghdr *item, int level, int type)
{
    return item->cmsg_level == level && item->cmsg_type == type;
}

bool udp_collect_errors(struct port *port);
size_t udp_receive(struct port *port, const struct net_datagram **result);
int udp_enable_launch(struct port *port, enum launch queue);
unsigned udp_send(struct port *port, const uint8_t *bytes, size_t size, unsigned count);
bool udp_send_probe(struct port *port, const uint8_t *bytes, size_t size, unsigned ttl);
void udp_answer(struct port *port, const struct net_route *route, const uint8_t *bytes,
                size_t length, unsigned ttl);
bool udp_preload(struct port *port, const uint8_t *bytes, size_t size);
bool udp_release(struct port *port);
void udp_retract(struct port *port);

#endif
