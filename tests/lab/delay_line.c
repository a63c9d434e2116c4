/* Delays every frame that the kernel sends to a TAP device, and hands it back in the same order.
 *
 *     delay-line DEVICE DELAY_US WANDER_US
 *
 * The delay drifts between DELAY_US and DELAY_US + WANDER_US. The program prints "ready" once the
 * device exists, and ends when its standard input closes. It never drops a frame: if it cannot
 * keep or deliver one, it says why and ends with status 1. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define SECOND 1000000000LL
#define MOST_HELD_BYTES (1LL << 30)

struct frame {
    struct frame *next;
    int64_t due;
    size_t length;
    unsigned char bytes[];
};

struct queue {
    struct frame *first, *last;
    int64_t bytes;
};

/* The extra delay moves in straight lines, each to a random point of the band. */
struct wander {
    int64_t band;
    int64_t start, end;
    double from, to;
};

static int64_t now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int64_t extra_delay(struct wander *wander, int64_t time)
{
    if (time >= wander->end) {
        wander->start = time;
        wander->end = time + (int64_t)((0.25 + 0.75 * drand48()) * SECOND);
        wander->from = wander->to;
        wander->to = drand48();
    }
    double along = (double)(time - wander->start) / (double)(wander->end - wander->start);
    return (int64_t)((wander->from + along * (wander->to - wander->from)) * (double)wander->band);
}

static int open_tap(const char *name)
{
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    snprintf(request.ifr_name, sizeof request.ifr_name, "%s", name);
    int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK);
    if (tap < 0 || ioctl(tap, TUNSETIFF, &request) != 0)
        err(1, "cannot make the TAP device %s", name);
    return tap;
}

/* Takes one frame from the device, if one is waiting. */
static void take(int tap, struct queue *queue, int64_t delay, struct wander *wander)
{
    static unsigned char bytes[1 << 16];
    ssize_t length = read(tap, bytes, sizeof bytes);
    if (length < 0 && errno == EAGAIN)
        return;
    if (length < 0)
        err(1, "cannot read a frame");
    struct frame *frame = malloc(sizeof *frame + (size_t)length);
    queue->bytes += length;
    if (!frame || queue->bytes > MOST_HELD_BYTES)
        errx(1, "no room for a frame");
    int64_t time = now();
    frame->next = NULL;
    frame->due = time + delay + extra_delay(wander, time);
    frame->length = (size_t)length;
    memcpy(frame->bytes, bytes, frame->length);
    *(queue->first ? &queue->last->next : &queue->first) = frame;
    queue->last = frame;
}

/* Hands back the oldest frame, if it is due. */
static void deliver(int tap, struct queue *queue)
{
    struct frame *frame = queue->first;
    if (!frame || frame->due > now())
        return;
    if (write(tap, frame->bytes, frame->length) != (ssize_t)frame->length)
        err(1, "cannot deliver a frame");
    queue->first = frame->next;
    queue->bytes -= (int64_t)frame->length;
    free(frame);
}

int main(int count, char **words)
{
    if (count != 4)
        errx(2, "usage: delay-line DEVICE DELAY_US WANDER_US");
    int tap = open_tap(words[1]);
    int64_t delay = atoll(words[2]) * 1000;
    struct wander wander = {.band = atoll(words[3]) * 1000};
    struct queue queue = {0};
    srand48(now());

    /* Real-time priority keeps the delay true on a busy machine. Without it, frames come late. */
    sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){.sched_priority = 20});
    puts("ready");
    fflush(stdout);

    struct pollfd watched[] = {{.fd = tap, .events = POLLIN}, {.fd = 0, .events = POLLIN}};
    while (!watched[1].revents) {
        int64_t left = queue.first ? queue.first->due - now() : SECOND;
        left = left < 0 ? 0 : left;
        ppoll(watched, 2, &(struct timespec){left / SECOND, left % SECOND}, NULL);
        if (watched[0].revents & POLLIN)
            take(tap, &queue, delay, &wander);
        deliver(tap, &queue);
    }
    return 0;
}
