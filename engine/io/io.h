/* The one interface between the workers and the world: a clock, and ports that never block.
 * A back end is one file that fills in a `struct io`. docs/develop/engine.md says how. */
#ifndef UDPMON_IO_H
#define UDPMON_IO_H

#include "core/arrival.h"
#include "core/datagram.h"

/* Packets that GRO has merged cost less to copy than to skip, if they are smaller than this. */
#define PORT_LEAST_SKIM 4096

/* A launch time lies this far ahead at least, because the etf queue drops a packet that is late. */
#define LAUNCH_MARGIN (200 * US)

/* The queue of the interface that is to hold each packet until its launch time. */
enum launch {
    LAUNCH_NONE,
    LAUNCH_FQ,
    LAUNCH_ETF,
};

struct port {
    /* The back end sets these. */
    int handle;
    union net_address local;
    int buffer_granted;
    bool kernel_stamps; /* datagrams have their true arrival times, however late they are read */
    bool gso;           /* a batch leaves in one piece */
    bool gro;           /* several packets may arrive as one datagram */
    bool drained;       /* the latest read left nothing queued */
    int path_errno;     /* the latest ICMP error; the worker clears it */
    uint64_t neighbour_failures; /* packets that this host gave up for want of a next hop */
    struct arrival_clock clock;

    /* The worker sets these. */
    bool whole; /* it wants whole datagrams, not only their heads */
    bool skim;  /* the packets are large, so after GRO it wants only the head of each */
    /* After enable_launch(): when what is sent is to leave or, if that is 0, after how long. */
    int64_t launch_at;
    int64_t launch_after;
    /* If set, it sees each ICMP error first. One that it claims is recorded nowhere else. */
    bool (*claim_error)(void *context, const struct net_error *error);
    void *context;

    /* These are the back end's own. */
    unsigned reader; /* ports that different threads read differ in this */
    enum launch launch;
    int64_t launch_offset; /* the queue's clock less ours */
    int shortcut;          /* the file of a second socket, or 0 */
    bool shortcut_gro;
    uint32_t shortcut_drops_read;
    bool skim_failed;
    uint32_t drops_read;
    uint64_t drops;
};

/* A back end that only sends, or only receives, leaves the other group NULL. */
struct io {
    /* The clock. Times are monotonic nanoseconds. */
    int64_t (*now)(void);
    int64_t (*cpu_time)(void);
    /* The calling thread's part of it. Only a sender asks. */
    int64_t (*thread_time)(void);
    /* UTC less now(). It changes only when the wall clock is stepped. */
    int64_t (*utc_offset)(void);
    void (*sleep_until)(int64_t when);
    /* Returns the first reading of the clock that is not before `when`. */
    int64_t (*spin_until)(int64_t when);

    /* For any port. */
    /* Reads what is queued, up to a batch, and returns how many. They last until the next call. */
    size_t (*receive)(struct port *port, const struct net_datagram **datagrams);
    /* Waits until the port or the file `fd` (unless -1) can be read, or for `timeout`. */
    void (*wait)(struct port *port, int fd, int64_t timeout);
    /* How many datagrams the port has dropped since it was opened. After GRO, several count as one.
     */
    uint64_t (*drops)(struct port *port);
    /* Reads queued ICMP errors into path_errno, and returns whether there were any. */
    bool (*collect_errors)(struct port *port);

    /* For receiving. */
    /* Opens a port. Returns 0 or an errno. */
    int (*listen)(struct port *port, const union net_address *local, int buffer);
    /* Opens the other ports beside the first, on its address. A data packet then goes to the port
     * whose place is its byte at `flow_at`, modulo `count`, and a message to the first. Different
     * threads may read them. Returns false, with only the first open, if the kernel cannot. */
    bool (*spread)(struct port *const *ports, unsigned count, size_t flow_at);
    /* Sets port->gro if it can. */
    void (*enable_gro)(struct port *port);
    /* Says that nearly all datagrams will come by this route, which may make them cheaper. Any
     * other is still received. Without `gro` they come one by one. It holds until errors are kept.
     */
    void (*expect)(struct port *port, const struct net_route *route, bool gro);
    /* A TTL of 0 is the usual one. */
    void (*answer)(struct port *port, const struct net_route *route, const uint8_t *bytes,
                   size_t length, unsigned ttl);
    /* Says whether ICMP errors about answers are to be kept for collect_errors(). */
    void (*keep_errors)(struct port *port, bool keep);

    /* For sending. */
    /* Opens a port whose datagrams are never fragmented. Returns 0 or an errno. */
    int (*connect)(struct port *port, const union net_address *local, const union net_address *peer,
                   int tos, int buffer);
    /* From now on, gives each datagram a launch time, which only that queue heeds. Returns 0 or an
     * errno. */
    int (*enable_launch)(struct port *port, enum launch queue);
    /* Sends `count` contiguous datagrams of `size` bytes. Returns how many left; if that is 0,
     * errno says why. An ICMP error about an earlier packet goes to path_errno and fails nothing.
     */
    unsigned (*send)(struct port *port, const uint8_t *bytes, size_t size, unsigned count);
    /* Sends one datagram with this TTL, whatever the path's MTU is thought to be. Returns whether
     * it left, with errno set if not. */
    bool (*send_probe)(struct port *port, const uint8_t *bytes, size_t size, unsigned ttl);
    /* Hands over one datagram, to be sent by release() or dropped by retract(). The first two
     * return whether they worked, with errno set if not. After EAGAIN nothing is pending, and the
     * datagram may be sent again. */
    bool (*preload)(struct port *port, const uint8_t *bytes, size_t size);
    bool (*release)(struct port *port);
    void (*retract)(struct port *port);
    /* After EAGAIN, waits until there is room to send, or for `timeout`. */
    void (*wait_writable)(struct port *port, int64_t timeout);
};

/* The back end in use. A program chooses it before it starts a worker. */
extern const struct io *io;

extern const struct io io_udp;

#endif
