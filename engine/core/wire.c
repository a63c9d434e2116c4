#include "core/wire.h"

/* "UDPMON", the protocol's version, and a byte that puts it beyond any sequence number. */
static const uint8_t MAGIC[8] = {'U', 'D', 'P', 'M', 'O', 'N', 1, 0xff};

enum {
    AT_TOKEN = 8,
    AT_TYPE = 24,
    AT_STOP,
    AT_FIRST_FLOW,
    AT_FLOWS,
    AT_STEP,
    AT_VALUES = 32,
};

_Static_assert(AT_VALUES + 8 * WIRE_FIELDS == WIRE_MESSAGE_BYTES, "the fields fill a message");

void wire_encode(uint8_t out[WIRE_MESSAGE_BYTES], const uint8_t *token,
                 const struct wire_message *message)
{
    memcpy(out, MAGIC, sizeof MAGIC);
    memcpy(out + AT_TOKEN, token, WIRE_TOKEN_BYTES);
    out[AT_TYPE] = message->type;
    out[AT_STOP] = message->stop;
    out[AT_FIRST_FLOW] = message->first_flow;
    out[AT_FLOWS] = message->flows;
    wire_put32(out + AT_STEP, message->step | (uint32_t)message->serial << 16);
    for (size_t i = 0; i < WIRE_FIELDS; i++)
        wire_put64(out + AT_VALUES + 8 * i, (uint64_t)message->value[i]);
}

static bool same_token(const uint8_t *a, const uint8_t *b)
{
    unsigned difference = 0; /* in constant time */
    for (size_t i = 0; i < WIRE_TOKEN_BYTES; i++)
        difference |= (unsigned)(a[i] ^ b[i]);
    return difference == 0;
}

bool wire_decode(struct wire_message *message, const uint8_t *token, const uint8_t *bytes,
                 size_t length)
{
    if (length < WIRE_SHORTEST_MESSAGE || memcmp(bytes, MAGIC, sizeof MAGIC) != 0 ||
        !same_token(bytes + AT_TOKEN, token))
        return false;
    *message = (struct wire_message){
        .type = bytes[AT_TYPE],
        .stop = bytes[AT_STOP],
        .first_flow = bytes[AT_FIRST_FLOW],
        .flows = bytes[AT_FLOWS],
        .step = (uint16_t)wire_get32(bytes + AT_STEP),
        .serial = (uint16_t)(wire_get32(bytes + AT_STEP) >> 16),
    };
    for (size_t i = 0; i < WIRE_FIELDS && AT_VALUES + 8 * (i + 1) <= length; i++) {
        uint64_t value = wire_get64(bytes + AT_VALUES + 8 * i);
        if (value > INT64_MAX)
            return false;
        message->value[i] = (int64_t)value;
    }
    return true;
}
