/* Builds a report to the parent: one JSON object on a line, with an "event" key. Only control/ and
 * the test drivers use this. */
#ifndef UDPMON_EMIT_H
#define UDPMON_EMIT_H

#include "core/base.h"

void emit_begin(const char *event);
void emit_end(void);
/* Each thread builds its own lines, and calls this when it ends. */
void emit_free(void);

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

#endif
