#include "core/savefile.h"

#include "core/wire.h"

#define PCAP_HEADER_BYTES 24
#define PCAP_MICROSECONDS 0xa1b2c3d4
#define PCAP_NANOSECONDS 0xa1b23c4d
#define PCAP_PATCHED 0xa1b2cd34 /* its records have eight more bytes */

#define BYTE_ORDER_MAGIC 0x1a2b3c4d
enum block {
    INTERFACE = 1,
    OLD_PACKET = 2,
    SIMPLE_PACKET = 3,
    STATISTICS = 5,
    PACKET = 6,
    SECTION = 0x0a0d0d0a,
};
enum option {
    INTERFACE_DROPS = 5,
    SYSTEM_DROPS = 7,
    RESOLUTION = 9,
    OFFSET = 14,
};

#define LATEST_SECOND (UINT64_C(1) << 32)
#define MOST_DROPS (UINT64_C(1) << 48) /* a larger count stands for "unknown" */

static uint32_t get32(const struct savefile *file, const uint8_t *bytes)
{
    return file->big_endian ? __builtin_bswap32(wire_get32(bytes)) : wire_get32(bytes);
}

static unsigned get16(const struct savefile *file, const uint8_t *bytes)
{
    return (unsigned)(bytes[!file->big_endian] << 8 | bytes[file->big_endian]);
}

static uint64_t get64(const struct savefile *file, const uint8_t *bytes)
{
    return file->big_endian ? __builtin_bswap64(wire_get64(bytes)) : wire_get64(bytes);
}

static enum savefile_step read_pcap_header(struct savefile *file, const uint8_t *bytes, size_t size)
{
    file->big_endian = bytes[0] == PCAP_MICROSECONDS >> 24;
    const uint32_t magic = get32(file, bytes);
    if (magic != PCAP_MICROSECONDS && magic != PCAP_NANOSECONDS && magic != PCAP_PATCHED)
        return SAVEFILE_FOREIGN;
    if (size < PCAP_HEADER_BYTES)
        return SAVEFILE_SHORT;
    file->format = SAVEFILE_PCAP;
    file->record_header = magic == PCAP_PATCHED ? 24 : 16;
    file->interfaces[0] = (struct savefile_interface){
        .link = get32(file, bytes + 20) & 0xffff,
        .ticks_per_second = magic == PCAP_NANOSECONDS ? 1000000000 : 1000000,
    };
    return SAVEFILE_OTHER;
}

static enum savefile_step read_pcap_record(const struct savefile *file, const uint8_t *bytes,
                                           size_t size, size_t *used,
                                           struct captured_packet *packet)
{
    if (size < file->record_header)
        return SAVEFILE_SHORT;
    const struct savefile_interface *interface = file->interfaces;
    const uint32_t ticks = get32(file, bytes + 4), captured = get32(file, bytes + 8);
    *used = file->record_header + captured;
    /* Zeros are what a crash leaves at the end of a file. */
    if (captured == 0 || *used > SAVEFILE_LONGEST_RECORD || ticks > interface->ticks_per_second)
        return SAVEFILE_DAMAGED;
    if (size < *used)
        return SAVEFILE_SHORT;
    *packet = (struct captured_packet){
        .bytes = bytes + file->record_header,
        .captured = captured,
        .time =
            get32(file, bytes) * SECOND + ticks * (interface->ticks_per_second == SECOND ? 1 : US),
        .link = interface->link,
    };
    return SAVEFILE_PACKET;
}

/* The value of an option of this length among a block's options, or NULL. */
static const uint8_t *find_option(const struct savefile *file, const uint8_t *options, size_t size,
                                  enum option code, size_t length)
{
    for (size_t at = 0; at + 4 + length <= size;
         at += 4 + (get16(file, options + at + 2) + 3) / 4 * 4) {
        if (get16(file, options + at) == code && get16(file, options + at + 2) == length)
            return options + at + 4;
    }
    return NULL;
}

static enum savefile_step read_interface(struct savefile *file, const uint8_t *body, size_t size)
{
    if (size < 8 || file->interface_count == SAVEFILE_INTERFACES)
        return SAVEFILE_DAMAGED;
    const uint8_t *resolution = find_option(file, body + 8, size - 8, RESOLUTION, 1);
    const uint8_t *offset = find_option(file, body + 8, size - 8, OFFSET, 8);
    const unsigned exponent = resolution ? *resolution : 6;
    uint64_t ticks = 1;
    for (unsigned i = 0; i < (exponent & 0x7f); i++) {
        if (__builtin_mul_overflow(ticks, exponent & 0x80 ? 2u : 10u, &ticks))
            return SAVEFILE_DAMAGED;
    }
    file->interfaces[file->interface_count++] =
        (struct savefile_interface){get16(file, body), ticks, offset ? get64(file, offset) : 0, 0};
    return SAVEFILE_OTHER;
}

