#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "core/savefile.h"
#include "io/capture.h"
#include "io/clock.h"

/* Small enough to be still in the cache when it is parsed. */
#define READ_BYTES (128 << 10)
#define PIPE_PATIENCE_MS 2
/* Packets of several interfaces are out of order by less. More is a clock that was set back. */
#define CLOCK_STEP (5 * SECOND)
#define LATEST_TIME (INT64_C(1) << 62)

static struct {
    struct savefile file;
    uint8_t bytes[SAVEFILE_LONGEST_RECORD + READ_BYTES];
    size_t start, end; /* of what has yet to be parsed; `start` is beyond `end` in a long block */
    int64_t now;
    int64_t shift; /* which hides the steps back of the capturing host's clock */
} replay;

int replay_open(struct port *port, const char *path)
{
    *port = (struct port){.handle = open(path, O_RDONLY | O_NONBLOCK), .kernel_stamps = true};
    return port->handle < 0 ? errno : 0;
}

static void read_more(const struct port *port)
{
    const size_t parsed = min_u64(replay.start, replay.end);
    memmove(replay.bytes, replay.bytes + parsed, replay.end - parsed);
    replay.start -= parsed;
    replay.end -= parsed;
    if (poll(&(struct pollfd){.fd = port->handle, .events = POLLIN}, 1, PIPE_PATIENCE_MS) <= 0)
        return;
    const ssize_t got = read(port->handle, replay.bytes + replay.end, READ_BYTES);
    if (got > 0)
        replay.end += (size_t)got;
    else if (got == 0)
        capture.ending = replay.start == replay.end ? "whole" : "cut-off";
    else if (errno != EAGAIN && errno != EINTR)
        capture.ending = "unreadable";
}

/* Puts the packet on the replay's clock, and returns whether its time has come. */
static bool is_due(struct port *port, struct captured_packet *packet)
{
    if (UNLIKELY(packet->time + replay.shift < capture.latest - CLOCK_STEP)) {
        replay.shift = capture.latest - packet->time;
        port->clock.steps++;
    }
    capture.upcoming = packet->time = clamp_i64(packet->time + replay.shift, 1, LATEST_TIME);
    if (UNLIKELY(capture.upcoming == LATEST_TIME))
        capture.ending = "damaged";
    if (UNLIKELY(replay.now == 0))
        replay.now = packet->time;
    return packet->time < replay.now;
}

static size_t receive(struct port *port, const struct net_datagram **datagrams)
{
    static const char *const faults[] = {
        [SAVEFILE_FOREIGN] = "foreign",
        [SAVEFILE_DAMAGED] = "damaged",
        [SAVEFILE_UNTIMED] = "untimed",
    };
    size_t count = 0, used = 0;
    *datagrams = capture.datagrams;
    port->drained = false;
    while (count < CAPTURE_BATCH && !capture.ending) {
        struct captured_packet packet;
        enum savefile_step step = SAVEFILE_SHORT;
        if (replay.start < replay.end)
            step = savefile_next(&replay.file, replay.bytes + replay.start,
                                 replay.end - replay.start, &used, &packet);
        if (step == SAVEFILE_SHORT) {
            if (count == 0) /* Otherwise the batch still points into the buffer. */
                read_more(port);
            return count;
        }
        if (step > SAVEFILE_SHORT) {
            capture.ending = faults[step];
            break;
        }
        if (step == SAVEFILE_PACKET) {
            if ((port->drained = !is_due(port, &packet)))
                return count;
            capture.latest = max_i64(capture.latest, packet.time);
            count += dissect(&capture.dissector, &packet, &capture.datagrams[count],
                             capture.heads[count]);
        }
        replay.start += used;
        capture.offset += used;
    }
    port->drained = capture.ending;
    return count;
}

static int64_t now(void)
{
    return replay.now;
}

static int64_t utc_offset(void)
{
    return 0;
}

static void sleep_until(int64_t when)
{
    replay.now = max_i64(replay.now, when);
}

/* The clock stands still meanwhile. */
static void wait_for_order(struct port *port, int fd, int64_t timeout)
{
    (void)port;
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(timeout / MS));
}

static uint64_t drops(struct port *port)
{
    return port->drops = replay.file.drops;
}

const struct io io_replay = {
    .now = now,
    .cpu_time = clock_cpu_time,
    .utc_offset = utc_offset,
    .sleep_until = sleep_until,
    .receive = receive,
    .wait = wait_for_order,
    .drops = drops,
};
