/* Sorts the datagrams of foreign senders into streams. It has no socket, and answers nothing. */
#ifndef UDPMON_FOREIGN_INTAKE_H
#define UDPMON_FOREIGN_INTAKE_H

#include "core/foreign_stream.h"

#define FOREIGN_MAX_STREAMS 64

#define FOREIGN_KEPT_STRAYS 1024

/* The start of a stray, which may yet prove to be an invalid frame that came before its stream. */
struct foreign_stray {
    union net_address peer;
    int64_t arrived;
    size_t length; /* 0 if unused */
    uint8_t head[24];
};

struct foreign_intake {
    struct foreign_store store;
    union net_address only_peer; /* family 0 for any */
    struct foreign_stream *streams[FOREIGN_MAX_STREAMS];
    unsigned open;
    unsigned found;
    int64_t heard_at;  /* the latest packet of any stream */
    int64_t duration;  /* from the first stream's first packet */
    int64_t closes_at; /* from then on, only packets that were overtaken are taken */

    uint64_t strays;
    uint64_t crowded_out;
    size_t stray_size; /* of the latest */
    union net_address stray_peer;
    struct foreign_stray kept[FOREIGN_KEPT_STRAYS];
    unsigned next_kept;
};

void foreign_intake_init(struct foreign_intake *intake, const struct args *args);
/* Reports a "found" event for each new stream, and a "stream" event when one is over. */
void foreign_intake_datagram(struct foreign_intake *intake, const struct net_datagram *datagram);
/* Counts some of what has waited. Call it whenever the socket is empty. */
void foreign_intake_catch_up(struct foreign_intake *intake);
void foreign_intake_checkpoint(struct foreign_intake *intake);
/* Ends every stream, and frees everything. */
void foreign_intake_finish(struct foreign_intake *intake);
/* Adds the strays and the counts of the open streams to an open event. */
void foreign_intake_emit(const struct foreign_intake *intake);

#endif
