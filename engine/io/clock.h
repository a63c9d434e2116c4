/* The host's own clock, for the back ends that run in real time. See `struct io`. */
#ifndef UDPMON_CLOCK_H
#define UDPMON_CLOCK_H

#include <time.h>

#include "core/base.h"

int64_t clock_now(void);
int64_t clock_cpu_time(void);
int64_t clock_thread_time(void);
int64_t clock_utc_offset(void);
int64_t clock_tai_offset(void);
void clock_sleep_until(int64_t when);
int64_t clock_spin_until(int64_t when);

static inline struct timespec to_timespec(int64_t time)
{
    return (struct timespec){.tv_sec = time / SECOND, .tv_nsec = time % SECOND};
}

#endif
