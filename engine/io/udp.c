/* The back end of UDP sockets, in real time. */
#include "io/io.h"

#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include <linux/errqueue.h>
#include <linux/filter.h>
#include <linux/net_tstamp.h>

#include "io/address.h"
#include "io/clock.h"
#include "io/skim.h"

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

#define BATCH 64
/* Few enough whole datagrams at a time to stay in the cache. */
#define WHOLE_BATCH 4
#define WHOLE_BYTES 65536
/* At one send, while each reports a new ICMP error. */
#define MOST_ATTEMPTS 64

struct control {
    _Alignas(struct cmsghdr) char bytes[256];
};

static bool set_option(const struct port *port, int level, int name, int value)
{
    return setsockopt(port->handle, level, name, &value, sizeof value) == 0;
}

static bool set_ip_option(const struct port *port, int v4_name, int v6_name, int value)
{
    return port->local.any.sa_family == AF_INET ? set_option(port, IPPROTO_IP, v4_name, value)
                                                : set_option(port, IPPROTO_IPV6, v6_name, value);
}

static bool open_socket(struct port *port, int family, int buffer_option, int buffer)
{
    *port = (struct port){.local.any.sa_family = (sa_family_t)family};
    port->handle = socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (port->handle < 0)
        return false;

    /* The kernel silently caps the size, and reports twice what it granted. */
    socklen_t size = sizeof port->buffer_granted;
    set_option(port, SOL_SOCKET, buffer_option, buffer);
    getsockopt(port->handle, SOL_SOCKET, buffer_option, &port->buffer_granted, &size);
    port->buffer_granted /= 2;

    /* NIC stamps come only if the administrator has turned them on for the interface. */
    port->kernel_stamps =
        set_option(port, SOL_SOCKET, SO_TIMESTAMPING,
                   SOF_TIMESTAMPING_RX_SOFTWARE | SOF_TIMESTAMPING_SOFTWARE |
                       SOF_TIMESTAMPING_RX_HARDWARE | SOF_TIMESTAMPING_RAW_HARDWARE);
    return family == AF_INET || set_option(port, IPPROTO_IPV6, IPV6_V6ONLY, 1);
}

static bool learn_local_address(struct port *port)
{
    socklen_t length = sizeof port->local;
    return getsockname(port->handle, &port->local.any, &length) == 0;
}

static int close_after_error(struct port *port)
{
    int error = errno;
    if (port->handle >= 0)
        close(port->handle);
    port->handle = -1;
    return error;
}

static int udp_connect(struct port *port, const union net_address *local,
                       const union net_address *peer, int tos, int buffer)
{
    _Static_assert(IP_PMTUDISC_DO == IPV6_PMTUDISC_DO, "one value serves both families");
    /* Without IP_RECVERR a drop in our own queue would look like a successful send. */
    if (!open_socket(port, peer->any.sa_family, SO_SNDBUF, buffer) ||
        !set_ip_option(port, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_DO) ||
        !set_ip_option(port, IP_RECVERR, IPV6_RECVERR, 1) ||
        !set_ip_option(port, IP_TOS, IPV6_TCLASS, tos) ||
        bind(port->handle, &local->any, address_length(local)) != 0 ||
        connect(port->handle, &peer->any, address_length(peer)) != 0 || !learn_local_address(port))
        return close_after_error(port);
    set_option(port, SOL_SOCKET, SO_RCVBUF, buffer); /* for the echoes of a latency test */
    /* A kernel that lacks segmentation would ignore the request and send one huge datagram. */
    port->gso = set_option(port, IPPROTO_UDP, UDP_SEGMENT, 0);
    return 0;
}

/* `sharing` is the option that lets it join another socket on its port, or 0. */
static int open_listener(struct port *port, const union net_address *local, int buffer, int sharing)
{
    if (!open_socket(port, local->any.sa_family, SO_RCVBUF, buffer) ||
        (sharing && !set_option(port, SOL_SOCKET, sharing, 1)) ||
        !set_ip_option(port, IP_PKTINFO, IPV6_RECVPKTINFO, 1) ||
        !set_ip_option(port, IP_RECVTOS, IPV6_RECVTCLASS, 1) ||
        !set_ip_option(port, IP_RECVTTL, IPV6_RECVHOPLIMIT, 1) ||
        bind(port->handle, &local->any, address_length(local)) != 0 || !learn_local_address(port))
        return close_after_error(port);
    return 0;
}

