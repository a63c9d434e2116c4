#include "io/capture.h"

#include <dlfcn.h>
#include <net/if.h>
#include <poll.h>
#include <sys/time.h>

#include "io/clock.h"

/* The longest link, VLAN, IP and UDP headers that are likely, and a frame's own. */
#define SNAP_BYTES 160
/* The kernel hands packets over in blocks, when one is full or this old. */
#define BLOCK_MS 20
#define NAP (5 * MS)

/* libpcap is loaded at run time, so this file states the little of its interface that it uses. */
#define PCAP_ERRBUF_SIZE 256
#define PCAP_ERROR_NO_SUCH_DEVICE (-5)
#define PCAP_ERROR_PERM_DENIED (-8)
#define PCAP_ERROR_IFACE_NOT_UP (-9)
#define PCAP_ERROR_PROMISC_PERM_DENIED (-11)
#define PCAP_TSTAMP_PRECISION_NANO 1
#define PCAP_NETMASK_UNKNOWN 0xffffffff

typedef struct pcap pcap_t;
struct pcap_pkthdr {
    struct timeval ts; /* with nanoseconds for microseconds, as we ask */
    uint32_t caplen, len;
};
struct pcap_stat {
    unsigned ps_recv, ps_drop, ps_ifdrop;
};
struct bpf_program {
    unsigned bf_len;
    void *bf_insns;
};
typedef void pcap_handler(unsigned char *, const struct pcap_pkthdr *, const unsigned char *);

#define PCAP_FUNCTIONS(F)                                                                          \
    F(pcap_t *, create, const char *, char *)                                                      \
    F(int, set_snaplen, pcap_t *, int)                                                             \
    F(int, set_promisc, pcap_t *, int)                                                             \
    F(int, set_timeout, pcap_t *, int)                                                             \
    F(int, set_buffer_size, pcap_t *, int)                                                         \
    F(int, set_tstamp_precision, pcap_t *, int)                                                    \
    F(int, activate, pcap_t *)                                                                     \
    F(int, setnonblock, pcap_t *, int, char *)                                                     \
    F(int, compile, pcap_t *, struct bpf_program *, const char *, int, uint32_t)                   \
    F(int, setfilter, pcap_t *, struct bpf_program *)                                              \
    F(void, freecode, struct bpf_program *)                                                        \
    F(int, datalink, pcap_t *)                                                                     \
    F(int, dispatch, pcap_t *, int, pcap_handler *, unsigned char *)                               \
    F(int, stats, pcap_t *, struct pcap_stat *)                                                    \
    F(char *, geterr, pcap_t *)                                                                    \
    F(void, close, pcap_t *)

static struct {
#define DECLARE(result, name, ...) result (*name)(__VA_ARGS__);
    PCAP_FUNCTIONS(DECLARE)
} pcap;

struct capture capture;

static struct {
    struct tap {
        char name[IF_NAMESIZE];
        pcap_t *handle; /* NULL while the interface is gone */
        unsigned link;
        struct pcap_stat counted;
    } taps[CAPTURE_INTERFACES];
    unsigned tap_count;
    unsigned turn; /* the tap that is being read */
    const char *filter;
    int buffer;
    int64_t next_attempt;
    struct port *port;
    int64_t now; /* at the latest read */
    size_t filled;
    char error[PCAP_ERRBUF_SIZE];
} live;

