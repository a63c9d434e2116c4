#include "io/clock.h"

static int64_t read_clock(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

int64_t clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t clock_cpu_time(void)
{
    return read_clock(CLOCK_PROCESS_CPUTIME_ID);
}

int64_t clock_thread_time(void)
{
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

static int64_t offset_of(clockid_t clock)
{
    int64_t offset = 0;
    for (int attempt = 0; attempt < 10; attempt++) {
        int64_t before = clock_now();
        int64_t other = read_clock(clock);
        int64_t spread = clock_now() - before;
        offset = other - before - spread / 2;
        if (spread < 10 * US)
            break;
    }
    return offset;
}

int64_t clock_utc_offset(void)
{
    return offset_of(CLOCK_REALTIME);
}

int64_t clock_tai_offset(void)
{
    return offset_of(CLOCK_TAI);
}

void clock_sleep_until(int64_t when)
{
    struct timespec time = to_timespec(when);
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

int64_t clock_spin_until(int64_t when)
{
    int64_t now;
    do
        now = clock_now();
    while (now < when);
    return now;
}
