#include "io/skim.h"

#include <sys/socket.h>

static bool seek(int fd, size_t offset)
{
    int value = (int)offset;
    return setsockopt(fd, SOL_SOCKET, SO_PEEK_OFF, &value, sizeof value) == 0;
}

static bool is_at(int fd, size_t offset)
{
    int value;
    socklen_t size = sizeof value;
    return getsockopt(fd, SOL_SOCKET, SO_PEEK_OFF, &value, &size) == 0 && (size_t)value == offset;
}

/* Reads `bytes` from place `at` of each datagram. */
static bool read_each(int fd, const struct net_datagram *datagrams, unsigned count, size_t at,
                      size_t bytes, int flags)
{
    struct mmsghdr messages[SKIM_BATCH];
    struct iovec vectors[SKIM_BATCH];
    for (unsigned i = 0; i < count; i++) {
        vectors[i] =
            (struct iovec){.iov_base = (void *)(datagrams[i].bytes + at), .iov_len = bytes};
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &vectors[i], .msg_iovlen = 1};
    }
    return recvmmsg(fd, messages, count, flags | MSG_TRUNC, NULL) == (int)count;
}

/* With MSG_TRUNC a peek moves on by the datagram's whole length. Among datagrams that are alike it
 * therefore lands at the same place in the next, and one call reads that place in them all. */
static bool read_heads(int fd, const struct net_datagram *alike, unsigned count, size_t offset)
{
    if (alike->length <= alike->segment)
        return true;
    if (alike->segment < PORT_LEAST_SKIM)
        return seek(fd, offset + 1) && read_each(fd, alike, count, 1, alike->length - 1, MSG_PEEK);
    for (size_t at = alike->segment; at < alike->length; at += alike->segment) {
        if (!seek(fd, offset + at) || !read_each(fd, alike, count, at, NET_HEAD_BYTES, MSG_PEEK))
            return false;
    }
    return true;
}

bool skim_begin(int fd)
{
    return seek(fd, 0);
}

bool skim_finish(int fd, struct net_datagram *datagrams, unsigned count)
{
    size_t offset = 0;
    for (unsigned i = 0; i < count; i++) {
        offset += datagrams[i].length;
        datagrams[i].captured = datagrams[i].length;
    }
    if (!is_at(fd, offset))
        return false;

    offset = 0;
    for (unsigned first = 0, end = 0; first < count; first = end) {
        const struct net_datagram *alike = &datagrams[first];
        while (end < count && datagrams[end].length == alike->length &&
               datagrams[end].segment == alike->segment)
            end++;
        if (!read_heads(fd, alike, end - first, offset))
            return false;
        offset += (end - first) * alike->length;
    }
    read_each(fd, datagrams, count, 0, 0, 0);
    return true;
}
