#include "control/thread.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "control/emit.h"
#include "control/fatal.h"

#define STACK_BYTES (256 << 10)

static atomic_bool ended;

static void *run_thread(void *context)
{
    struct thread *thread = context;
    thread->run(thread->context);
    emit_free();
    return NULL;
}

void thread_start(struct thread *thread, const char *name, void (*run)(void *context),
                  void *context)
{
    thread->run = run;
    thread->context = context;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* The thread inherits the mask. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int error = pthread_create(&thread->handle, &attributes, run_thread, thread);
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        fatal("cannot start a thread", error);
    pthread_setname_np(thread->handle, name);
}

void thread_join(struct thread *thread)
{
    pthread_join(thread->handle, NULL);
}

int64_t thread_cpu_time(pthread_t handle)
{
    clockid_t clock;
    struct timespec time = {0};
    if (pthread_getcpuclockid(handle, &clock) == 0)
        clock_gettime(clock, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

void thread_end_all(void)
{
    ended = true;
}

void thread_heed_end(void)
{
    while (ended)
        pause();
}
