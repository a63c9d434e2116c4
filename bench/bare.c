/* The baseline: a socket loop with segmentation offload, no even spacing and no statistics.
 *
 *     bare send|receive ADDRESS PORT SIZE SECONDS BUFFER RATE
 *
 * RATE is in bit/s, and 0 is flat out. Each end prints the bytes that it moved and the
 * seconds that this took. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>

#define UDP_SEGMENT 103
#define UDP_GRO 104
#define MAX_DATAGRAM 65507
#define BATCH 64
#define HEAD_BYTES 128
#define LONGEST_WAIT_S 10.0
#define LONGEST_SILENCE_S 0.1

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void require(int status, const char *what)
{
    if (status < 0) {
        perror(what);
        exit(1);
    }
}

static void set_option(int fd, int level, int name, int value)
{
    require(setsockopt(fd, level, name, &value, sizeof value), "setsockopt");
}

static void send_all(int fd, int size, double seconds, double rate)
{
    static char bytes[MAX_DATAGRAM];
    memset(bytes, 0x5a, sizeof bytes);
    set_option(fd, IPPROTO_UDP, UDP_SEGMENT, size);
    int segments = MAX_DATAGRAM / size < BATCH ? MAX_DATAGRAM / size : BATCH;
    long long total = 0;
    double began = now();
    for (double time = 0; time < seconds; time = now() - began) {
        if (rate > 0 && 8 * (double)total > rate * time)
            continue;
        ssize_t sent = send(fd, bytes, (size_t)(segments * size), 0);
        total += sent > 0 ? sent : 0;
    }
    printf("%lld %.9f\n", total, now() - began);
}

/* It polls, so the sender never pays for a wake-up, and reads only the head of each batch. */
static void receive_all(int fd)
{
    static char head[HEAD_BYTES];
    static struct mmsghdr messages[BATCH];
    struct iovec vector = {.iov_base = head, .iov_len = sizeof head};
    for (int i = 0; i < BATCH; i++)
        messages[i].msg_hdr = (struct msghdr){.msg_iov = &vector, .msg_iovlen = 1};

    long long total = 0;
    double first = 0, last = now();
    while (now() < last + (total ? LONGEST_SILENCE_S : LONGEST_WAIT_S)) {
        int count = recvmmsg(fd, messages, BATCH, MSG_TRUNC | MSG_DONTWAIT, NULL);
        if (count <= 0)
            continue;
        last = now();
        if (total == 0)
            first = last;
        for (int i = 0; i < count; i++)
            total += messages[i].msg_len;
    }
    printf("%lld %.9f\n", total, last - first);
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET};
    if (argc != 8 || inet_pton(AF_INET, argv[2], &address.sin_addr) != 1 || atoi(argv[4]) < 1) {
        fputs("usage: bare send|receive ADDRESS PORT SIZE SECONDS BUFFER RATE\n", stderr);
        return 2;
    }
    address.sin_port = htons((uint16_t)atoi(argv[3]));
    int fd = socket(AF_INET, SOCK_DGRAM, 0);
    require(fd, "socket");
    set_option(fd, SOL_SOCKET, SO_SNDBUF, atoi(argv[6]));
    set_option(fd, SOL_SOCKET, SO_RCVBUF, atoi(argv[6]));
    if (strcmp(argv[1], "send") == 0) {
        require(connect(fd, (struct sockaddr *)&address, sizeof address), "connect");
        send_all(fd, atoi(argv[4]), atof(argv[5]), atof(argv[7]));
    } else {
        set_option(fd, IPPROTO_UDP, UDP_GRO, 1);
        require(bind(fd, (struct sockaddr *)&address, sizeof address), "bind");
        receive_all(fd);
    }
    return 0;
}
