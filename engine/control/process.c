#include "control/process.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/timex.h>
#include <unistd.h>

#include "control/fatal.h"
#include "control/output.h"
#include "control/thread.h"
#include "core/memory.h"

/* How long a parent that has stalled has, after our lifetime, to read what is left. */
#define HANDOVER_S 3600
/* More than the ports that a role opens. */
#define MOST_FILES 256

static void no_memory(void)
{
    fatal("cannot allocate memory", ENOMEM);
}

/* Runs in the first worker's thread and never returns to it, so nothing more is sent. */
static void end_of_life(int number)
{
    thread_end_all();
    for (int fd = STDERR_FILENO + 1; fd < MOST_FILES; fd++)
        close(fd);
    alarm(HANDOVER_S);
    output_drain();
    raise(number);
}

void process_init(unsigned lifetime_s)
{
    /* A parent that died before this call has closed stdin, which ends the engine too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_TIMERSLACK, 1UL);
    memory_exhausted = no_memory;

    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Ctrl-C and a service manager signal the whole group; the parent winds the run up. */
    signal(SIGINT, SIG_IGN);
    output_start();

    struct sigaction once = {.sa_handler = end_of_life, .sa_flags = (int)SA_RESETHAND | SA_NODEFER};
    sigaction(SIGALRM, &once, NULL);
    alarm(lifetime_s);
}

/* getrusage would give the parent's figure, which survives exec. */
uint64_t process_peak_memory(void)
{
    uint64_t bytes = 0;
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return 0;
    char line[256];
    while (fgets(line, sizeof line, status)) {
        if (strncmp(line, "VmHWM:", 6) == 0)
            bytes = strtoull(line + 6, NULL, 10) * 1024;
    }
    fclose(status);
    return bytes;
}

int64_t process_clock_error(void)
{
    struct timex clock = {0};
    int state = adjtimex(&clock);
    return state >= 0 && state != TIME_ERROR ? clock.maxerror * US : -1;
}
