/* Every socket call of the engine. Sockets never block. */
#ifndef UDPMON_NET_H
#define UDPMON_NET_H

#include <netinet/in.h>

#include "core/arrival.h"

#define NET_ADDRESS_TEXT 64
/* Bytes of a datagram that are read when only its headers are wanted. */
#define NET_HEAD_BYTES 128

union net_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* Takes a numeric address only; anything else is fatal. */
void net_parse(union net_address *address, const char *text, unsigned port);
void net_format(char text[NET_ADDRESS_TEXT], const union net_address *address);
bool net_same_host(const union net_address *a, const union net_address *b);

/* The two ends of a datagram that arrived, so that an answer leaves from the address it came to. */
struct net_route {
    union net_address peer;
    union net_address local; /* family 0 if unknown */
};

struct net_datagram {
    const uint8_t *bytes;
    size_t length;       /* on the wire */
    size_t captured;     /* at `bytes`; of joined packets, maybe only each one's head */
    size_t segment;      /* of each datagram that offload joined into this one, else `length` */
    int64_t kernel_time; /* monotonic */
    int64_t time;        /* the NIC's, if it gives one */
    int tos;             /* -1 if unknown */
    int ttl;
    int interface; /* its index, or 0 if unknown */
    struct net_route route;
};

struct net_socket {
    int fd;
    int family;
    int buffer_granted;
    bool kernel_stamps;
    bool whole;   /* read whole datagrams, not only their heads */
    bool joining; /* UDP_GRO is on */
    bool skim;    /* joined packets are large, so read only their heads if the kernel can */
    bool skim_failed;
    bool drained;  /* the latest read left nothing queued */
    bool segments; /* UDP_SEGMENT has not failed */
    uint32_t drops_read;
    uint64_t drops;
    int path_errno;              /* the latest ICMP error; the reader clears it */
    uint64_t neighbour_failures; /* packets that this host gave up for want of a next hop */
    struct arrival_clock clock;
};

/* Both return 0 or an errno. A sender sets don't-fragment. */
int net_open_sender(struct net_socket *sock, const union net_address *local,
                    const union net_address *peer, int tos, int buffer);
int net_open_receiver(struct net_socket *sock, const union net_address *local, int buffer);
void net_local_address(const struct net_socket *sock, union net_address *address);

/* Reads what is queued, up to a batch, and returns how many. They last until the next call. */
size_t net_receive(struct net_socket *sock, const struct net_datagram **datagrams);
/* Lets the kernel join datagrams. Returns whether it now may. */
bool net_allow_joining(struct net_socket *sock);
/* The socket's drop count since it was opened. A joined batch counts once. */
uint64_t net_drops(struct net_socket *sock);
void net_answer(struct net_socket *sock, const struct net_route *route, const uint8_t *bytes,
                size_t length);

/* Sends `count` contiguous datagrams of `size` bytes. Returns how many left; if that is 0, errno
 * says why. An ICMP error about an earlier packet goes to path_errno and fails nothing. */
unsigned net_send(struct net_socket *sock, const uint8_t *bytes, size_t size, unsigned count);

/* Copies one datagram into the kernel, to be sent by net_release or dropped by net_retract.
 * The first two return whether they worked, with errno set if not. After EAGAIN nothing is
 * pending, and the datagram may be sent again. */
bool net_preload(struct net_socket *sock, const uint8_t *bytes, size_t size);
bool net_release(struct net_socket *sock);
void net_retract(struct net_socket *sock);

/* Reads queued ICMP errors into path_errno, and returns whether there were any. */
bool net_collect_errors(struct net_socket *sock);
void net_wait_writable(const struct net_socket *sock, int timeout_ms);

#endif
