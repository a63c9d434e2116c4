/* What the receiver knows of one sender: its flows, and where its current step stands. */
#ifndef UDPMON_STATION_H
#define UDPMON_STATION_H

#include "control/thread.h"
#include "core/datagram.h"
#include "core/flow.h"
#include "core/hops.h"
#include "core/payload.h"

#define STATION_INTERFACES 8

enum station_state {
    STATION_ABSENT,
    STATION_PENDING, /* it has said hello, and the parent has not yet decided */
    STATION_REFUSED,
    STATION_IDLE, /* admitted, between steps */
    STATION_STREAMING,
    STATION_DRAINING, /* it has said how many it sent; stragglers may still come */
};

/* The threads that count. Flow f is that of worker f % count. */
struct workers {
    unsigned count; /* 0 in a test driver */
    int64_t (*cpu_time)(void *context, unsigned worker);
    void *context;
};

/* The receiving host at one moment. */
struct host_sample {
    int64_t now;
    uint64_t drops;
    unsigned gro_packets; /* most packets that one datagram, and so one drop, has held */
    struct workers workers;
};

/* What packets show beside their flow's own figures. Each flow has one, which only its worker
 * writes, and station_gather() moves them into the station's. */
struct arrivals {
    _Alignas(THREAD_APART) int64_t last_data;
    uint64_t bytes_unanswered; /* our own messages must stay smaller than this */
    uint64_t corrupted;
    uint64_t ecn_marked;
    uint64_t dscps;
    uint64_t ttls[4];
    int last_interface;
    unsigned interface_count;
    int interfaces[STATION_INTERFACES];
};

struct station {
    struct arrivals seen;    /* in this step */
    struct arrivals *latest; /* of each of its flows */
    enum station_state state;
    unsigned stop; /* why it is told to stop, or 0 */
    unsigned first_flow;
    unsigned flow_count;
    struct flow *flows[MAX_FLOWS];
    struct net_route route;
    int64_t give_up; /* the longest silence that a step outlasts; 0 for any */
    bool waiting;    /* for the other stations */
    bool concluded;  /* `outcome` is that of `step` */
    size_t largest_probe;
    uint16_t echoes;
    int64_t last_message;
    struct hops
        traces[WIRE_TRACES]; /* of the way back; one that it has not asked for has no room */
    struct hops *trace;      /* the latest, or NULL */

    uint16_t step;
    size_t size;
    int64_t spacing;
    uint64_t count;      /* planned in each flow */
    uint64_t sent;       /* in all flows, once it has said */
    uint64_t class_mask; /* the bits of a stamp's time that hold a class; none in older senders' */
    int64_t drain;
    int64_t status_period;
    int64_t next_status;
    int64_t give_up_at;
    int64_t ended_at;
    struct host_sample began;
    int64_t cpu_at_start;
    int64_t workers_at_start[MAX_FLOWS]; /* the CPU time of each */
    struct payload reference;            /* with payload checks */
    struct wire_message outcome;
};

static inline bool station_in_step(const struct station *station)
{
    return station->state >= STATION_STREAMING;
}

static inline void arrivals_note_header(struct arrivals *arrivals, int tos, int ttl)
{
    if (tos >= 0) {
        arrivals->dscps |= UINT64_C(1) << (tos >> 2 & 63);
        arrivals->ecn_marked += (tos & 3) == 3;
    }
    if (ttl >= 0)
        arrivals->ttls[ttl >> 6 & 3] |= UINT64_C(1) << (ttl & 63);
}

void arrivals_note_interface(struct arrivals *arrivals, int interface);
/* Brings `seen` up to date. The functions below count on that. */
void station_gather(struct station *station);
void station_admit(struct station *station, struct flow_options *options);
void station_free(struct station *station);
/* `start` must have been checked. The stream begins after `wait`. */
void station_begin(struct station *station, const struct wire_message *start, int64_t wait,
                   const struct host_sample *host);
/* The counts so far, as a message of this type. */
struct wire_message station_summary(const struct station *station, enum wire_type type,
                                    const struct host_sample *host);
/* Whether nothing more can be expected of the current step. */
bool station_step_is_over(const struct station *station, const struct host_sample *host);
/* Both report the step's figures, as a "progress" event and as a "step" event. */
void station_checkpoint(struct station *station, const struct host_sample *host);
void station_conclude(struct station *station, const struct host_sample *host);

#endif
