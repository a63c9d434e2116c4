/* Sends probes that expire on the way, from the stream's own port, and collects their answers.
 *
 * A probe is a HELLO, padded to its size. So a receiver that it reaches answers it and counts it
 * nowhere, even if it is the first that the receiver gets. */
#ifndef UDPMON_TRACER_H
#define UDPMON_TRACER_H

#include "core/hops.h"
#include "tx/link.h"

/* Routers are not ours. */
#define MOST_PROBES_A_SECOND 100

struct tracer_plan {
    unsigned hop_count; /* 0 for no probes */
    uint8_t hops[MAX_HOP];
    size_t size;
    int64_t period;  /* in which each hop gets one probe */
    uint64_t rounds; /* at most */
    int64_t drain;   /* how long to wait for the last answers, beyond a round trip */
};

struct tracer {
    struct tracer_plan plan;
    struct link *link;
    struct hops hops;
    bool alone;    /* no stream runs, so any ICMP error is about a probe */
    bool reversed; /* the order of this round */
    uint64_t turn;
    int64_t next; /* when a probe is due; INT64_MAX if none is */
    int error;    /* of the latest probe that the kernel refused */
};

void tracer_init(struct tracer *tracer, struct link *link, const struct tracer_plan *plan);
void tracer_free(struct tracer *tracer);

/* Beside a stream. The caller polls the link, and calls tracer_send() from `next` on. */
void tracer_start(struct tracer *tracer, int64_t start);
void tracer_send(struct tracer *tracer, int64_t now);
/* Waits for the answers that are still on their way. */
void tracer_finish(struct tracer *tracer);

/* Sends every round with no stream, and finishes. It needs no receiver. */
enum link_status tracer_run(struct tracer *tracer);

#endif
