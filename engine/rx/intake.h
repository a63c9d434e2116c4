/* The receiver's protocol, with no socket: datagrams and times in, answers and events out.
 * It answers only a message that has the run's token, and never with more bytes than came. */
#ifndef UDPMON_INTAKE_H
#define UDPMON_INTAKE_H

#include "control/args.h"
#include "disk/disk.h"
#include "rx/station.h"

/* A TTL other than 0 makes it a probe, and the routers' answers then belong to intake_error(). */
typedef void intake_send_fn(void *context, const struct net_route *route, const uint8_t *bytes,
                            size_t length, unsigned ttl);

/* One worker's part of the counting. */
struct intake_share {
    uint64_t flows;        /* a bit for each of its own */
    unsigned sender_batch; /* most packets that a sender has sent for one deadline */
    unsigned gro_packets;  /* most that one datagram has held */
    uint64_t foreign;
};

/* How far a datagram has been taken. After GRO it may hold several packets. */
struct intake_place {
    size_t at;
    unsigned ours;
};

struct intake {
    uint8_t token[WIRE_TOKEN_BYTES];
    uint32_t tag;
    struct payload_format format;
    bool check_payload;
    struct flow_options options;
    struct disk *disk; /* if the caller sets it, each packet that counts is recorded there */
    intake_send_fn *send;
    void *context;

    /* Station i sends flows [i * flows_each, (i + 1) * flows_each). */
    unsigned station_count;
    unsigned flows_each;
    struct station stations[MAX_FLOWS];
    struct station *by_flow[MAX_FLOWS];
    struct arrivals latest[MAX_FLOWS];
    int64_t gather_time;
    int64_t gather_until; /* 0 until the first station is ready */
    int64_t common_start; /* 0 until it is fixed */
    unsigned stop;

    struct host_sample host; /* the caller keeps its time and drops fresh */
    struct intake_share own; /* it has every flow */
    uint64_t foreign;
    int64_t next_checkpoint;
    int64_t next_alive;
};

void intake_init(struct intake *intake, const struct args *args, intake_send_fn *send,
                 void *context);
void intake_free(struct intake *intake);

/* Workers with different flows may call these two at the same time, while nothing else is called.
 */
/* Counts a datagram's packets. Returns false if it stopped at a message, or at another's flow. */
bool intake_count(struct intake *intake, struct intake_share *share,
                  const struct net_datagram *datagram, struct intake_place *place);
/* Packets a second that the open steps bring in these flows, and their size. */
double intake_packet_rate(const struct intake *intake, uint64_t flows, size_t *size);

/* Takes over what a worker has noted in its share. */
void intake_absorb(struct intake *intake, struct intake_share *share);
/* Takes what intake_count() has left. */
void intake_take_rest(struct intake *intake, const struct net_datagram *datagram,
                      struct intake_place place);
void intake_datagram(struct intake *intake, const struct net_datagram *datagram);
void intake_error(struct intake *intake, const struct net_error *error);
/* Does what is due. Every datagram that arrived before host.now must have been given. */
void intake_tick(struct intake *intake);
/* "admit station=N", "refuse station=N why=CODE" or "stop why=CODE". */
void intake_order(struct intake *intake, const struct args *order);
/* Concludes any open step, and reports the routes and the detail logs. */
void intake_finish(struct intake *intake);

#endif
