/* The sender's side of the conversation on the data path. It runs on the first flow's port. */
#ifndef UDPMON_LINK_H
#define UDPMON_LINK_H

#include "core/hops.h"
#include "core/statuses.h"
#include "core/wire.h"
#include "io/io.h"

/* Source ports that the first flow can choose from. The first is its usual one. */
#define LINK_PORTS 64

/* How a step ended. */
enum link_status {
    LINK_OK,
    LINK_NO_ANSWER,
    LINK_TOO_LARGE,
    LINK_STOPPED,      /* by our parent */
    LINK_PEER_STOPPED, /* by the receiver */
    LINK_PEER_GONE,    /* its port is closed */
    LINK_PEER_SILENT,  /* for longer than `give_up` */
};

struct link_answer {
    struct wire_message message;
    int64_t asked_at; /* no two requests have the same */
    int64_t arrived;
    int64_t round_trip; /* without the time that the receiver held the request */
};

/* Takes the answers that come while it is the link's listener. */
struct link_listener {
    void (*take)(void *context, const struct link_answer *answer);
    void *context;
};

struct link {
    uint8_t token[WIRE_TOKEN_BYTES];
    unsigned first_flow;
    unsigned flows;
    struct port ports[MAX_FLOWS];
    unsigned port;                  /* the number of the one that is now ports[0] */
    unsigned answered_port;         /* and of the one that the receiver last answered */
    struct port spares[LINK_PORTS]; /* the others; the family is 0 if it is not open */
    union net_address peer;
    bool blind;      /* the far end is not ours: send it nothing but data, and expect nothing */
    int64_t give_up; /* the longest silence that a step outlasts; 0 for any */

    uint16_t step;
    int64_t step_began;
    enum link_status halt; /* LINK_OK until something says stop */
    bool quit;
    unsigned peer_stop;
    int last_errno;            /* the latest refused send or ICMP error */
    int64_t last_request;      /* when we last sent a message */
    int64_t last_sign_of_life; /* likewise, but one that should have reached the receiver */
    int64_t last_message;      /* when the receiver's latest arrived; 0 before the first */
    int64_t refused_since;
    int64_t round_trip; /* the shortest so far; 0 before the first */
    struct statuses statuses;
    struct link_listener listener;

    struct hops *hops; /* where the answers to probes go; NULL while none are awaited */
    bool only_probes;  /* nothing else is being sent */
    union net_address routers[LINK_PORTS][MAX_HOP + 1]; /* as each port's probes have found them */
};

const char *link_status_name(enum link_status status);

void link_begin_step(struct link *link, uint16_t step);
/* Makes a spare port, which must be open, the first flow's. */
void link_use_port(struct link *link, unsigned number);
/* Whether either parent has said stop. Any other halt is the path's doing. */
bool link_is_stopped(const struct link *link);
/* Forgets how the path failed the step before. */
void link_start_afresh(struct link *link);
/* Takes in the parent's orders, the receiver's messages and ICMP errors, without waiting. */
void link_poll(struct link *link);
/* Waits until something comes or until `deadline`, and polls. It may return sooner. Meanwhile it
 * lets the receiver know that we are still there. */
void link_wait(struct link *link, int64_t deadline);
/* The same between steps, where it leaves the parent's orders to the caller. */
void link_idle(struct link *link);

/* Sends a message, padded or cut to `size` bytes. Returns whether the kernel took it. */
bool link_send(struct link *link, struct wire_message *message, size_t size);
/* From now on, answers to probes go to `hops`. */
void link_trace(struct link *link, struct hops *hops, bool only_probes);
/* Sends a probe that expires at this hop, and enters it. Returns whether the kernel took it. */
bool link_probe_hop(struct link *link, unsigned hop, size_t size);
/* Repeats a request until it is answered, for `patience` and two round trips. A receiver that says
 * "wait" renews the patience. */
enum link_status link_ask(struct link *link, struct wire_message request, enum wire_type type,
                          int64_t patience, struct link_answer *answer);

#endif
