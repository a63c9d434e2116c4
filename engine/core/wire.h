/* Our bytes on the data path: control messages, and the stamp in each data packet.
 * Everything is little-endian, like VDIF and VTP. docs/develop/engine.md has the exchange. */
#ifndef UDPMON_WIRE_H
#define UDPMON_WIRE_H

#include <endian.h>
#include <string.h>

#include "core/base.h"

#define WIRE_TOKEN_BYTES 16
#define WIRE_MESSAGE_BYTES 128
/* A message may stop after WIRE_SIZE, so that small probes are possible. */
#define WIRE_SHORTEST_MESSAGE 56
#define WIRE_SEQUENCE_BYTES 8
#define WIRE_STAMP_BYTES 16
#define WIRE_STAMP_FLOW_AT 6

enum wire_type {
    /* From the sender. */
    WIRE_HELLO = 1,
    WIRE_PROBE,
    WIRE_START,
    WIRE_END,
    WIRE_BYE,
    WIRE_REFLECT, /* asks for a READY whose TTL is `hop`; older receivers ignore it */
    /* From the receiver. */
    WIRE_READY = 16,
    WIRE_ECHO,
    WIRE_GO,
    WIRE_OUTCOME,
    WIRE_WAIT,
    WIRE_STATUS,
    WIRE_STOP,
};

/* Why a receiver says WIRE_STOP. Its parent may give other numbers, which mean nothing here. */
enum wire_stop {
    WIRE_STOP_NONE,
    WIRE_STOP_TOO_LATE,
};

enum wire_field {
    WIRE_CLOCK,      /* the sender's, echoed in the answer */
    WIRE_TURNAROUND, /* how long the receiver held the request. START: the round trip */
    WIRE_SIZE,       /* of a probe, or of the step's packets */
    WIRE_SPACING,    /* within one flow */
    WIRE_COUNT,      /* START: packets planned in each flow. END: packets sent in all flows */
    WIRE_BURST,      /* packets in a burst, or 0 */
    WIRE_SPAN,       /* START: longest the step may take. GO: time until the common start.
                      * OUTCOME: first to last arrival */
    WIRE_DRAIN,      /* how long to wait for stragglers */
    WIRE_RECEIVED,
    WIRE_EXPECTED, /* highest number + 1, summed over the flows */
    WIRE_DROPS,    /* most packets that the receiving socket's drops can stand for */
    WIRE_CLASSES,  /* START: 1 if the stamps carry classes.
                    * OUTCOME: then 1 + the even and leading packets received */
    WIRE_FIELDS,
    /* An ECHO ends after this field, and gives in it the receiving socket's drops so far. */
    WIRE_ECHO_DROPS = WIRE_SIZE,
    /* So does a REFLECT, which names in it the trace that it belongs to. */
    WIRE_WHICH_TRACE = WIRE_SIZE,
    /* An OUTCOME gives the runs of lost packets in these fields. */
    WIRE_RUNS = WIRE_SIZE,
    WIRE_OUTAGES = WIRE_SPACING,
    WIRE_IN_OUTAGES = WIRE_COUNT,
};

/* A run's route is traced before its first step and after its last. */
enum wire_trace {
    WIRE_FIRST_TRACE,
    WIRE_FINAL_TRACE,
    WIRE_TRACES,
};
#define WIRE_TRACE_HOPS 32
#define WIRE_TRACE_ROUNDS 3
#define WIRE_TRACE_PROBES (WIRE_TRACE_HOPS * WIRE_TRACE_ROUNDS)

/* How a data packet left the sender. It travels in the low bits of the stamp's time. */
enum wire_class {
    WIRE_EVEN,    /* a whole spacing after the packet before it */
    WIRE_LEADING, /* likewise, but first in a batch or after a pause, so it may head a burst */
    WIRE_BUNCHED, /* sooner than that, or in the wake of a burst */
    WIRE_CLASS_COUNT,
};
#define WIRE_CLASS_MASK 3

struct wire_message {
    uint8_t type;
    union {
        uint8_t stop; /* in a STOP */
        uint8_t hop;  /* in a probe that is to expire, or a REFLECT: the TTL */
    };
    uint8_t first_flow;
    uint8_t flows;
    uint16_t step;
    uint16_t serial;            /* of an ECHO, so that loss on the way back can be counted */
    int64_t value[WIRE_FIELDS]; /* never negative */
};

struct wire_stamp {
    uint32_t tag;
    uint16_t step;
    uint8_t flow;
    uint8_t batch; /* packets that left for the same deadline */
    uint64_t time; /* when it left, from the start of the step, and its class */
};

void wire_encode(uint8_t out[WIRE_MESSAGE_BYTES], const uint8_t *token,
                 const struct wire_message *message);
/* False for anything but a message with this token. Fields cut off by `length` read as 0. */
bool wire_decode(struct wire_message *message, const uint8_t *token, const uint8_t *bytes,
                 size_t length);

static inline uint32_t wire_get32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint64_t wire_get64(const uint8_t *bytes)
{
    uint64_t value;
    memcpy(&value, bytes, sizeof value);
    return le64toh(value);
}

static inline void wire_put32(uint8_t *bytes, uint32_t value)
{
    value = htole32(value);
    memcpy(bytes, &value, sizeof value);
}

static inline void wire_put64(uint8_t *bytes, uint64_t value)
{
    value = htole64(value);
    memcpy(bytes, &value, sizeof value);
}

/* What marks a data packet as this run's. */
static inline uint32_t wire_tag(const uint8_t *token)
{
    return wire_get32(token + WIRE_TOKEN_BYTES - 4);
}

static inline void wire_put_stamp(uint8_t *bytes, struct wire_stamp stamp)
{
    wire_put32(bytes, stamp.tag);
    wire_put32(bytes + 4, stamp.step | (uint32_t)stamp.flow << 16 | (uint32_t)stamp.batch << 24);
    wire_put64(bytes + 8, stamp.time);
}

static inline struct wire_stamp wire_get_stamp(const uint8_t *bytes)
{
    return (struct wire_stamp){
        .tag = wire_get32(bytes),
        .step = (uint16_t)wire_get32(bytes + 4),
        .flow = bytes[WIRE_STAMP_FLOW_AT],
        .batch = bytes[7],
        .time = wire_get64(bytes + 8),
    };
}

#endif
