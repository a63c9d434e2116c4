/* Sends datagrams on UDP sockets: singly, in batches, loaded ahead, or at a launch time. */
#include <errno.h>
#include <time.h>

#include <linux/net_tstamp.h>

#include "io/address.h"
#include "io/clock.h"
#include "io/udp.h"

/* At one send, while each reports a new ICMP error. */
#define MOST_ATTEMPTS 64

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

int udp_enable_launch(struct port *port, enum launch queue)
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

unsigned udp_send(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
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

bool udp_send_probe(struct port *port, const uint8_t *bytes, size_t size, unsigned ttl)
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

void udp_answer(struct port *port, const struct net_route *route, const uint8_t *bytes,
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

bool udp_preload(struct port *port, const uint8_t *bytes, size_t size)
{
    /* Only as a batch, even of one, does a pending datagram leave its checksum to the NIC. */
    if (port->gso)
        return send_segmented(port, bytes, size, 1, MSG_MORE) > 0;
    return send(port->handle, bytes, size, MSG_MORE) >= 0;
}

bool udp_release(struct port *port)
{
    if (send(port->handle, "", 0, 0) >= 0)
        return true;
    /* After a possible ICMP error, the send that follows finds out whose failure it was. */
    if (give_up_gso(port) || may_be_icmp(errno))
        errno = EAGAIN;
    return false;
}

/* The kernel discards a pending datagram when an addition would make it too large. */
void udp_retract(struct port *port)
{
    static uint8_t excess[UINT16_MAX];
    send(port->handle, excess, sizeof excess, MSG_MORE);
    udp_collect_errors(port);
}
