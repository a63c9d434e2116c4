/* The back end of UDP sockets, in real time. This file opens them, and follows their errors. */
#include "io/udp.h"

#include <errno.h>
#include <netinet/icmp6.h>
#include <netinet/ip_icmp.h>
#include <poll.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <linux/errqueue.h>
#include <linux/filter.h>
#include <linux/net_tstamp.h>

#include "io/address.h"
#include "io/clock.h"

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

static void udp_enable_gro(struct port *port)
{
    port->gro = set_option(port, IPPROTO_UDP, UDP_GRO, 1);
}

/* The kernel finds a connected socket without looking up a route, but only one for each port. */
static void udp_expect(struct port *port, const struct net_route *route, bool gro)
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
        port->shortcut_gro = gro && set_option(&second, IPPROTO_UDP, UDP_GRO, 1);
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

bool udp_collect_errors(struct port *port)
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
