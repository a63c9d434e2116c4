#include "io/sys.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/timex.h>
#include <time.h>
#include <unistd.h>

#include "control/emit.h"

#define PAGE 4096

static struct {
    char bytes[2048];
    size_t filled;
    bool ended;
} input;

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec to_timespec(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

void sys_init(unsigned lifetime_s)
{
    /* A parent that died before this call has closed stdin, which ends the engine too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_TIMERSLACK, 1UL);

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGALRM, SIG_DFL);
    /* Ctrl-C and a service manager signal the whole group; the parent winds the run up. */
    signal(SIGINT, SIG_IGN);
    alarm(lifetime_s);

    static char output[1 << 16];
    setvbuf(stdout, output, _IOFBF, sizeof output);
}

int64_t sys_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t sys_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t sys_utc_offset(void)
{
    int64_t offset = 0;
    for (int attempt = 0; attempt < 10; attempt++) {
        int64_t before = sys_now();
        int64_t utc = read_clock(CLOCK_REALTIME);
        int64_t spread = sys_now() - before;
        offset = utc - before - spread / 2;
        if (spread < 10 * US)
            break;
    }
    return offset;
}

void sys_sleep_until(int64_t when)
{
    struct timespec time = to_timespec(when);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

int64_t sys_spin_until(int64_t when)
{
    int64_t now;
    do
        now = sys_now();
    while (now < when);
    return now;
}

void *sys_alloc(size_t bytes)
{
    size_t rounded = (bytes / PAGE + 1) * PAGE;
    void *memory = aligned_alloc(PAGE, rounded);
    if (!memory)
        emit_fatal("cannot allocate memory", errno);
    return memset(memory, 0, rounded);
}

static char *line_end(void)
{
    return memchr(input.bytes, '\n', input.filled);
}

bool sys_order(struct args *order)
{
    static char line[sizeof input.bytes];
    struct pollfd in = {.fd = STDIN_FILENO, .events = POLLIN};

    if (!line_end() && !input.ended && poll(&in, 1, 0) > 0) {
        ssize_t got = read(in.fd, input.bytes + input.filled, sizeof input.bytes - input.filled);
        if (got > 0)
            input.filled += (size_t)got;
        else
            input.ended = true;
    }
    char *end = line_end();
    if (end) {
        size_t length = (size_t)(end - input.bytes);
        memcpy(line, input.bytes, length);
        line[length] = '\0';
        input.filled -= length + 1;
        memmove(input.bytes, end + 1, input.filled);
    } else if (input.ended) {
        strcpy(line, "quit");
    } else {
        return false;
    }
    args_from_line(order, line);
    return true;
}

void sys_wait(int fd, int64_t timeout)
{
    struct pollfd fds[] = {{.fd = STDIN_FILENO, .events = POLLIN}, {.fd = fd, .events = POLLIN}};
    struct timespec time = to_timespec(max_i64(timeout, 0));
    if (!line_end())
        ppoll(fds, 2, &time, NULL);
}

/* getrusage would give the parent's figure, which survives exec. */
static void emit_peak_memory(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return;
    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmHWM:", 6) == 0)
            emit_u64("memory-bytes", strtoull(line + 6, NULL, 10) * 1024);
    }
    fclose(status);
}

void sys_emit_state(bool with_clock)
{
    emit_peak_memory();
    if (!with_clock)
        return;
    struct timex clock = {0};
    int state = adjtimex(&clock);
    if (state >= 0 && state != TIME_ERROR)
        emit_i64("clock-error-ns", clock.maxerror * US);
}
