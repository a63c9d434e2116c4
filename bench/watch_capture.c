/* Writes a pcap capture of 16 stations' VDIF streams with VTP numbers, as `tcpdump -s 160` would.
 *
 *     watch_capture FIRST-SECOND END-SECOND FRAMES-PER-SECOND
 *
 * The file's header comes only with second 0, so that several runs can write one capture. Every
 * station loses the middle frame of each second, and begins its numbers again every ten minutes. */
#include <endian.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STATIONS 16
#define SNAP 160
#define DATAGRAM 8040
#define HEADERS (14 + 20 + 8)
#define EPOCH 52 /* VDIF's number for 2026-01-01 */
#define EPOCH_UNIX 1767225600

static void put_be16(uint8_t *out, unsigned value)
{
    out[0] = (uint8_t)(value >> 8);
    out[1] = (uint8_t)value;
}

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    const uint32_t first = atoi(words[1]), end = atoi(words[2]), rate = atoi(words[3]);
    const uint32_t head[] = {htole32(0xa1b2c3d4), htole32(0x40002), 0, 0,
                             htole32(SNAP),       htole32(1)};
    setvbuf(stdout, malloc(1 << 16), _IOFBF, 1 << 16);
    if (first == 0)
        fwrite(head, sizeof head, 1, stdout);

    uint8_t record[16 + SNAP] = {0}, *ip = record + 16 + 14, *udp = ip + 20;
    put_be16(ip - 2, 0x0800);
    memcpy(ip, (uint8_t[]){0x45, 0, 0, 0, 0, 0, 0, 0, 64, 17, 0, 0, 192, 0, 2, 0, 198, 51, 100, 2},
           20);
    put_be16(ip + 2, 28 + DATAGRAM);
    put_be16(udp, 4000);
    put_be16(udp + 2, 2630);
    put_be16(udp + 4, 8 + DATAGRAM);
    for (uint32_t second = first; second < end; second++) {
        for (uint32_t frame = 0; frame < rate; frame++) {
            for (uint32_t station = 0; station < STATIONS && frame != rate / 2; station++) {
                const uint32_t micros = (uint32_t)(frame * UINT64_C(1000000) / rate);
                const uint32_t times[] = {htole32(EPOCH_UNIX + second), htole32(micros),
                                          htole32(SNAP), htole32(HEADERS + DATAGRAM)};
                /* The VTP number, then VDIF's header: one channel of two bits. */
                const uint32_t heads[] = {htole32(second % 600 * rate + frame),
                                          0,
                                          htole32(second),
                                          htole32(EPOCH << 24 | frame),
                                          htole32((DATAGRAM - 8) / 8),
                                          htole32(1 << 26 | 'S' << 8 | ('a' + station))};
                memcpy(record, times, sizeof times);
                memcpy(udp + 8, heads, sizeof heads);
                ip[15] = (uint8_t)(station + 1);
                fwrite(record, sizeof record, 1, stdout);
            }
        }
    }
    return fflush(stdout) != 0;
}
