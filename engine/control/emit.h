/* Reports to the parent: one JSON object a line on stdout, each with an "event" key. */
#ifndef UDPMON_EMIT_H
#define UDPMON_EMIT_H

#include "core/base.h"

void emit_begin(const char *event);
void emit_end(void);

/* Inside a list, the key is NULL. */
void emit_u64(const char *key, uint64_t value);
void emit_i64(const char *key, int64_t value);
void emit_bool(const char *key, bool value);
void emit_text(const char *key, const char *value);
/* Writes null for a value that is not finite. */
void emit_double(const char *key, double value);
/* Writes a list of numbers. */
void emit_counts(const char *key, const uint64_t *values, size_t count);

void emit_object(const char *key);
void emit_object_end(void);
void emit_list(const char *key);
void emit_list_end(void);

/* Reports an "error" event, with errno_value's text unless it is 0, and exits with status 1. */
_Noreturn void emit_fatal(const char *what, int errno_value);

#endif
