/* One unbroken stream from one socket of other equipment.
 *
 * No header gives the frame rate or the first number. So packets wait in a backlog while the
 * stream learns them, and are counted afterwards. A stream with numbers has a flow for those, and
 * each VDIF thread has a flow in which its frames are numbered by their times. */
#ifndef UDPMON_PASSIVE_STREAM_H
#define UDPMON_PASSIVE_STREAM_H

#include "core/datagram.h"
#include "core/flow.h"
#include "core/passive_frame.h"
#include "core/sequence_range.h"

#define PASSIVE_MAX_THREADS 128
#define PASSIVE_MAX_FLOWS 160
#define PASSIVE_MAX_BACKLOG (1 << 20) /* packets */
/* A watch follows a whole array, so it has this many times the room for streams, flows and backlog.
 */
#define PASSIVE_WATCH_ROOM 4

struct passive_stream;

/* What the streams share, so that their memory has one bound. */
struct passive_store {
    struct flow_options options;
    struct flow *spare[PASSIVE_WATCH_ROOM * PASSIVE_MAX_FLOWS];
    unsigned spare_flows;
    unsigned flows_left;
    unsigned next_flow;
    int64_t backlog_left; /* packets */
    int64_t start;        /* of the timeline */
    int64_t origin;       /* of the intervals */
    int64_t interval;
    /* In a watch, a pause also ends an interval, and a change at the sender ends a stream. */
    bool watching;
    int64_t expected_rate; /* frames a second of a whole station, or 0 */
    void (*on_interval)(const struct passive_stream *stream); /* takes its `interval` */
};

/* A thread's frame: its position among the stream's frames, and its number in the thread's flow. */
struct passive_mark {
    uint64_t position;
    uint64_t number;
};

/* What has happened since a thread's latest valid frame. */
struct passive_fill {
    uint64_t position; /* of that frame; 0 before the first */
    uint64_t waiting;  /* invalid frames that stand for nothing yet */
    int64_t pause;     /* the longest between two arrivals */
    uint64_t before_pause;
    struct passive_mark marks[2]; /* two earlier frames, the older first */
};

struct passive_thread {
    struct vdif_header header; /* its first */
    struct sequence_range places;
    int64_t latest_number; /* in the stream, of its highest frame */
    uint32_t highest_frame;
    uint32_t widest_skip;
    uint32_t frames_per_second; /* 0 if not known */
    bool rate_open;             /* the true rate may be higher */
    bool other_clock;           /* its times are far from the first thread's */
    int64_t first_place;        /* number 0 of its flow */
    struct flow *flow;
    struct passive_fill fill;
    uint64_t invalid;  /* frames that stand for some of its own */
    uint64_t mistimed; /* frames whose time does not follow from the others' */
};

struct passive_packet {
    int64_t arrived;
    int64_t number; /* from the stream's first arrival */
    int64_t time;
    struct passive_thread *thread;
    bool invalid;
    bool unread;
};

/* The packets that arrived in one interval. */
struct passive_interval {
    int64_t index;
    int64_t first_at, last_at;
    uint64_t datagrams;
    uint64_t sent, received, duplicated, reordered, invalid;
    uint64_t extent; /* of the furthest reordering */
};

struct passive_stream {
    struct passive_store *store;
    unsigned id; /* 0 until enough packets have shown that it is a stream */
    struct net_route route;
    int interface; /* on which its first datagram arrived */
    enum passive_format format;
    size_t size;
    uint64_t origin;
    struct sequence_range range; /* of numbers, or of positions in arrival order if it has none */
    struct sequence_range valid; /* the same, of valid frames alone */
    unsigned seconds_turned;
    int64_t learnt_at;
    int64_t latest_stamp; /* UDPmon's; INT64_MAX once they have gone back */

    bool settled;
    struct passive_packet *backlog;
    size_t backlog_room, backlog_filled, backlog_counted;
    int64_t first_number;
    struct flow *flow;
    uint64_t position;  /* frames counted, without those that came late or twice */
    int64_t counted_at; /* when the latest frame arrived */
    uint64_t invalid;   /* with the unread ones */
    uint64_t unread;
    uint64_t untimed;   /* counted, but with no send time */
    uint64_t untracked; /* of threads for which there was no room */
    uint64_t too_early; /* below the first number, after it was fixed */
    struct passive_interval interval;
    unsigned described; /* a watch has reported it with one fewer threads than this flowing */

    unsigned thread_count;
    unsigned latest_thread;
    struct passive_thread threads[PASSIVE_MAX_THREADS];
};

/* Readies a store whose limits and options have been set. */
void passive_store_prepare(struct passive_store *store);
void passive_store_free(struct passive_store *store);

/* The frame must then be added. */
struct passive_stream *passive_stream_create(struct passive_store *store,
                                             const struct net_datagram *datagram,
                                             const struct passive_frame *frame);
void passive_stream_free(struct passive_stream *stream);

/* Whether the frame can be of this stream, and if so how far it is ahead of the highest. */
bool passive_stream_fits(struct passive_stream *stream, const struct passive_frame *frame,
                         int64_t now, int64_t *ahead);
/* Whether the frame shows that what the stream has learnt is wrong, so that it cannot go on. */
bool passive_stream_outgrown(struct passive_stream *stream, const struct passive_frame *frame,
                             int64_t now);
void passive_stream_add(struct passive_stream *stream, const struct passive_frame *frame,
                        int64_t now);

/* How many frames were sent from the first valid one to the last, of known threads or not. */
uint64_t passive_valid_span(const struct passive_stream *stream);

#endif
