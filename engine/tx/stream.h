/* Sends one worker's packets of a step on their schedule. It serves its flows in turn, so together
 * they are as even as one. */
#ifndef UDPMON_STREAM_H
#define UDPMON_STREAM_H

#include "core/bunching.h"
#include "core/pacer.h"
#include "core/payload.h"
#include "disk/disk.h"
#include "tx/link.h"

#define STREAM_POLL_EVERY (20 * MS)

struct stream_plan {
    size_t size;
    struct schedule schedule; /* of all the flows together */
    uint64_t count;           /* in each flow */
    int64_t limit;            /* a sender that is behind stops at this time */
    int64_t interval;         /* of the timeline; 0 for none */
    int64_t catch_up_ppm;
    bool may_batch;
    unsigned workers;  /* at most one for each flow */
    struct disk *disk; /* from which the packets come, or NULL */
    bool launched;     /* the ports hold each packet until its launch time */
};

struct stream {
    struct stream_plan plan;
    struct link *link;  /* of which it changes only its own flows' ports */
    unsigned worker;    /* and so its first flow */
    unsigned flows;     /* how many it has */
    double own_spacing; /* the mean time between its packets */

    /* The caller sets these. */
    enum link_status *halt; /* it stops once this is not LINK_OK */
    /* Is called between packets, and returns when it wants to be called again. */
    int64_t (*attend)(void *context, int64_t now);
    void *context;

    struct payload payload;
    struct pacer pacer;
    struct batcher batcher;
    struct contention contention;
    struct bunching bunching;

    int64_t start; /* monotonic */
    int64_t start_utc;
    int64_t last_due;
    int64_t horizon; /* how long before their launch times packets are handed over, at most */
    int64_t cpu;     /* the caller's */
    int64_t elapsed;
    int64_t woke;  /* when the latest sleep was to end */
    bool had_time; /* to preload the latest datagram */
    int64_t next_poll;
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
    int64_t crowding; /* a send that is later than this may crowd another worker's */
    uint64_t astray;  /* how many were */
    unsigned largest_batch;
    int64_t blocked; /* time spent waiting for room in the socket buffer */
    int64_t starved; /* and for the disk */
};

void stream_init(struct stream *stream, struct link *link, const struct stream_plan *plan,
                 const struct payload_format *format, unsigned worker);
void stream_free(struct stream *stream);

void stream_set_start(struct stream *stream, int64_t start, int64_t start_utc);
/* Returns shortly before the start. */
void stream_await_start(struct stream *stream);
/* Reports "interval" events as it goes. */
void stream_send(struct stream *stream);
/* Brings the figures up to date that are not kept so packet by packet. */
void stream_take_stock(struct stream *stream);
/* Adds another worker's figures. */
void stream_merge(struct stream *all, const struct stream *other);

#endif
