/* The engine's threads beside the first. No signal goes to them. */
#ifndef UDPMON_THREAD_H
#define UDPMON_THREAD_H

#include <pthread.h>

#include "core/base.h"

/* Data that different threads write lies this far apart: two cache lines, which are fetched as a
 * pair. */
#define THREAD_APART 128
/* The parent finds the workers by this name, to choose their CPUs. */
#define THREAD_WORKER "udpmon-worker"

struct thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
};

/* Failure is fatal. */
void thread_start(struct thread *thread, const char *name, void (*run)(void *context),
                  void *context);
void thread_join(struct thread *thread);
/* The CPU time that a living thread has used. */
int64_t thread_cpu_time(pthread_t handle);

/* From now on, a thread that calls thread_heed_end() sleeps for good. A signal handler may call
 * it. */
void thread_end_all(void);
void thread_heed_end(void);

#endif
