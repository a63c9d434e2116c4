/* Turns the kernel's and the NIC's timestamps into arrival times that never step.
 * The kernel stamps with the wall clock; a NIC has a clock of its own. */
#ifndef UDPMON_ARRIVAL_H
#define UDPMON_ARRIVAL_H

#include "core/base.h"

struct arrival_clock {
    int64_t utc_offset; /* UTC less the monotonic clock */
    int64_t earlier_offset;
    int64_t stepped_at;
    unsigned steps;
    bool hardware;
    int64_t nic_base;  /* the NIC's clock less ours, at its first stamp */
    int64_t nic_ahead; /* the same at its latest */
    int64_t nic_stamp; /* the latest */
};

/* Call it after each read from the socket, with a fresh offset. */
void arrival_sync(struct arrival_clock *clock, int64_t utc_offset, int64_t now);
/* A kernel stamp on the monotonic clock. */
int64_t arrival_from_kernel(const struct arrival_clock *clock, int64_t utc, int64_t now);
/* The best time for a packet: the NIC's stamp (0 if none), moved to begin on our clock. */
int64_t arrival_refine(struct arrival_clock *clock, int64_t kernel_time, int64_t nic_stamp);

#endif
