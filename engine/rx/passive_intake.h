/* Sorts the datagrams of other equipment into streams. It has no socket, and answers nothing. */
#ifndef UDPMON_PASSIVE_INTAKE_H
#define UDPMON_PASSIVE_INTAKE_H

#include "control/args.h"
#include "core/passive_stream.h"

#define PASSIVE_MAX_STREAMS 64

#define PASSIVE_KEPT_STRAYS 1024

/* The start of a stray, which may yet prove to be an invalid frame that came before its stream. */
struct passive_stray {
    union net_address peer;
    int64_t arrived;
    size_t length; /* 0 if unused */
    uint8_t head[24];
};

struct passive_intake {
    struct passive_store store;
    union net_address only_peer; /* family 0 for any */
    struct passive_stream *streams[PASSIVE_WATCH_ROOM * PASSIVE_MAX_STREAMS];
    uint32_t
        keys[PASSIVE_WATCH_ROOM * PASSIVE_MAX_STREAMS]; /* of their routes, for a quick search */
    unsigned open;
    unsigned room;
    unsigned found;
    int64_t last_arrival; /* the latest packet of any stream */
    int64_t duration;     /* from the first stream's first packet */
    int64_t closes_at;    /* from then on, only packets that were overtaken are taken */

    uint64_t strays;
    uint64_t turned_away;
    uint64_t most_joined; /* datagrams in one captured packet */
    size_t stray_size;    /* of the latest */
    union net_address stray_peer;
    struct passive_stray kept[PASSIVE_KEPT_STRAYS];
    unsigned next_kept;
};

void passive_intake_init(struct passive_intake *intake, const struct args *args);
/* Gives an intake that has taken nothing yet the room and the rules of a watch. */
void passive_intake_watch(struct passive_intake *intake);
/* Reports a "found" event for each new stream, and a "stream" event when one is over. */
void passive_intake_datagram(struct passive_intake *intake, const struct net_datagram *datagram);
/* The same for a captured packet, which offload may have joined from several datagrams. */
void passive_intake_captured(struct passive_intake *intake, const struct net_datagram *packet);
void passive_intake_end(struct passive_intake *intake, struct passive_stream *stream);
/* Counts some of what has waited. Call it whenever the socket is empty. */
void passive_intake_catch_up(struct passive_intake *intake);
void passive_intake_checkpoint(struct passive_intake *intake);
/* Ends every stream, and frees everything. */
void passive_intake_finish(struct passive_intake *intake);

#endif
