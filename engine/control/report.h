/* Reports the figures of core/ that more than one role has. */
#ifndef UDPMON_REPORT_H
#define UDPMON_REPORT_H

#include "core/flow.h"
#include "core/hops.h"
#include "core/wire.h"
#include "disk/disk.h"
#include "io/io.h"

/* These add to an open event or object. */
void report_address(const char *key, const union net_address *address);
/* Writes [[largest, count], ...] for the bins that are not empty. */
void report_hist(const char *key, const struct hist *hist);
void report_tally(const struct tally *tally);
/* Before flow_finish, its delay figures lag by a few windows. */
void report_flow(const struct flow *flow);
/* The peak memory and, if asked, the kernel's view of its wall clock. */
void report_process(bool with_clock);
/* Where a receiving port's arrival times came from. */
void report_timestamps(const struct port *port);

/* These are whole events. */
void report_interval(unsigned flow, int64_t index, const struct timeline_slot *slot);
void report_outage(unsigned flow, uint64_t first, uint64_t packets);
/* Waits for the parent to read them, so it is for the end of a run. */
void report_details(const struct flow_options *options);
void report_listening(const struct port *port);
void report_disk(struct disk_figures figures);

/* In a list, the key is NULL. */
void report_hop(const char *key, const struct hops *hops, unsigned number);
/* The hops of a route, as far as any answered. */
void report_trace(const struct hops *hops, enum wire_trace which);

#endif
