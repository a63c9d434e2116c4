/* The events of the role that sends. */
#ifndef UDPMON_REPORT_SENDER_H
#define UDPMON_REPORT_SENDER_H

#include "tx/mtu.h"
#include "tx/ping.h"
#include "tx/team.h"

/* How a step went. A pointer is NULL if the step did not get that far, or is of another kind. */
struct step_result {
    enum link_status status;
    size_t size;
    bool greeted;
    const struct mtu *mtu;
    const struct team *team;
    const struct wire_message *outcome;
    const struct ping_figures *ping;
    const struct tracer *tracer;
};

void report_sender_ready(const struct link *link);
/* "started" or "sent". */
void report_stream_edge(const char *event, const struct link *link);
void report_stream_interval(int64_t index, uint64_t sent);
void report_stream_progress(const struct team *team);
void report_sender_step(const struct link *link, const struct step_result *result);
void report_sender_route(enum wire_trace which, const struct hops *out, const struct hops *back);
void report_sender_end(bool with_clock);

#endif
