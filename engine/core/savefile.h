/* Reads the records of a capture file, pcap or pcapng, in either byte order.
 *
 * libpcap refuses a pcapng file whose interfaces differ, and does not tell how many packets the
 * capture missed. Without it, a file can also be read on any host. */
#ifndef UDPMON_SAVEFILE_H
#define UDPMON_SAVEFILE_H

#include "core/dissect.h"

#define SAVEFILE_INTERFACES 256
/* No packet's record is longer. Other blocks that are, are passed over. */
#define SAVEFILE_LONGEST_RECORD (512 << 10)

enum savefile_step {
    SAVEFILE_PACKET,
    SAVEFILE_OTHER, /* a record that holds no packet */
    SAVEFILE_SHORT, /* more bytes are needed */
    /* The rest end the reading. */
    SAVEFILE_FOREIGN,
    SAVEFILE_DAMAGED,
    SAVEFILE_UNTIMED, /* pcapng's simple packet block */
};

struct savefile {
    enum {
        SAVEFILE_UNKNOWN,
        SAVEFILE_PCAP,
        SAVEFILE_PCAPNG
    } format;
    bool big_endian;
    size_t record_header; /* pcap's, in bytes */
    uint64_t drops;       /* as pcapng's statistics state them */
    unsigned interface_count;
    struct savefile_interface {
        unsigned link;
        uint64_t ticks_per_second;
        uint64_t offset_s;
        uint64_t drops;
    } interfaces[SAVEFILE_INTERFACES];
};

/* Reads the record at the start of `bytes`. `*used` is its length, which for SAVEFILE_OTHER may be
 * more than `size`. A packet's time is UTC, and under 2^62 ns. */
enum savefile_step savefile_next(struct savefile *file, const uint8_t *bytes, size_t size,
                                 size_t *used, struct captured_packet *packet);

#endif
