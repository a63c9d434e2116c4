#include "control/emit.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool needs_comma;

static void start_value(const char *key)
{
    if (needs_comma)
        putchar(',');
    needs_comma = true;
    if (key)
        printf("\"%s\":", key);
}

static void open_with(const char *key, char bracket)
{
    start_value(key);
    putchar(bracket);
    needs_comma = false;
}

static void close_with(char bracket)
{
    putchar(bracket);
    needs_comma = true;
}

void emit_begin(const char *event)
{
    needs_comma = false;
    open_with(NULL, '{');
    emit_text("event", event);
}

void emit_end(void)
{
    puts("}");
    if (fflush(stdout) != 0)
        _Exit(1); /* The parent has gone. */
}

void emit_u64(const char *key, uint64_t value)
{
    start_value(key);
    printf("%" PRIu64, value);
}

void emit_i64(const char *key, int64_t value)
{
    start_value(key);
    printf("%" PRId64, value);
}

void emit_bool(const char *key, bool value)
{
    start_value(key);
    fputs(value ? "true" : "false", stdout);
}

void emit_text(const char *key, const char *value)
{
    start_value(key);
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            printf("\\u%04x", *c);
        else
            putchar(*c);
    }
    putchar('"');
}

/* The engine never calls setlocale, so the decimal mark is always a point. */
void emit_double(const char *key, double value)
{
    start_value(key);
    if (isfinite(value))
        printf("%.15g", value);
    else
        fputs("null", stdout);
}

void emit_counts(const char *key, const uint64_t *values, size_t count)
{
    emit_list(key);
    for (size_t i = 0; i < count; i++)
        emit_u64(NULL, values[i]);
    emit_list_end();
}

void emit_object(const char *key)
{
    open_with(key, '{');
}

void emit_object_end(void)
{
    close_with('}');
}

void emit_list(const char *key)
{
    open_with(key, '[');
}

void emit_list_end(void)
{
    close_with(']');
}

void emit_fatal(const char *what, int errno_value)
{
    emit_begin("error");
    emit_text("what", what);
    if (errno_value) {
        emit_i64("errno", errno_value);
        emit_text("why", strerror(errno_value));
    }
    emit_end();
    _Exit(1);
}