static bool load_library(void)
{
    void *library = dlopen("libpcap.so.1", RTLD_NOW);
    if (!library)
        library = dlopen("libpcap.so.0.8", RTLD_NOW); /* Debian's name for the same */
    bool whole = library;
#define LOAD(result, name, ...)                                                                    \
    whole = whole && (*(void **)&pcap.name = dlsym(library, "pcap_" #name));
    PCAP_FUNCTIONS(LOAD)
    return whole;
}

static int set_filter(pcap_t *handle)
{
    struct bpf_program program;
    int status = pcap.compile(handle, &program, live.filter, 1, PCAP_NETMASK_UNKNOWN);
    if (status == 0) {
        status = pcap.setfilter(handle, &program);
        pcap.freecode(&program);
    }
    return status;
}

/* Returns libpcap's status, which is negative for a failure. */
static int open_tap(struct tap *tap)
{
    pcap_t *handle = pcap.create(tap->name, live.error);
    if (!handle)
        return -1;
    pcap.set_snaplen(handle, SNAP_BYTES);
    pcap.set_promisc(handle, 1); /* A mirror port's frames are addressed to others. */
    pcap.set_timeout(handle, BLOCK_MS);
    pcap.set_buffer_size(handle, live.buffer);
    pcap.set_tstamp_precision(handle, PCAP_TSTAMP_PRECISION_NANO);
    int status = pcap.activate(handle);
    if (status >= 0)
        status = set_filter(handle);
    if (status >= 0)
        status = pcap.setnonblock(handle, 1, live.error);
    if (status < 0) {
        strncpy(live.error, pcap.geterr(handle), sizeof live.error - 1);
        pcap.close(handle);
        return status;
    }
    tap->handle = handle;
    tap->link = (unsigned)pcap.datalink(handle);
    pcap.stats(handle, &tap->counted);
    return 0;
}

const char *capture_open(struct port *port, const char *names, const char *filter, int buffer,
                         const char **why)
{
    *why = live.error;
    if (!load_library())
        return "no-library";
    *port = (struct port){.buffer_granted = buffer, .kernel_stamps = true};
    live.port = port;
    live.filter = filter;
    live.buffer = buffer;
    while (*names) {
        const size_t length = strcspn(names, ",");
        if (length >= IF_NAMESIZE || live.tap_count == CAPTURE_INTERFACES)
            return "no-interface";
        struct tap *tap = &live.taps[live.tap_count++];
        memcpy(tap->name, names, length);
        names += length + (names[length] == ',');
        switch (open_tap(tap)) {
        case 0:
            break;
        case PCAP_ERROR_PERM_DENIED:
        case PCAP_ERROR_PROMISC_PERM_DENIED:
            return "no-permission";
        case PCAP_ERROR_NO_SUCH_DEVICE:
            return "no-interface";
        case PCAP_ERROR_IFACE_NOT_UP:
            return "interface-down";
        default:
            return "cannot-capture";
        }
    }
    return NULL;
}

static void take_packet(unsigned char *unused, const struct pcap_pkthdr *header,
                        const unsigned char *bytes)
{
    (void)unused;
    const int64_t utc = header->ts.tv_sec * SECOND + header->ts.tv_usec;
    const struct captured_packet packet = {
        .bytes = bytes,
        .captured = header->caplen,
        .time = arrival_from_kernel(&live.port->clock, utc, live.now),
        .link = live.taps[live.turn].link,
        .interface = live.turn,
    };
    struct net_datagram *datagram = &capture.datagrams[live.filled];
    uint8_t *head = capture.heads[live.filled];
    if (!dissect(&capture.dissector, &packet, datagram, head))
        return;
    /* The kernel may have the packet's place back before the batch is counted. */
    datagram->captured = min_u64(datagram->captured, NET_HEAD_BYTES);
    datagram->bytes = memmove(head, datagram->bytes, datagram->captured);
    live.filled++;
}

static void look_for_lost_taps(void)
{
    live.next_attempt = live.now + SECOND;
    capture.deaf = false;
    for (unsigned i = 0; i < live.tap_count; i++)
        capture.deaf |= !live.taps[i].handle && open_tap(&live.taps[i]) != 0;
}

static size_t receive(struct port *port, const struct net_datagram **datagrams)
{
    live.now = clock_now();
    arrival_sync(&port->clock, clock_utc_offset(), live.now);
    if (UNLIKELY(capture.deaf) && live.now >= live.next_attempt)
        look_for_lost_taps();
    live.filled = 0;
    port->drained = true;
    const int share = CAPTURE_BATCH / (int)live.tap_count;
    for (live.turn = 0; live.turn < live.tap_count; live.turn++) {
        struct tap *tap = &live.taps[live.turn];
        const int taken = tap->handle ? pcap.dispatch(tap->handle, share, take_packet, NULL) : 0;
        /* It stops short at the end of a block, so only an empty read shows that no more waits. */
        port->drained &= taken <= 0;
        if (taken < 0) {
            pcap.close(tap->handle);
            tap->handle = NULL;
            capture.deaf = true;
        }
    }
    *datagrams = capture.datagrams;
    return live.filled;
}

static void wait_briefly(struct port *port, int fd, int64_t timeout)
{
    (void)port;
    poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, (int)(min_i64(timeout, NAP) / MS));
}

static uint64_t drops(struct port *port)
{
    for (unsigned i = 0; i < live.tap_count; i++) {
        struct tap *tap = &live.taps[i];
        struct pcap_stat now;
        if (!tap->handle || pcap.stats(tap->handle, &now) != 0)
            continue;
        port->drops += now.ps_drop - tap->counted.ps_drop;
        /* A driver may set its counters back. */
        capture.interface_drops +=
            (uint64_t)max_i64((int)(now.ps_ifdrop - tap->counted.ps_ifdrop), 0);
        tap->counted = now;
    }
    return port->drops;
}

const struct io io_capture = {
    .now = clock_now,
    .cpu_time = clock_cpu_time,
    .utc_offset = clock_utc_offset,
    .sleep_until = clock_sleep_until,
    .spin_until = clock_spin_until,
    .receive = receive,
    .wait = wait_briefly,
    .drops = drops,
};
