/* Reads a fuzzer's input as a series of choices. Past its end, everything reads as 0. */
#ifndef UDPMON_FUZZ_INPUT_H
#define UDPMON_FUZZ_INPUT_H

#include <assert.h>
#include <stdlib.h>

#include "core/wire.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static const uint8_t TOKEN[WIRE_TOKEN_BYTES] = "0123456789abcdef";
#define TOKEN_IN_HEX "30313233343536373839616263646566"

struct input {
    const uint8_t *bytes;
    size_t left;
};

static inline uint8_t input_byte(struct input *input)
{
    if (input->left == 0)
        return 0;
    input->left--;
    return *input->bytes++;
}

static inline unsigned input_below(struct input *input, unsigned limit)
{
    return input_byte(input) % limit;
}

/* Small half of the time, and otherwise near a multiple of any power of 2. */
static inline uint64_t input_number(struct input *input)
{
    unsigned shape = input_byte(input);
    if (shape < 128)
        return shape;
    uint64_t number = (uint64_t)input_byte(input) << shape % 64;
    return shape < 192 ? number : number + input_below(input, 5) - 2;
}

/* Returns how many bytes it wrote, at most 255. */
static inline size_t input_raw(struct input *input, uint8_t *out)
{
    size_t length = input_byte(input);
    for (size_t i = 0; i < length; i++)
        out[i] = input_byte(input);
    return length;
}

/* Changes a few of a well-formed message's fields. */
static inline void input_change_values(struct input *input, struct wire_message *message)
{
    for (unsigned changes = input_below(input, 4); changes; changes--) {
        unsigned field = input_below(input, WIRE_FIELDS);
        message->value[field] = (int64_t)input_number(input);
    }
}

static inline void ignore_line(const char *line, size_t length)
{
    (void)line, (void)length;
}

/* A copy with nothing after it, so that ASan sees any read beyond it. Release it with free(). */
static inline uint8_t *exact_copy(const uint8_t *bytes, size_t size)
{
    return memcpy(malloc(size), bytes, size);
}

#endif
