/* The reader of other equipment's headers, on any bytes. It must stay within them, and a VDIF
 * header that it accepts must be written back as it came. */
#include "core/passive_frame.h"

#include "input.h"

#define SPARE_BITS 0xc0000000 /* of word 1 */

static void check_vdif(const struct passive_frame *frame, const uint8_t *header, size_t length)
{
    uint8_t again[32];
    vdif_put(again, &frame->vdif);
    for (size_t at = 0; at < 16; at += 4)
        assert(wire_get32(again + at) == (wire_get32(header + at) & ~(at == 4 ? SPARE_BITS : 0)));
    assert(frame->vdif.frame_bytes == length);
    assert(passive_frame_number(frame->time) == frame->vdif.frame);
    assert(passive_unix_second(frame->time) >= vdif_epoch_start(frame->vdif.epoch));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    /* The first two bytes say how much of the datagram was not read. */
    struct input input = {bytes, size};
    size_t length = input_byte(&input);
    length = length * 256 + input_byte(&input);
    length += input.left;

    struct passive_frame frame;
    unsigned readings = 0;
    for (unsigned format = 0; format < PASSIVE_FORMATS; format++) {
        if (!passive_read(&frame, (enum passive_format)format, input.bytes, input.left, length))
            continue;
        readings++;
        assert(frame.time >= PASSIVE_NO_TIME);
        size_t before = format == PASSIVE_VTP ? WIRE_SEQUENCE_BYTES : 0;
        if (frame.invalid)
            assert(frame.time == PASSIVE_NO_TIME && frame.vdif.station == 0);
        else if (format == PASSIVE_VTP || format == PASSIVE_BARE)
            check_vdif(&frame, input.bytes + before, length - before);
    }
    assert(!passive_guess(&frame, input.bytes, input.left, length) || readings);
    return 0;
}