static enum savefile_step read_statistics(struct savefile *file, const uint8_t *body, size_t size)
{
    if (size < 12 || get32(file, body) >= file->interface_count)
        return SAVEFILE_DAMAGED;
    struct savefile_interface *interface = &file->interfaces[get32(file, body)];
    const enum option codes[] = {INTERFACE_DROPS, SYSTEM_DROPS};
    uint64_t drops = 0;
    for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
        const uint8_t *count = find_option(file, body + 12, size - 12, codes[i], 8);
        drops += count && get64(file, count) < MOST_DROPS ? get64(file, count) : 0;
    }
    if (drops > interface->drops) {
        file->drops += drops - interface->drops;
        interface->drops = drops;
    }
    return SAVEFILE_OTHER;
}

static enum savefile_step read_packet(const struct savefile *file, uint32_t type,
                                      const uint8_t *body, size_t size,
                                      struct captured_packet *packet)
{
    if (size < 20)
        return SAVEFILE_DAMAGED;
    const uint32_t number = type == PACKET ? get32(file, body) : get16(file, body);
    const uint32_t captured = get32(file, body + 12);
    if (number >= file->interface_count || captured > size - 20)
        return SAVEFILE_DAMAGED;
    const struct savefile_interface *interface = &file->interfaces[number];
    const uint64_t ticks = (uint64_t)get32(file, body + 4) << 32 | get32(file, body + 8);
    const uint64_t rate = interface->ticks_per_second, second = ticks / rate + interface->offset_s;
    if (second >= LATEST_SECOND)
        return SAVEFILE_DAMAGED;
    *packet = (struct captured_packet){
        .bytes = body + 20,
        .captured = captured,
        .time = (int64_t)second * SECOND + (int64_t)((double)(ticks % rate) * (1e9 / (double)rate)),
        .link = interface->link,
        .interface = number,
    };
    return SAVEFILE_PACKET;
}

static enum savefile_step read_block(struct savefile *file, const uint8_t *bytes, size_t size,
                                     size_t *used, struct captured_packet *packet)
{
    if (size < 12)
        return SAVEFILE_SHORT;
    const uint32_t type = get32(file, bytes);
    if (type == SECTION) {
        file->big_endian = bytes[8] == BYTE_ORDER_MAGIC >> 24;
        if (get32(file, bytes + 8) != BYTE_ORDER_MAGIC)
            return file->format ? SAVEFILE_DAMAGED : SAVEFILE_FOREIGN;
        file->format = SAVEFILE_PCAPNG;
        file->interface_count = 0;
    }
    const size_t length = *used = get32(file, bytes + 4);
    if (length < 12 || length % 4)
        return SAVEFILE_DAMAGED;
    if (type == SIMPLE_PACKET)
        return SAVEFILE_UNTIMED;
    if (type != INTERFACE && type != STATISTICS && type != PACKET && type != OLD_PACKET)
        return SAVEFILE_OTHER;
    if (length > SAVEFILE_LONGEST_RECORD)
        return SAVEFILE_DAMAGED;
    if (size < length)
        return SAVEFILE_SHORT;
    if (get32(file, bytes + length - 4) != length)
        return SAVEFILE_DAMAGED;
    if (type == INTERFACE)
        return read_interface(file, bytes + 8, length - 12);
    if (type == STATISTICS)
        return read_statistics(file, bytes + 8, length - 12);
    return read_packet(file, type, bytes + 8, length - 12, packet);
}

enum savefile_step savefile_next(struct savefile *file, const uint8_t *bytes, size_t size,
                                 size_t *used, struct captured_packet *packet)
{
    if (file->format == SAVEFILE_PCAP)
        return read_pcap_record(file, bytes, size, used, packet);
    if (size < 4)
        return SAVEFILE_SHORT;
    if (file->format == SAVEFILE_PCAPNG || wire_get32(bytes) == SECTION)
        return read_block(file, bytes, size, used, packet);
    *used = PCAP_HEADER_BYTES;
    return read_pcap_header(file, bytes, size);
}