/* It never shares the port with a socket that was there before, such as another run's. */
static int udp_listen(struct port *port, const union net_address *local, int buffer)
{
    return open_listener(port, local, buffer, 0);
}

static bool udp_spread(struct port *const *ports, unsigned count, size_t flow_at)
{
    /* No sequence number has the bytes "ON" of a message's "UDPMON". A datagram that is too short
     * for a load goes to the first port. */
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_H | BPF_ABS, 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 'O' << 8 | 'N', 3, 0),
        BPF_STMT(BPF_LD | BPF_B | BPF_ABS, (uint32_t)flow_at),
        BPF_STMT(BPF_ALU | BPF_MOD | BPF_K, count),
        BPF_STMT(BPF_RET | BPF_A, 0),
        BPF_STMT(BPF_RET | BPF_K, 0),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    struct port *first = ports[0];
    unsigned open = 1;
    /* The kernel takes the program only once a second socket has joined. Until then that socket
     * may be given a greeting, which any worker can answer. */
    bool good = set_option(first, SOL_SOCKET, SO_REUSEPORT, 1);
    while (good && open < count) {
        good = open_listener(ports[open], &first->local, first->buffer_granted, SO_REUSEPORT) == 0;
        ports[open]->reader = open;
        open += good;
    }
    if (good && setsockopt(first->handle, SOL_SOCKET, SO_ATTACH_REUSEPORT_CBPF, &program,
                           sizeof program) == 0)
        return true;
    while (--open)
        close_after_error(ports[open]);
    return false;
}

static bool is(const struct cmsghdr *item, int level, int type)
{
    return item->cmsg_level == level && item->cmsg_type == type;
}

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
    if (may_skim && port->gro && port->skim && !port->skim_failed && !port->whole) {
        if (skim_begin(fd)) {
            unsigned count = read_batch(port, fd, PEEKS, datagrams);
            if (count == 0 || skim_finish(fd, datagrams, count))
                return count;
        }
        port->skim_failed = true;
    }
    return read_batch(port, fd, port->whole || port->gro ? WHOLES : HEADS, datagrams);
}

static size_t udp_receive(struct port *port, const struct net_datagram **result)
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

static void udp_enable_gro(struct port *port)
{
    port->gro = set_option(port, IPPROTO_UDP, UDP_GRO, 1);
}

/* The kernel finds a connected socket without looking up a route, but only one for each port. */
static void udp_expect(struct port *port, const struct net_route *route)
{
    struct port second;
    union net_address local = route->local;
    _Static_assert(offsetof(struct sockaddr_in, sin_port) ==
                       offsetof(struct sockaddr_in6, sin6_port),
                   "one place serves both families");
    local.v4.sin_port = port->local.v4.sin_port;
    if (!port->kernel_stamps || !set_option(port, SOL_SOCKET, SO_REUSEADDR, 1))
        return;
    if (open_listener(&second, &local, port->buffer_granted, SO_REUSEADDR) == 0) {
        /* If this fails it is still read, for it may already hold packets. */
        (void)!connect(second.handle, &route->peer.any, address_length(&route->peer));
        set_option(&second, IPPROTO_UDP, UDP_GRO, port->gro);
        set_option(&second, SOL_SOCKET, SO_REUSEADDR, 0);
        port->shortcut = second.handle;
    }
    set_option(port, SOL_SOCKET, SO_REUSEADDR, 0);
}

static void add_drops(struct port *port, int fd, uint32_t *read)
{
    uint32_t info[MEMINFO_DROPS + 1] = {0};
    socklen_t size = sizeof info;
    if (getsockopt(fd, SOL_SOCKET, SO_MEMINFO, info, &size) == 0) {
        port->drops += info[MEMINFO_DROPS] - *read; /* the kernel's count wraps */
        *read = info[MEMINFO_DROPS];
    }
}

static uint64_t udp_drops(struct port *port)
{
    add_drops(port, port->handle, &port->drops_read);
    if (port->shortcut)
        add_drops(port, port->shortcut, &port->shortcut_drops_read);
    return port->drops;
}

/* Adds an item to those that the header has in `control`. */
static void attach(struct msghdr *header, struct control *control, int level, int type,
                   const void *data, size_t size)
{
    struct cmsghdr *item = (void *)(control->bytes + header->msg_controllen);
    memset(item, 0, CMSG_SPACE(size));
    header->msg_control = control;
    header->msg_controllen += CMSG_SPACE(size);
    item->cmsg_level = level;
    item->cmsg_type = type;
    item->cmsg_len = CMSG_LEN(size);
    memcpy(CMSG_DATA(item), data, size);
}

