#include "control/emit.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "control/fatal.h"
#include "control/output.h"
#include "core/memory.h"

static _Thread_local struct {
    char *text;
    size_t length;
    size_t room;
} line;
static _Thread_local bool needs_comma;

static void put(const char *text, size_t length)
{
    if (line.length + length > line.room) {
        line.text = memory_resize(line.text, 2 * (line.length + length) + 4096);
        line.room = 2 * (line.length + length) + 4096;
    }
    memcpy(line.text + line.length, text, length);
    line.length += length;
}

static void put_char(char c)
{
    put(&c, 1);
}

static void put_text(const char *text)
{
    put(text, strlen(text));
}

/* Histograms are most of what a worker reports, and printf would take several times as long. */
static void put_number(uint64_t value)
{
    char digits[20];
    size_t at = sizeof digits;
    do
        digits[--at] = (char)('0' + value % 10);
    while (value /= 10);
    put(digits + at, sizeof digits - at);
}

static void start_value(const char *key)
{
    if (needs_comma)
        put_char(',');
    needs_comma = true;
    if (key) {
        put_char('"');
        put_text(key);
        put_text("\":");
    }
}

static void open_with(const char *key, char bracket)
{
    start_value(key);
    put_char(bracket);
    needs_comma = false;
}

static void close_with(char bracket)
{
    put_char(bracket);
    needs_comma = true;
}

void emit_begin(const char *event)
{
    line.length = 0;
    needs_comma = false;
    open_with(NULL, '{');
    emit_text("event", event);
}

void emit_end(void)
{
    put_text("}\n");
    output_line(line.text, line.length);
}

void emit_free(void)
{
    free(line.text);
}

void emit_u64(const char *key, uint64_t value)
{
    start_value(key);
    put_number(value);
}

void emit_i64(const char *key, int64_t value)
{
    start_value(key);
    if (value < 0)
        put_char('-');
    put_number(value < 0 ? -(uint64_t)value : (uint64_t)value);
}

void emit_bool(const char *key, bool value)
{
    start_value(key);
    put_text(value ? "true" : "false");
}

void emit_text(const char *key, const char *value)
{
    start_value(key);
    put_char('"');
    for (const unsigned char *c = (const unsigned char *)value; *c; c++) {
        char escaped[8];
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            put(escaped, (size_t)snprintf(escaped, sizeof escaped, "\\u%04x", *c));
        else
            put_char((char)*c);
    }
    put_char('"');
}

/* The engine never calls setlocale, so the decimal mark is always a point. */
void emit_double(const char *key, double value)
{
    start_value(key);
    char text[32] = "null";
    if (isfinite(value))
        snprintf(text, sizeof text, "%.15g", value);
    put_text(text);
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

void fatal(const char *what, int errno_value)
{
    static _Thread_local bool failing;
    if (failing)
        _Exit(1); /* There is not even the memory to say so. */
    failing = true;
    emit_begin("error");
    emit_text("what", what);
    if (errno_value) {
        emit_i64("errno", errno_value);
        emit_text("why", strerror(errno_value));
    }
    emit_end();
    output_drain();
    _Exit(1);
}
