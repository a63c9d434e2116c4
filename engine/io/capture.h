/* The two back ends that take copies of packets and bind no port: `io_capture` reads interfaces
 * through libpcap, and `io_replay` reads a file on the file's own clock. */
#ifndef UDPMON_CAPTURE_H
#define UDPMON_CAPTURE_H

#include "core/dissect.h"
#include "io/io.h"

#define CAPTURE_BATCH 64
#define CAPTURE_INTERFACES 8

struct capture {
    struct dissector dissector; /* the caller says what it wants before it opens anything */
    struct net_datagram datagrams[CAPTURE_BATCH];
    uint8_t heads[CAPTURE_BATCH][NET_HEAD_BYTES];

    /* Of interfaces. */
    uint64_t interface_drops; /* as of the latest drops() */
    bool deaf;                /* one has gone, and is looked for every second */

    /* Of a file. */
    int64_t latest;     /* the time of the latest packet that was read */
    int64_t upcoming;   /* that of the next */
    const char *ending; /* NULL, or a word for how the file ended */
    uint64_t offset;    /* bytes that were read without fault */
};

extern struct capture capture;
extern const struct io io_capture, io_replay;

/* `names` has commas between the interfaces. Returns NULL, or what failed, with libpcap's words in
 * `*why`. The filter need only keep most other traffic out. */
const char *capture_open(struct port *port, const char *names, const char *filter, int buffer,
                         const char **why);
/* Returns 0 or an errno. The clock reads 0 until there is a packet. From then on it moves only
 * when the worker sleeps, and no packet is handed over before its time. */
int replay_open(struct port *port, const char *path);

#endif
