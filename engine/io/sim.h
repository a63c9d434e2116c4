/* A back end for tests: a simulated clock, a host that takes time to send, and a path with faults.
 * It has sending ports only. The test's driver plays the far end. It is no part of the product. */
#ifndef UDPMON_SIM_H
#define UDPMON_SIM_H

#include "io/io.h"

/* The driver may change any of it at any time. */
struct sim {
    /* The host. */
    int64_t call_cost;   /* of a call that sends */
    int64_t packet_cost; /* of copying each datagram */
    int64_t stall;       /* holds up the next sleep or spin, once */
    int64_t call_stall;  /* holds up the next call before its datagrams leave, once */
    unsigned busy_loops; /* that share its CPU */
    size_t host_limit;   /* larger datagrams are refused with EMSGSIZE; 0 for none */
    int send_errno;      /* with which every send is refused; 0 for none */

    /* The path. */
    int64_t delay;     /* each way */
    unsigned loss_ppm; /* at random, each way */
    unsigned seed;
    size_t path_limit;    /* larger datagrams vanish; 0 for none */
    bool duplicates;      /* every datagram arrives twice */
    bool dead;            /* nothing passes, either way */
    int dead_errno;       /* the ICMP error that a dead path answers with; 0 for none */
    int64_t policer_rate; /* bytes a second on the way out; 0 for none */
    int64_t policer_bucket;
    unsigned routers; /* evenly spread; router N answers a probe from the address 10.0.0.N */
    uint64_t silent;  /* bit N: router N does not */
    uint64_t bare;    /* bit N: it quotes none of the payload */

    /* The driver. */
    void (*on_send)(const uint8_t *bytes, size_t size, unsigned count); /* as they leave the host */
    void (*on_arrival)(const struct net_datagram *datagram);            /* at the far end */
    void (*on_tick)(void);                                              /* every millisecond */
};

extern struct sim sim;
extern const struct io io_sim;

/* Sends a datagram back from the far end, to the first port. */
void sim_answer(const uint8_t *bytes, size_t length);

#endif
