#include "io/slice.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base.h"

#define SHORTEST_SLICE (100 * US)

/* The kernel's struct sched_attr, which few C libraries declare. */
struct attributes {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime;
    uint64_t deadline;
    uint64_t period;
};

void slice_shorten(void)
{
    struct attributes attributes = {0};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 ||
        attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = SHORTEST_SLICE;
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
