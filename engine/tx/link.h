/* The sender's side of the conversation on the data path. It runs on the first flow's socket. */
#ifndef UDPMON_LINK_H
#define UDPMON_LINK_H

#include "core/wire.h"
#include "io/net.h"

/* How a step ended. */
enum link_status {
    LINK_OK,
    LINK_NO_ANSWER,
    LINK_TOO_LARGE,
    LINK_STOPPED,      /* by our parent */
    LINK_PEER_STOPPED, /* by the receiver */
    LINK_PEER_GONE,    /* its port is closed */
};

struct link {
    uint8_t token[WIRE_TOKEN_BYTES];
    unsigned first_flow;
    unsigned flows;
    struct net_socket sockets[MAX_FLOWS];
    bool blind; /* the far end is not ours: send it nothing but data, and expect nothing */

    uint16_t step;
    enum link_status halt; /* LINK_OK until something says stop */
    bool quit;
    unsigned peer_stop;
    int last_errno; /* the latest refused send or ICMP error */
    int64_t heard_at;
    int64_t refused_since;
    int64_t round_trip; /* the shortest so far; 0 before the first */
    struct wire_message status;
};

struct link_answer {
    struct wire_message message;
    int64_t asked_at;
    int64_t arrived;
    int64_t round_trip; /* without the time that the receiver held the request */
};

const char *link_status_name(enum link_status status);

/* Takes in the parent's orders, the receiver's messages and ICMP errors, without waiting. */
void link_poll(struct link *link);

/* Sends a message, padded or cut to `size` bytes. Returns whether the kernel took it. */
bool link_send(struct link *link, struct wire_message *message, size_t size);
/* Waits until `deadline` for the answer to a request that was sent at or after `since`. */
bool link_await(struct link *link, enum wire_type type, int64_t since, int64_t deadline,
                struct link_answer *answer);
/* Repeats a request until it is answered. A receiver that says "wait" renews the patience. */
enum link_status link_ask(struct link *link, struct wire_message request, size_t size,
                          enum wire_type type, int64_t patience, struct link_answer *answer);

/* Finds whether datagrams of `size` pass. If not, gives the largest size that does. */
enum link_status link_probe(struct link *link, size_t size, size_t *largest);

#endif
