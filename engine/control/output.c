#include "control/output.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "control/fatal.h"
#include "core/memory.h"
#include "io/clock.h"

#define STACK_BYTES (256 << 10)
#define RECHECK_EVERY (200 * US)

struct line {
    _Atomic(struct line *) next;
    int64_t queued_at;
    size_t length;
    char text[];
};

/* The lines form a list: oldest, ..., written, ..., newest. The worker adds to its end and frees
 * its beginning. The control thread only moves `written` on. */
static struct {
    struct line *oldest;
    _Atomic(struct line *) written;
    struct line *newest;
    size_t bytes;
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

static void *write_lines(void *unused)
{
    for (;;) {
        if (sem_wait(&queue.unwritten) != 0)
            continue;
        struct line *line = atomic_load(&atomic_load(&queue.written)->next);
        write_all(line->text, line->length);
        atomic_store(&queue.written, line);
    }
    return unused;
}

void output_start(void)
{
    struct line *first = memory_new(sizeof *first);
    queue.written = queue.newest = first;
    queue.bytes = sizeof *first;
    sem_init(&queue.unwritten, 0, 0);

    /* The thread inherits this mask, so every signal goes to the worker. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    int error = pthread_create(&thread, &attributes, write_lines, NULL);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fatal("cannot start a thread", error);
    queue.oldest = first;
}

void output_divert(void (*take)(const char *line, size_t length))
{
    queue.divert = take;
}

static void free_written(void)
{
    for (const struct line *written = atomic_load(&queue.written); queue.oldest != written;) {
        struct line *line = queue.oldest;
        queue.oldest = atomic_load(&line->next);
        queue.bytes -= sizeof *line + line->length;
        free(line);
    }
}

void output_line(const char *text, size_t length)
{
    if (!queue.oldest) {
        (queue.divert ? queue.divert : write_all)(text, length);
        return;
    }
    for (free_written(); queue.bytes > OUTPUT_LIMIT && queue.oldest != queue.newest; free_written())
        clock_sleep_until(clock_now() + RECHECK_EVERY);

    struct line *line = memory_resize(NULL, sizeof *line + length);
    atomic_init(&line->next, NULL);
    line->queued_at = clock_now();
    line->length = length;
    memcpy(line->text, text, length);
    queue.bytes += sizeof *line + length;
    atomic_store(&queue.newest->next, line);
    queue.newest = line;
    sem_post(&queue.unwritten);
}

bool output_is_behind(void)
{
    const struct line *line = queue.oldest ? atomic_load(&atomic_load(&queue.written)->next) : NULL;
    return line && clock_now() - line->queued_at > SECOND;
}

void output_drain(void)
{
    for (int64_t pause = 20 * US; queue.oldest && atomic_load(&atomic_load(&queue.written)->next);
         pause = min_i64(2 * pause, 20 * MS))
        clock_sleep_until(clock_now() + pause);
}