static enum net_reply reply_of(const struct sock_extended_err *error, bool from_peer)
{
    bool v4 = error->ee_origin == SO_EE_ORIGIN_ICMP;
    unsigned code = error->ee_code;
    if (error->ee_type == (v4 ? ICMP_TIME_EXCEEDED : ICMP6_TIME_EXCEEDED))
        return NET_EXPIRED;
    if (error->ee_errno == EMSGSIZE)
        return NET_TOO_BIG;
    if (error->ee_errno == ECONNREFUSED && from_peer)
        return NET_REACHED;
    bool filtered =
        v4 ? error->ee_type == ICMP_DEST_UNREACH &&
                 (code == ICMP_NET_ANO || code == ICMP_HOST_ANO || code == ICMP_PKT_FILTERED)
           : error->ee_errno == EACCES;
    return filtered ? NET_PROHIBITED : NET_UNREACHABLE;
}

/* Returns the errno of a queued error if it came by ICMP, and otherwise 0. */
static int read_error(struct port *port, struct msghdr *header, struct net_error *error)
{
    struct net_report *report = &error->report;
    int64_t now = clock_now();
    int number = 0;
    arrival_sync(&port->clock, clock_utc_offset(), now);
    report->time = now;
    for (struct cmsghdr *item = CMSG_FIRSTHDR(header); item; item = CMSG_NXTHDR(header, item)) {
        if (is(item, SOL_SOCKET, SO_TIMESTAMPING)) {
            struct timespec stamp;
            memcpy(&stamp, CMSG_DATA(item), sizeof stamp);
            int64_t utc = stamp.tv_sec * SECOND + stamp.tv_nsec;
            report->time = utc ? arrival_from_kernel(&port->clock, utc, now) : now;
        } else if (is(item, IPPROTO_IP, IP_RECVERR) || is(item, IPPROTO_IPV6, IPV6_RECVERR)) {
            struct sock_extended_err detail;
            memcpy(&detail, CMSG_DATA(item), sizeof detail);
            if (detail.ee_origin != SO_EE_ORIGIN_ICMP && detail.ee_origin != SO_EE_ORIGIN_ICMP6)
                return 0;
            memcpy(&report->from, CMSG_DATA(item) + sizeof detail,
                   min_u64(item->cmsg_len - CMSG_LEN(sizeof detail), sizeof report->from));
            report->reply = reply_of(&detail, net_same_host(&report->from, &error->to));
            report->mtu = report->reply == NET_TOO_BIG ? detail.ee_info : 0;
            number = (int)detail.ee_errno;
        }
    }
    return number;
}

static bool udp_collect_errors(struct port *port)
{
    bool from_path = false;
    for (int i = 0; i < BATCH; i++) {
        struct control control;
        uint8_t quote[NET_HEAD_BYTES];
        struct net_error error = {.quote = quote};
        struct iovec vector = {.iov_base = quote, .iov_len = sizeof quote};
        struct msghdr header = {
            .msg_name = &error.to,
            .msg_namelen = sizeof error.to,
            .msg_iov = &vector,
            .msg_iovlen = 1,
            .msg_control = &control,
            .msg_controllen = sizeof control,
        };
        ssize_t quoted = recvmsg(port->handle, &header, MSG_ERRQUEUE);
        if (quoted < 0)
            break;
        error.quoted = (size_t)quoted;
        int number = read_error(port, &header, &error);
        from_path |= number != 0;
        if (number == 0 || (port->claim_error && port->claim_error(port->context, &error)))
            continue;
        port->path_errno = number;
        /* This host makes the error itself when a neighbour does not answer. */
        port->neighbour_failures +=
            number == EHOSTUNREACH && net_same_host(&port->local, &error.report.from);
    }
    return from_path;
}

static int udp_enable_launch(struct port *port, enum launch queue)
{
    struct sock_txtime setting = {.clockid = queue == LAUNCH_ETF ? CLOCK_TAI : CLOCK_MONOTONIC};
    if (setsockopt(port->handle, SOL_SOCKET, SO_TXTIME, &setting, sizeof setting) != 0)
        return errno;
    port->launch = queue;
    port->launch_offset = queue == LAUNCH_ETF ? clock_tai_offset() : 0;
    return 0;
}

