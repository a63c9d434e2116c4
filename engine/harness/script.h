/* The drivers read a script on stdin: a verb and key=value words on each line, like the engine's
 * own orders. They answer in the engine's JSON lines. */
#ifndef UDPMON_SCRIPT_H
#define UDPMON_SCRIPT_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/args.h"
#include "control/emit.h"
#include "control/fatal.h"

/* Room for the largest datagram in hexadecimal. */
#define SCRIPT_LINE_BYTES (2 * MAX_DATAGRAM + 1024)

/* The words last until the next call. */
static inline bool script_next(struct args *line)
{
    static char text[SCRIPT_LINE_BYTES];
    if (!fgets(text, sizeof text, stdin))
        return false;
    args_from_line(line, text);
    return true;
}

static inline int64_t script_int(const struct args *line, const char *key, int64_t fallback)
{
    return args_int(line, key, fallback, INT64_MIN, INT64_MAX);
}

static inline uint64_t script_count(const struct args *line, const char *key, int64_t fallback)
{
    return (uint64_t)args_int(line, key, fallback, 0, INT64_MAX);
}

static inline void script_emit_hex(const char *key, const uint8_t *bytes, size_t size)
{
    static char text[SCRIPT_LINE_BYTES];
    for (size_t i = 0; i < size; i++) {
        text[2 * i] = "0123456789abcdef"[bytes[i] >> 4];
        text[2 * i + 1] = "0123456789abcdef"[bytes[i] & 15];
    }
    text[2 * size] = '\0';
    emit_text(key, text);
}

#endif
