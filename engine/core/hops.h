/* Keeps account of probes that expire on the way, and of what answered them. */
#ifndef UDPMON_HOPS_H
#define UDPMON_HOPS_H

#include "core/datagram.h"

#define MAX_HOP 64

/* What the probes with one TTL found. */
struct hop {
    uint64_t sent;
    uint64_t answered;
    union net_address address; /* family 0 if nothing answered */
    enum net_reply reply;      /* of that address */
    unsigned mtu;              /* if it said "too big" */
    int64_t shortest;          /* round trip; 0 if none is known */
    int64_t median;
};

struct hop_probe {
    int64_t key; /* which an answer quotes */
    int64_t sent_at;
    int64_t round_trip; /* 0 until it is answered */
    unsigned hop;
};

/* An answer that quotes too little of its probe to name it. */
struct bare_answer {
    struct net_report report;
    bool settled;
};

struct hops {
    struct hop at[MAX_HOP + 1];
    size_t room; /* in each of the two lists */
    size_t count;
    struct hop_probe *probes;
    size_t bare_count;
    struct bare_answer *bare;
    size_t answered;
    int64_t longest; /* round trip */
};

void hops_init(struct hops *hops, size_t room);
void hops_free(struct hops *hops);

/* There must be room. */
void hops_sent(struct hops *hops, unsigned hop, int64_t key, int64_t time);
/* Both ignore an answer that fits no probe. */
void hops_answer(struct hops *hops, int64_t key, const struct net_report *report);
void hops_bare_answer(struct hops *hops, const struct net_report *report);

/* The nearest hop beyond which no probe gets, or MAX_HOP if none is known. */
unsigned hops_end(const struct hops *hops);
/* Gives the bare answers to their hops, where that can be done, and works the medians out. `known`
 * has the address that each hop had earlier, and is brought up to date. */
void hops_finish(struct hops *hops, union net_address known[MAX_HOP + 1]);

#endif