static void attach_launch(const struct port *port, struct msghdr *header, struct control *control)
{
    /* The etf queue drops a packet that has no time. */
    if (port->launch != LAUNCH_ETF && !port->launch_at && !port->launch_after)
        return;
    int64_t time = port->launch_at ? port->launch_at
                                   : clock_now() + max_i64(port->launch_after, LAUNCH_MARGIN);
    time += port->launch_offset;
    attach(header, control, SOL_SOCKET, SCM_TXTIME, &time, sizeof time);
}

static int send_launched(struct port *port, const uint8_t *bytes, size_t size)
{
    struct control control;
    struct iovec vector = {.iov_base = (void *)bytes, .iov_len = size};
    struct msghdr header = {.msg_iov = &vector, .msg_iovlen = 1};
    attach_launch(port, &header, &control);
    return sendmsg(port->handle, &header, 0) < 0 ? -1 : 1;
}

static int send_segmented(struct port *port, const uint8_t *bytes, size_t size, unsigned count,
                          int flags)
{
    struct control control;
    struct iovec vector = {.iov_base = (void *)bytes, .iov_len = size * count};
    struct msghdr header = {.msg_iov = &vector, .msg_iovlen = 1};
    uint16_t segment = (uint16_t)size;
    attach(&header, &control, IPPROTO_UDP, UDP_SEGMENT, &segment, sizeof segment);
    attach_launch(port, &header, &control);
    return sendmsg(port->handle, &header, flags) < 0 ? -1 : (int)count;
}

/* After a failed send. EIO: an older kernel, and an interface without checksum offload. */
static bool give_up_gso(struct port *port)
{
    if (!port->gso || (errno != EIO && errno != EINVAL))
        return false;
    port->gso = false;
    return true;
}

static int send_each(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    struct mmsghdr messages[BATCH];
    struct iovec vectors[BATCH];
    count = (unsigned)min_u64(count, BATCH);
    for (unsigned i = 0; i < count; i++) {
        vectors[i] = (struct iovec){.iov_base = (void *)(bytes + i * size), .iov_len = size};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i], .msg_iovlen = 1};
    }
    return sendmmsg(port->handle, messages, count, 0);
}

static int send_once(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    if (count > 1 && port->gso) {
        int sent = send_segmented(port, bytes, size, count, 0);
        if (sent > 0 || !give_up_gso(port))
            return sent;
    }
    if (port->launch)
        return send_launched(port, bytes, size);
    if (count == 1)
        return send(port->handle, bytes, size, 0) < 0 ? -1 : 1;
    return send_each(port, bytes, size, count);
}

/* Whether an ICMP error can make a send fail like this. Its report may be gone from the queue. */
static bool may_be_icmp(int error)
{
    return error == ECONNREFUSED || error == EHOSTUNREACH || error == ENETUNREACH ||
           error == EHOSTDOWN || error == ENONET || error == EACCES || error == ENOPROTOOPT ||
           error == EPROTO;
}

/* After a failed send: whether it only reported an ICMP error about an earlier packet. That also
 * clears the error, so a failure that repeats with nothing in the queue is this host's. */
static bool may_try_again(struct port *port, int *unexplained)
{
    int error = errno;
    if (error == EAGAIN || error == ENOBUFS)
        return false;
    *unexplained = udp_collect_errors(port) ? 0 : *unexplained + 1;
    errno = error;
    return *unexplained == 0 || (*unexplained <= 2 && may_be_icmp(error));
}

static unsigned udp_send(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    int unexplained = 0;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int sent = send_once(port, bytes, size, count);
        if (LIKELY(sent > 0))
            return (unsigned)sent;
        if (!may_try_again(port, &unexplained))
            break;
    }
    return 0;
}

static bool send_message(struct port *port, const struct msghdr *header)
{
    int unexplained = 0;
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        if (sendmsg(port->handle, header, 0) >= 0)
            return true;
        if (!may_try_again(port, &unexplained))
            break;
    }
    return false;
}

static void attach_ttl(const struct port *port, struct msghdr *header, struct control *control,
                       int ttl)
{
    if (port->local.any.sa_family == AF_INET)
        attach(header, control, IPPROTO_IP, IP_TTL, &ttl, sizeof ttl);
    else
        attach(header, control, IPPROTO_IPV6, IPV6_HOPLIMIT, &ttl, sizeof ttl);
}

