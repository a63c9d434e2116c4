/* LD_PRELOAD this to give the engine an older or a slower kernel. SHIM_FAULTS lists the faults, and
 * each one that strikes leaves a file of its name in the folder SHIM_LOG. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define UDP_SEGMENT 103
#define UDP_GRO 104
#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))

static bool strikes(const char *fault)
{
    if (strcmp(program_invocation_short_name, "udpmon-engine") != 0 ||
        !strstr(getenv("SHIM_FAULTS"), fault))
        return false;
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("SHIM_LOG"), fault);
    close(open(path, O_CREAT | O_WRONLY, 0600));
    return true;
}

static int fail(int error)
{
    errno = error;
    return -1;
}

static void take_time(void)
{
    static _Thread_local unsigned calls;
    if (strikes("slow-sends"))
        usleep(1000);
    if (++calls % 100 == 0 && strikes("stalls"))
        usleep(4000);
}

int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
    if ((level == IPPROTO_UDP && name == UDP_SEGMENT && strikes("no-segment")) ||
        (level == IPPROTO_UDP && name == UDP_GRO && strikes("no-gro")) ||
        (level == SOL_SOCKET && name == SO_TIMESTAMPING && strikes("no-stamps")) ||
        (level == SOL_SOCKET && name == SO_ATTACH_REUSEPORT_CBPF && strikes("no-steering")) ||
        (level == SOL_SOCKET && name == SO_REUSEADDR && strikes("no-connect")) ||
        (level == SOL_SOCKET && name == SO_TXTIME && strikes("no-txtime")) ||
        (level == SOL_SOCKET && name == SO_PEEK_OFF && strikes("no-peek")))
        return fail(ENOPROTOOPT);
    if (level == SOL_SOCKET && ((name == SO_PEEK_OFF && strikes("peek-ignored")) ||
                                (name == SO_ATTACH_REUSEPORT_CBPF && strikes("steering-ignored"))))
        return 0;
    return REAL(setsockopt)(fd, level, name, value, size);
}

static _Thread_local bool pending_as_batch;

static bool may_preload(const char *packet, bool as_batch)
{
    if (strikes("no-preload"))
        return false;
    if (*packet % 2 && strikes("late-odd-preloads"))
        usleep(20000); /* A data packet begins with the low byte of its number. */
    pending_as_batch = as_batch;
    return true;
}

ssize_t sendmsg(int fd, const struct msghdr *header, int flags)
{
    const struct cmsghdr *item = CMSG_FIRSTHDR(header);
    if (flags & MSG_MORE) {
        if (!may_preload(header->msg_iov->iov_base, true))
            return fail(ENOMEM);
    } else if (item && item->cmsg_level == IPPROTO_UDP) {
        if (strikes("segment-eio"))
            return fail(EIO);
        take_time();
    }
    return REAL(sendmsg)(fd, header, flags);
}

int sendmmsg(int fd, struct mmsghdr *messages, unsigned count, int flags)
{
    take_time();
    return REAL(sendmmsg)(fd, messages, count > 2 && strikes("short-count") ? 2 : count, flags);
}

ssize_t send(int fd, const void *bytes, size_t size, int flags)
{
    static char excess[UINT16_MAX];
    if (flags & MSG_MORE) {
        if (!may_preload(bytes, false))
            return fail(ENOMEM);
    } else if (size == 0 && pending_as_batch && strikes("segment-eio")) {
        REAL(send)(fd, excess, sizeof excess, MSG_MORE); /* This discards what is pending. */
        return fail(EIO);
    } else {
        take_time();
    }
    return REAL(send)(fd, bytes, size, flags);
}

/* A slow disk takes 0.2 s to write a block of 4 MiB, which is 168 Mbit/s, and 0.4 s to read it. */
ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    if (strikes("disk-error"))
        return fail(EIO);
    if (strikes("slow-writes"))
        usleep(200000);
    return REAL(pwrite)(fd, bytes, size, offset);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    if (strikes("slow-reads"))
        usleep(400000);
    return REAL(pread)(fd, bytes, size, offset);
}
