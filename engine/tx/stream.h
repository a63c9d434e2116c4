/* Sends the packets of one step on their schedule. One thread serves every flow in turn, so the
 * flows together are as even as one. */
#ifndef UDPMON_STREAM_H
#define UDPMON_STREAM_H

#include "core/bunching.h"
#include "core/pacer.h"
#include "core/payload.h"
#include "tx/tracer.h"

struct stream_plan {
    size_t size;
    struct schedule schedule; /* of all the flows together */
    uint64_t count;           /* in each flow */
    int64_t limit;            /* a sender that is behind stops at this time */
    int64_t interval;         /* of the timeline; 0 for none */
    int64_t catch_up_ppm;
    bool may_batch;
};

struct stream {
    struct stream_plan plan;
    struct link *link;
    struct tracer *tracer;
    struct payload payload;
    struct pacer pacer;
    struct batcher batcher;
    struct contention contention;
    struct bunching bunching;

    int64_t start; /* monotonic */
    int64_t start_utc;
    int64_t last_due;
    int64_t cpu_at_start;
    int64_t cpu;
    int64_t elapsed;
    int64_t woke;  /* when the latest sleep was to end */
    bool had_time; /* to preload the latest datagram */
    int64_t next_poll;
    int64_t next_report;
    int64_t interval_end;
    uint64_t interval_sent;

    uint64_t total;
    uint64_t sent[MAX_FLOWS];
    uint64_t refused[MAX_FLOWS]; /* numbered, but the kernel would not take them */
    uint64_t sent_by_class[MAX_FLOWS][WIRE_CLASS_COUNT];
    uint64_t refused_by_class[MAX_FLOWS][WIRE_CLASS_COUNT];
    uint64_t neighbour_failures;
    uint64_t earlier_neighbour_failures; /* of the steps before */
    int refused_errno;
    bool offloaded;   /* some calls sent several packets */
    unsigned burst;   /* packets that have just left back to back */
    uint64_t batched; /* all that left in bursts */
    unsigned largest_batch;
    int64_t blocked; /* time spent waiting for room in the socket buffer */
};

void stream_init(struct stream *stream, struct link *link, const struct stream_plan *plan,
                 const struct payload_format *format);
void stream_free(struct stream *stream);
/* Reports "started", "interval", "progress" and "sent" events as it goes. The tracer's probes
 * go between its packets. */
enum link_status stream_run(struct stream *stream, struct tracer *tracer, int64_t start);

#endif
