/* The workers that send one step. Worker w of n sends flows w, w + n, and so on, each packet at its
 * place in the one schedule of all the flows. The first is the caller's own thread, which also
 * attends to the link. They share nothing for a packet, and meet only between packets, without
 * waiting. */
#ifndef UDPMON_TEAM_H
#define UDPMON_TEAM_H

#include "tx/stream.h"
#include "tx/tracer.h"

struct team {
    struct link *link;
    struct tracer *tracer;
    unsigned count;
    struct member *members;
    _Atomic enum link_status halt; /* the link's, for the other workers to see */
    int64_t next_report;
    int64_t cpu_at_start;

    /* As they stood at the latest report. */
    struct stream each[MAX_FLOWS];
    struct stream all;
};

void team_init(struct team *team, struct link *link, const struct stream_plan *plan,
               const struct payload_format *format);
void team_free(struct team *team);
/* Reports "started", "interval", "progress" and "sent" events as it goes. The tracer's probes
 * go between the first worker's packets. */
enum link_status team_run(struct team *team, struct tracer *tracer, int64_t start);

#endif
