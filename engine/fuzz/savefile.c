/* The reader of capture files, on well-formed records with a few bytes changed. It must stay within
 * the bytes, always move on, and ask for more of a record that is cut off. */
#include "core/savefile.h"

#include "input.h"

static struct {
    uint8_t bytes[1 << 16];
    size_t size;
    bool big_endian;
} made;

static void put(uint64_t value, unsigned width)
{
    for (unsigned i = 0; i < width; i++)
        made.bytes[made.size++] = (uint8_t)(value >> 8 * (made.big_endian ? width - 1 - i : i));
}

static void put_packet(struct input *input, unsigned padding)
{
    put(input_number(input), 4);
    put(input_number(input), 4);
    const unsigned captured = input_byte(input);
    put(captured, 4);
    put(input_number(input), 4);
    made.size += (captured + padding - 1) / padding * padding;
}

static void put_options(struct input *input)
{
    for (unsigned count = input_below(input, 4); count; count--) {
        const unsigned code = input_below(input, 16), length = code == 9 ? 1 : 8;
        put(code, 2);
        put(length, 2);
        put(input_number(input), length);
        made.size += -length % 4;
    }
}

static void put_block(struct input *input, unsigned type)
{
    const size_t start = made.size;
    if (type == 0)
        made.big_endian = input_below(input, 2);
    put(type ? type : 0x0a0d0d0a, 4);
    put(0, 4);
    put(type ? input_below(input, 2) : 0x1a2b3c4d, 4);
    if (type == 2 || type == 6)
        put_packet(input, 4);
    else
        made.size += type == 1 ? 4 : 8;
    put_options(input);
    const size_t length = made.size + 4 - start;
    put(length, 4);
    made.size = start + 4;
    put(length, 4);
    made.size = start + length;
}

static void make_file(struct input *input)
{
    memset(&made, 0, sizeof made);
    const unsigned kind = input_below(input, 8), records = input_below(input, 64);
    if (kind < 4) {
        made.big_endian = kind % 2;
        put(kind < 2 ? 0xa1b2c3d4 : 0xa1b23c4d, 4);
        made.size += 20;
        for (unsigned i = 0; i < records; i++)
            put_packet(input, 1);
    } else if (kind < 7) {
        for (unsigned i = 0; i < records; i++)
            put_block(input, i < 2 ? i : input_below(input, 8));
    }
    made.size += input_raw(input, made.bytes + made.size);
}

static enum savefile_step read_exactly(struct savefile *file, size_t at, size_t size, size_t *used)
{
    struct captured_packet packet;
    uint8_t *bytes = exact_copy(made.bytes + at, size);
    const enum savefile_step step = savefile_next(file, bytes, size, used, &packet);
    if (step == SAVEFILE_PACKET) {
        assert(*used <= size && *used <= SAVEFILE_LONGEST_RECORD);
        assert(packet.bytes > bytes && packet.bytes + packet.captured <= bytes + *used);
        assert(packet.time >= 0 && packet.time < INT64_C(1) << 62);
    }
    free(bytes);
    return step;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct input changes = {bytes, min_u64(size, 16)};
    struct input input = {bytes + changes.left, size - changes.left};
    make_file(&input);
    for (unsigned count = input_below(&changes, 4); count && made.size; count--) {
        const size_t high = input_byte(&changes), at = high * 256 + input_byte(&changes);
        made.bytes[at % made.size] = input_byte(&changes);
    }
    const size_t cut = input_byte(&changes);

    struct savefile file = {0};
    for (size_t at = 0, used = 0; at < made.size; at += used) {
        struct savefile before = file;
        const enum savefile_step step = read_exactly(&file, at, made.size - at, &used);
        if (step >= SAVEFILE_SHORT)
            break;
        assert(used > 0 && file.drops >= before.drops);
        size_t unused;
        if (step == SAVEFILE_PACKET)
            assert(read_exactly(&before, at, cut % used, &unused) == SAVEFILE_SHORT);
    }
    return 0;
}