static bool udp_send_probe(struct port *port, const uint8_t *bytes, size_t size, unsigned ttl)
{
    _Static_assert(IP_PMTUDISC_PROBE == IPV6_PMTUDISC_PROBE, "one value serves both families");
    struct control control;
    struct iovec vector = {.iov_base = (void *)bytes, .iov_len = size};
    struct msghdr header = {.msg_iov = &vector, .msg_iovlen = 1};
    attach_ttl(port, &header, &control, (int)ttl);
    attach_launch(port, &header, &control);
    bool sent = send_message(port, &header);
    if (sent || errno != EMSGSIZE)
        return sent;
    /* The kernel remembers a narrow link, but the probe is to find out where that is. */
    set_ip_option(port, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_PROBE);
    sent = send_message(port, &header);
    int error = errno;
    set_ip_option(port, IP_MTU_DISCOVER, IPV6_MTU_DISCOVER, IP_PMTUDISC_DO);
    errno = error;
    return sent;
}

static void udp_answer(struct port *port, const struct net_route *route, const uint8_t *bytes,
                       size_t length, unsigned ttl)
{
    struct control control;
    struct iovec vector = {.iov_base = (void *)bytes, .iov_len = length};
    struct msghdr header = {
        .msg_name = (void *)&route->peer,
        .msg_namelen = address_length(&route->peer),
        .msg_iov = &vector,
        .msg_iovlen = 1,
    };
    if (route->local.any.sa_family == AF_INET) {
        struct in_pktinfo info = {.ipi_spec_dst = route->local.v4.sin_addr};
        attach(&header, &control, IPPROTO_IP, IP_PKTINFO, &info, sizeof info);
    } else if (route->local.any.sa_family == AF_INET6) {
        struct in6_pktinfo info = {.ipi6_addr = route->local.v6.sin6_addr};
        attach(&header, &control, IPPROTO_IPV6, IPV6_PKTINFO, &info, sizeof info);
    }
    if (ttl)
        attach_ttl(port, &header, &control, (int)ttl);
    send_message(port, &header); /* The sender asks again if this is lost. */
}

static void udp_keep_errors(struct port *port, bool keep)
{
    /* The kernel would give the errors to the connected socket. */
    if (keep && port->shortcut) {
        udp_drops(port);
        close(port->shortcut);
        port->shortcut = 0;
    }
    set_ip_option(port, IP_RECVERR, IPV6_RECVERR, keep);
}

static bool udp_preload(struct port *port, const uint8_t *bytes, size_t size)
{
    /* Only as a batch, even of one, does a pending datagram leave its checksum to the NIC. */
    if (port->gso)
        return send_segmented(port, bytes, size, 1, MSG_MORE) > 0;
    return send(port->handle, bytes, size, MSG_MORE) >= 0;
}

static bool udp_release(struct port *port)
{
    if (send(port->handle, "", 0, 0) >= 0)
        return true;
    /* After a possible ICMP error, the send that follows finds out whose failure it was. */
    if (give_up_gso(port) || may_be_icmp(errno))
        errno = EAGAIN;
    return false;
}

/* The kernel discards a pending datagram when an addition would make it too large. */
static void udp_retract(struct port *port)
{
    static uint8_t excess[UINT16_MAX];
    send(port->handle, excess, sizeof excess, MSG_MORE);
    udp_collect_errors(port);
}

static void udp_wait(struct port *port, int fd, int64_t timeout)
{
    struct pollfd files[] = {
        {.fd = fd, .events = POLLIN},
        {.fd = port->handle, .events = POLLIN},
        {.fd = port->shortcut ? port->shortcut : -1, .events = POLLIN},
    };
    struct timespec time = to_timespec(timeout);
    ppoll(files, 3, &time, NULL);
}

static void udp_wait_writable(struct port *port, int64_t timeout)
{
    struct timespec time = to_timespec(timeout);
    ppoll(&(struct pollfd){.fd = port->handle, .events = POLLOUT}, 1, &time, NULL);
}

const struct io io_udp = {
    .now = clock_now,
    .cpu_time = clock_cpu_time,
    .thread_time = clock_thread_time,
    .utc_offset = clock_utc_offset,
    .sleep_until = clock_sleep_until,
    .spin_until = clock_spin_until,
    .receive = udp_receive,
    .wait = udp_wait,
    .drops = udp_drops,
    .listen = udp_listen,
    .spread = udp_spread,
    .enable_gro = udp_enable_gro,
    .expect = udp_expect,
    .answer = udp_answer,
    .keep_errors = udp_keep_errors,
    .connect = udp_connect,
    .enable_launch = udp_enable_launch,
    .send = udp_send,
    .send_probe = udp_send_probe,
    .preload = udp_preload,
    .release = udp_release,
    .retract = udp_retract,
    .collect_errors = udp_collect_errors,
    .wait_writable = udp_wait_writable,
};
