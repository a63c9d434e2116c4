/* One unbroken stream from one socket of a foreign sender.
 *
 * No header gives the frame rate or the first number. So packets wait in a backlog while the
 * stream learns them, and are counted afterwards. A stream with numbers has a flow for those, and
 * each VDIF thread has a flow in which its frames are numbered by their times. */
#ifndef UDPMON_FOREIGN_STREAM_H
#define UDPMON_FOREIGN_STREAM_H

#include "core/flow.h"
#include "core/foreign_frame.h"
#include "core/foreign_range.h"
#include "io/net.h"

#define FOREIGN_MAX_THREADS 128
#define FOREIGN_MAX_FLOWS 160

/* What the streams share, so that their memory has one bound. */
struct foreign_store {
    struct flow_options options;
    struct flow *spare[FOREIGN_MAX_FLOWS];
    unsigned spare_flows;
    unsigned flows_left;
    unsigned next_flow;
    int64_t backlog_left; /* packets */
    int64_t start;        /* of the timeline */
    int64_t interval;
    int64_t expected_rate; /* frames a second of a whole station, or 0 */
};

/* A thread's frame: its position among the stream's frames, and its number in the thread's flow. */
struct foreign_mark {
    uint64_t position;
    uint64_t number;
};

/* What has happened since a thread's latest valid frame. */
struct foreign_fill {
    uint64_t position; /* of that frame; 0 before the first */
    uint64_t waiting;  /* invalid frames that stand for nothing yet */
    int64_t pause;     /* the longest between two arrivals */
    uint64_t before_pause;
    struct foreign_mark marks[2]; /* two earlier frames, the older first */
};

struct foreign_thread {
    struct vdif_header header; /* its first */
    struct foreign_range places;
    uint32_t highest_frame;
    uint32_t widest_skip;
    uint32_t frames_per_second; /* 0 if not known */
    bool rate_open;             /* the true rate may be higher */
    bool other_clock;           /* its times are far from the first thread's */
    int64_t first_place;        /* number 0 of its flow */
    struct flow *flow;
    struct foreign_fill fill;
    uint64_t invalid;  /* frames that stand for some of its own */
    uint64_t mistimed; /* frames whose time does not follow from the others' */
};

struct foreign_packet {
    int64_t arrived;
    int64_t number; /* from the stream's first arrival */
    int64_t time;
    struct foreign_thread *thread;
    bool invalid;
};

struct foreign_stream {
    struct foreign_store *store;
    unsigned id; /* 0 until enough packets have shown that it is a stream */
    struct net_route route;
    enum foreign_format format;
    size_t size;
    uint64_t origin;
    struct foreign_range range; /* of numbers, or of positions in arrival order if it has none */
    struct foreign_range valid; /* the same, of valid frames alone */
    unsigned seconds_turned;
    int64_t learnt_at;
    int64_t latest_stamp; /* UDPmon's; INT64_MAX once they have gone back */

    bool settled;
    struct foreign_packet *backlog;
    size_t backlog_room, backlog_filled, backlog_counted;
    int64_t first_number;
    struct flow *flow;
    uint64_t position;  /* frames counted, without those that came late or twice */
    int64_t counted_at; /* when the latest frame arrived */
    uint64_t invalid;
    uint64_t untimed;   /* counted, but with no send time */
    uint64_t untracked; /* of threads for which there was no room */
    uint64_t too_early; /* below the first number, after it was fixed */
    struct {
        int64_t index;
        uint64_t sent, received, duplicated, reordered;
    } interval;

    unsigned thread_count;
    unsigned latest_thread;
    struct foreign_thread threads[FOREIGN_MAX_THREADS];
};

void foreign_store_init(struct foreign_store *store, const struct args *args);
void foreign_store_free(struct foreign_store *store);

/* The frame must then be added. */
struct foreign_stream *foreign_stream_create(struct foreign_store *store,
                                             const struct net_datagram *datagram,
                                             const struct foreign_frame *frame);
void foreign_stream_free(struct foreign_stream *stream);

/* Whether the frame can be of this stream, and if so how far it is ahead of the highest. */
bool foreign_stream_fits(struct foreign_stream *stream, const struct foreign_frame *frame,
                         int64_t now, int64_t *ahead);
/* Whether the frame shows that a bare stream has learnt the wrong rate, and cannot go on. */
bool foreign_stream_outgrown(struct foreign_stream *stream, const struct foreign_frame *frame);
void foreign_stream_add(struct foreign_stream *stream, const struct foreign_frame *frame,
                        int64_t now);

/* Both add the stream's figures to an open event or object; only the second adds its timing. */
void foreign_stream_emit_counts(const struct foreign_stream *stream);
void foreign_stream_emit(const struct foreign_stream *stream);

#endif
