/* wire_decode takes only what has the token, and reads back what wire_encode would write. */
#include "input.h"

#define PREFIX_BYTES (8 + WIRE_TOKEN_BYTES)
#define UNUSED_AT 30 /* two bytes after the step */

static void check(const uint8_t *bytes, size_t size)
{
    struct wire_message message;
    if (!wire_decode(&message, TOKEN, bytes, size))
        return;
    assert(size >= WIRE_SHORTEST_MESSAGE);

    uint8_t again[WIRE_MESSAGE_BYTES];
    size_t whole = min_u64(size, WIRE_MESSAGE_BYTES) / 8 * 8;
    wire_encode(again, TOKEN, &message);
    memcpy(again + UNUSED_AT, bytes + UNUSED_AT, 2);
    assert(memcmp(again, bytes, whole) == 0);
    for (size_t i = whole; i < sizeof again; i++)
        assert(again[i] == 0);
    for (size_t i = 0; i < WIRE_FIELDS; i++)
        assert(message.value[i] >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    check(bytes, size);

    uint8_t genuine[WIRE_MESSAGE_BYTES];
    wire_encode(genuine, TOKEN, &(struct wire_message){0});
    uint8_t *with_token = exact_copy(bytes, size);
    memcpy(with_token, genuine, min_u64(size, PREFIX_BYTES));
    check(with_token, size);
    free(with_token);
    return 0;
}
