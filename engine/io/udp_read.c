/* Reads datagrams from UDP sockets, with their times and addresses. */
#include <errno.h>

#include "io/clock.h"
#include "io/skim.h"
#include "io/udp.h"

/* Few enough whole datagrams at a time to stay in the cache. */
#define WHOLE_BATCH 4
#define WHOLE_BYTES 65536

static int int_of(const struct cmsghdr *item)
{
    int value;
    memcpy(&value, CMSG_DATA(item), sizeof value);
    return value;
}

static void read_stamps(struct port *port, const struct cmsghdr *item,
                        struct net_datagram *datagram, int64_t now)
{
    struct timespec stamps[3]; /* kernel, unused, NIC */
    memcpy(stamps, CMSG_DATA(item), sizeof stamps);
    int64_t utc = stamps[0].tv_sec * SECOND + stamps[0].tv_nsec;
    if (utc)
        datagram->kernel_time = arrival_from_kernel(&port->clock, utc, now);
    datagram->time = arrival_refine(&port->clock, datagram->kernel_time,
                                    stamps[2].tv_sec * SECOND + stamps[2].tv_nsec);
}

static void read_control(struct port *port, struct msghdr *header, struct net_datagram *datagram,
                         int64_t now)
{
    union net_address *local = &datagram->route.local;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
        if (is(item, SOL_SOCKET, SO_TIMESTAMPING)) {
            read_stamps(port, item, datagram, now);
        } else if (is(item, IPPROTO_IP, IP_TOS)) {
            datagram->tos = *CMSG_DATA(item);
        } else if (is(item, IPPROTO_IPV6, IPV6_TCLASS)) {
            datagram->tos = int_of(item);
        } else if (is(item, IPPROTO_IP, IP_TTL) || is(item, IPPROTO_IPV6, IPV6_HOPLIMIT)) {
            datagram->ttl = int_of(item);
        } else if (is(item, IPPROTO_UDP, UDP_GRO)) {
            datagram->segment = (size_t)max_i64(int_of(item), 1);
        } else if (is(item, IPPROTO_IP, IP_PKTINFO)) {
            struct in_pktinfo info;
            memcpy(&info, CMSG_DATA(item), sizeof info);
            local->v4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = info.ipi_spec_dst};
            datagram->interface = info.ipi_ifindex;
        } else if (is(item, IPPROTO_IPV6, IPV6_PKTINFO)) {
            struct in6_pktinfo info;
            memcpy(&info, CMSG_DATA(item), sizeof info);
            local->v6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_addr = info.ipi6_addr};
            datagram->interface = (int)info.ipi6_ifindex;
        }
    }
}

/* How many datagrams one call reads, how much of each, and how far apart it puts them. */
struct reading {
    unsigned batch;
    size_t room;
    size_t stride;
    int flags;
};

static const struct reading HEADS = {BATCH, NET_HEAD_BYTES, NET_HEAD_BYTES, 0};
static const struct reading WHOLES = {WHOLE_BATCH, WHOLE_BYTES, WHOLE_BYTES, 0};
static const struct reading PEEKS = {SKIM_BATCH, NET_HEAD_BYTES, WHOLE_BYTES, MSG_PEEK};

/* Where each reader's datagrams go. What is never used takes no memory. */
static struct room {
    _Alignas(4096) uint8_t bytes[SKIM_BATCH * WHOLE_BYTES];
    struct control controls[BATCH];
    struct net_datagram datagrams[BATCH];
} rooms[MAX_FLOWS];

static unsigned read_batch(struct port *port, int fd, struct reading how,
                           struct net_datagram *datagrams)
{
    _Static_assert(SKIM_BATCH >= WHOLE_BATCH, "one buffer serves both");
    uint8_t *bytes = rooms[port->reader].bytes;
    struct control *controls = rooms[port->reader].controls;
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH];

    for (unsigned i = 0; i < how.batch; i++) {
        vectors[i] = (struct iovec){.iov_base = bytes + i * how.stride, .iov_len = how.room};
        messages[i].msg_hdr = (struct msghdr){
            .msg_name = &datagrams[i].route.peer,
            .msg_namelen = sizeof datagrams[i].route.peer,
            .msg_iov = &vectors[i],
            .msg_iovlen = 1,
            .msg_control = &controls[i],
            .msg_controllen = sizeof controls[i],
        };
    }
    int count = recvmmsg(fd, messages, how.batch, MSG_TRUNC | how.flags, NULL);
    /* The kernel skips a datagram with a bad checksum, so only an empty queue ends a batch early.
     * Any error but EAGAIN is about an earlier send, and says nothing of the queue. */
    port->drained = count < 0 ? errno == EAGAIN : count < (int)how.batch;
    if (count <= 0)
        return 0;

    int64_t now = clock_now();
    arrival_sync(&port->clock, clock_utc_offset(), now);
    for (int i = 0; i < count; i++) {
        struct net_datagram *datagram = &datagrams[i];
        datagram->bytes = vectors[i].iov_base;
        datagram->length = datagram->segment = messages[i].msg_len;
        datagram->captured = min_u64(datagram->length, how.room);
        datagram->kernel_time = datagram->time = now;
        datagram->tos = datagram->ttl = -1;
        datagram->interface = 0;
        datagram->route.local.any.sa_family = 0;
        read_control(port, &messages[i].msg_hdr, datagram, now);
    }
    return (unsigned)count;
}

/* When the first queued datagram came, or INT64_MAX if there is none. */
static int64_t first_arrival(int fd)
{
    struct control control;
    struct msghdr header = {.msg_control = &control, .msg_controllen = sizeof control};
    struct timespec stamp = {0};
    if (recvmsg(fd, &header, MSG_PEEK) < 0)
        return errno == EAGAIN ? INT64_MAX : 0;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(&header); item; item = CMSG_NXTHDR(&header, item)) {
        if (is(item, SOL_SOCKET, SO_TIMESTAMPING))
            memcpy(&stamp, CMSG_DATA(item), sizeof stamp);
    }
    return stamp.tv_sec * SECOND + stamp.tv_nsec;
}

static size_t read_socket(struct port *port, int fd, bool may_skim, struct net_datagram *datagrams)
{
    bool gro = fd == port->handle ? port->gro : port->shortcut_gro;
    if (may_skim && gro && port->skim && !port->skim_failed && !port->whole) {
        if (skim_begin(fd)) {
            unsigned count = read_batch(port, fd, PEEKS, datagrams);
            if (count == 0 || skim_finish(fd, datagrams, count))
                return count;
        }
        port->skim_failed = true;
    }
    return read_batch(port, fd, port->whole || gro ? WHOLES : HEADS, datagrams);
}

size_t udp_receive(struct port *port, const struct net_datagram **result)
{
    struct net_datagram *datagrams = rooms[port->reader].datagrams;
    *result = datagrams;
    if (!port->shortcut)
        return read_socket(port, port->handle, true, datagrams);
    int64_t other = first_arrival(port->handle);
    if (LIKELY(other == INT64_MAX))
        return read_socket(port, port->shortcut, true, datagrams);
    /* A stream that moves from one socket to the other must not seem to be reordered. */
    int older = first_arrival(port->shortcut) < other ? port->shortcut : port->handle;
    size_t count = read_socket(port, older, false, datagrams);
    port->drained = false;
    return count;
}
