/* LD_PRELOAD this, as root, to grant every contender the socket buffers that it asks for. The
 * host's own limits, net.core.rmem_max and wmem_max, then need not be changed. */
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

int setsockopt(int fd, int level, int name, const void *value, socklen_t size)
{
    if (level == SOL_SOCKET && (name == SO_RCVBUF || name == SO_SNDBUF))
        name = name == SO_RCVBUF ? SO_RCVBUFFORCE : SO_SNDBUFFORCE;
    return (int)syscall(SYS_setsockopt, fd, level, name, value, size);
}
