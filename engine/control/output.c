#include "control/output.h"

#include <errno.h>
#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/thread.h"
#include "core/memory.h"
#include "io/clock.h"

#define RECHECK_EVERY (200 * US)

struct line {
    _Atomic(struct line *) next;
    int64_t queued_at;
    size_t length;
    char text[];
};

/* The lines form a list: oldest, ..., written, ..., newest. Workers add to its end and free its
 * beginning. The control thread only moves `written` on, so it never holds the allocator's lock. */
static struct {
    bool started;
    atomic_bool freeing; /* a worker is, and owns `oldest` meanwhile */
    struct line *oldest;
    _Atomic(struct line *) written;
    _Atomic(struct line *) newest;
    _Atomic size_t bytes;          /* not yet written */
    _Atomic int64_t waiting_since; /* of the line being written, or 0 */
    sem_t unwritten;
    void (*divert)(const char *line, size_t length);
} queue;

static void write_all(const char *text, size_t length)
{
    while (length) {
        ssize_t done = write(STDOUT_FILENO, text, length);
        if (done >= 0) {
            text += done;
            length -= (size_t)done;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            _Exit(1); /* The parent has gone. */
        }
    }
}

static void write_lines(void *unused)
{
    (void)unused;
    for (;;) {
        if (sem_wait(&queue.unwritten) != 0)
            continue;
        struct line *line;
        /* One worker may have added its line before another has linked an earlier one. */
        while (!(line = atomic_load(&queue.written)->next))
            clock_sleep_until(clock_now() + RECHECK_EVERY);
        queue.waiting_since = line->queued_at;
        write_all(line->text, line->length);
        queue.waiting_since = 0;
        queue.bytes -= sizeof *line + line->length;
        queue.written = line;
    }
}

void output_start(void)
{
    static struct thread thread;
    queue.written = queue.newest = queue.oldest = memory_new(sizeof *queue.oldest);
    sem_init(&queue.unwritten, 0, 0);
    thread_start(&thread, "udpmon-control", write_lines, NULL);
    queue.started = true;
}

void output_divert(void (*take)(const char *line, size_t length))
{
    queue.divert = take;
}

static void free_written(void)
{
    if (atomic_exchange(&queue.freeing, true))
        return;
    for (const struct line *written = queue.written; queue.oldest != written;) {
        struct line *line = queue.oldest;
        queue.oldest = line->next;
        free(line);
    }
    queue.freeing = false;
}

void output_line(const char *text, size_t length)
{
    if (!queue.started) {
        (queue.divert ? queue.divert : write_all)(text, length);
        return;
    }
    for (free_written(); queue.bytes > OUTPUT_LIMIT; free_written())
        clock_sleep_until(clock_now() + RECHECK_EVERY);

    struct line *line = memory_resize(NULL, sizeof *line + length);
    atomic_init(&line->next, NULL);
    line->queued_at = clock_now();
    line->length = length;
    memcpy(line->text, text, length);
    queue.bytes += sizeof *line + length;
    atomic_exchange(&queue.newest, line)->next = line;
    sem_post(&queue.unwritten);
}

bool output_is_behind(void)
{
    int64_t since = queue.waiting_since;
    return since && clock_now() - since > SECOND;
}

void output_drain(void)
{
    for (int64_t pause = 20 * US; queue.bytes; pause = min_i64(2 * pause, 20 * MS))
        clock_sleep_until(clock_now() + pause);
}
