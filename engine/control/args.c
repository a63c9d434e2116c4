#include "control/args.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/fatal.h"
#include "io/address.h"

static _Noreturn void refuse(const char *key)
{
    char what[96];
    snprintf(what, sizeof what, "the engine's '%s' is missing or out of range", key);
    fatal(what, 0);
}

static void append(struct args *args, char *word)
{
    if (args->count == ARGS_MAX_WORDS)
        fatal("too many words for the engine", 0);
    args->words[args->count++] = word;
}

void args_from_argv(struct args *args, int argc, char **argv)
{
    args->count = 0;
    for (int i = 1; i < argc; i++)
        append(args, argv[i]);
}

void args_from_line(struct args *args, char *line)
{
    char *rest = NULL;
    args->count = 0;
    for (char *word = strtok_r(line, " \n", &rest); word; word = strtok_r(NULL, " \n", &rest))
        append(args, word);
}

bool args_verb_is(const struct args *args, const char *verb)
{
    return args->count > 0 && strcmp(args->words[0], verb) == 0;
}

const char *args_text(const struct args *args, const char *key, const char *fallback)
{
    size_t length = strlen(key);
    for (int i = 1; i < args->count; i++) {
        if (strncmp(args->words[i], key, length) == 0 && args->words[i][length] == '=')
            return args->words[i] + length + 1;
    }
    return fallback;
}

int64_t args_int(const struct args *args, const char *key, int64_t fallback, int64_t low,
                 int64_t high)
{
    int64_t value = fallback;
    const char *text = args_text(args, key, NULL);
    if (text) {
        char *end;
        errno = 0;
        value = strtoll(text, &end, 10);
        if (errno || end == text || *end)
            refuse(key);
    }
    if (value < low || value > high)
        refuse(key);
    return value;
}

bool args_flag(const struct args *args, const char *key)
{
    return args_int(args, key, 0, 0, 1);
}

unsigned args_list(const struct args *args, const char *key, uint8_t *values, unsigned room,
                   uint8_t high)
{
    unsigned count = 0;
    for (const char *text = args_text(args, key, ""); *text;) {
        char *end;
        long value = strtol(text, &end, 10);
        if (value < 1 || value > high || count == room || memchr(values, (int)value, count))
            refuse(key);
        values[count++] = (uint8_t)value;
        text = end + (*end == ',');
    }
    return count;
}

bool args_next_range(const char **text, unsigned *first, unsigned *last)
{
    int length = 0;
    if (**text == '\0')
        return false;
    if (sscanf(*text, "%5u-%5u%n", first, last, &length) != 2 || *last > UINT16_MAX)
        refuse("ports");
    *text += length + ((*text)[length] == ',');
    return true;
}

void args_address(const struct args *args, const char *key, const char *fallback, unsigned port,
                  union net_address *address)
{
    if (!address_parse(address, args_text(args, key, fallback), port))
        fatal("the engine takes numeric addresses only", 0);
}

void args_hex(const struct args *args, const char *key, uint8_t *bytes, size_t size)
{
    const char *text = args_text(args, key, "");
    if (strlen(text) != 2 * size || strspn(text, "0123456789abcdef") != 2 * size)
        refuse(key);
    for (size_t i = 0; i < size; i++) {
        char pair[] = {text[2 * i], text[2 * i + 1], '\0'};
        bytes[i] = (uint8_t)strtoul(pair, NULL, 16);
    }
}
