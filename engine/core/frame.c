#include "core/frame.h"

#include "core/wire.h"

#define DAY_S 86400
#define UNIX_DAY_OF_2000 10957
#define MJD_OF_1970 40587
#define LAST_EPOCH 63

void vdif_put(uint8_t *out, const struct vdif_header *h)
{
    wire_put32(out, (uint32_t)h->invalid << 31 | (uint32_t)h->legacy << 30 | h->seconds);
    wire_put32(out + 4, h->epoch << 24 | h->frame);
    wire_put32(out + 8, h->version << 29 | h->log2_channels << 24 | h->frame_bytes / 8);
    wire_put32(out + 12, (uint32_t)h->complex_samples << 31 | (h->bits - 1) << 26 |
                             h->thread << 16 | h->station);
    if (!h->legacy)
        memset(out + 16, 0, 16); /* extended data version 0 */
}

int64_t vdif_epoch_start(unsigned epoch)
{
    unsigned years = epoch / 2;
    int64_t days = UNIX_DAY_OF_2000 + 365 * years + (years + 3) / 4;
    if (epoch % 2)
        days += years % 4 ? 181 : 182;
    return days * DAY_S;
}

/* From 2032 the last epoch goes on: its 30 bits of seconds last 34 years. */
unsigned vdif_epoch_of(int64_t unix_s)
{
    unsigned epoch = LAST_EPOCH;
    while (epoch > 0 && vdif_epoch_start(epoch) > unix_s)
        epoch--;
    return epoch;
}

static uint32_t bcd(uint32_t value)
{
    uint32_t digits = 0;
    for (unsigned shift = 0; value; shift += 4, value /= 10)
        digits |= value % 10 << shift;
    return digits;
}

/* The VLBA time code's check: x^16 + x^15 + x^2 + 1 over its 48 bits. */
static uint32_t time_code_crc(uint64_t code)
{
    uint64_t rest = code << 16;
    for (int bit = 63; bit >= 16; bit--) {
        if (rest >> bit & 1)
            rest ^= UINT64_C(0x18005) << (bit - 16);
    }
    return (uint32_t)rest;
}

void mark5b_put(uint8_t *out, int64_t unix_s, uint32_t frame, uint32_t frames_per_second)
{
    uint32_t day = (uint32_t)((unix_s / DAY_S + MJD_OF_1970) % 1000);
    uint32_t time = bcd(day) << 20 | bcd((uint32_t)(unix_s % DAY_S));
    uint32_t fraction = bcd(frame * 10000 / frames_per_second);
    wire_put32(out, 0xABADDEED);
    wire_put32(out + 4, frame);
    wire_put32(out + 8, time);
    wire_put32(out + 12, fraction << 16 | time_code_crc((uint64_t)time << 16 | fraction));
}
