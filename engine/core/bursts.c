#include "core/bursts.h"

#include <string.h>

void bursts_init(struct bursts *bursts, uint64_t size)
{
    memset(bursts, 0, sizeof *bursts);
    bursts->size = size;
}

void bursts_finish(struct bursts *bursts)
{
    int64_t span = bursts->last_time - bursts->first_time;
    if (bursts->arrivals >= 2 && span > 0) {
        int64_t wait = clamp_i64(bursts->last_delay - bursts->first_delay, 0, span);
        double queued = (double)(bursts->arrivals - 1) * (double)wait / (double)span;
        hist_add(&bursts->queued, (uint64_t)(queued + 0.5));
        bursts->overflowed += bursts->arrivals < bursts->size;
        bursts->gaps += bursts->arrivals - 1;
        bursts->span += span;
    }
    bursts->arrivals = 0;
}

void bursts_add(struct bursts *bursts, uint64_t sequence, int64_t time, int64_t delay)
{
    uint64_t burst = sequence / bursts->size;
    if (burst < bursts->current)
        return;
    if (burst > bursts->current) {
        bursts_finish(bursts);
        bursts->current = burst;
    }
    if (bursts->arrivals++ == 0) {
        bursts->first_time = time;
        bursts->first_delay = delay;
    }
    bursts->last_time = time;
    bursts->last_delay = delay;
}
