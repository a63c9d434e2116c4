/* Reads the words of an order. The command line and each line of stdin are a verb and key=value
 * words. */
#ifndef UDPMON_ARGS_H
#define UDPMON_ARGS_H

#include "core/datagram.h"

#define ARGS_MAX_WORDS 48

struct args {
    int count;
    char *words[ARGS_MAX_WORDS];
};

/* Both keep pointers into their input; args_from_line also cuts it up. */
void args_from_argv(struct args *args, int argc, char **argv);
void args_from_line(struct args *args, char *line);

bool args_verb_is(const struct args *args, const char *verb);
const char *args_text(const struct args *args, const char *key, const char *fallback);
/* A value that is malformed or outside [low, high] is fatal. So is a fallback outside it, which
 * is how a key is made compulsory. */
int64_t args_int(const struct args *args, const char *key, int64_t fallback, int64_t low,
                 int64_t high);
bool args_flag(const struct args *args, const char *key);
/* Reads different numbers from 1 to `high`, with commas between them, and returns how many. */
unsigned args_list(const struct args *args, const char *key, uint8_t *values, unsigned room,
                   uint8_t high);
/* Takes the first of ranges of ports, such as "1-5,9-9", off the text. Returns false at its end. */
bool args_next_range(const char **text, unsigned *first, unsigned *last);
/* Takes a numeric address only. */
void args_address(const struct args *args, const char *key, const char *fallback, unsigned port,
                  union net_address *address);
/* Reads exactly 2 * size hexadecimal digits. */
void args_hex(const struct args *args, const char *key, uint8_t *bytes, size_t size);

#endif
