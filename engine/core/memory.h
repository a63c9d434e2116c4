/* Allocation that does not fail. Release what it gives with free(). */
#ifndef UDPMON_MEMORY_H
#define UDPMON_MEMORY_H

#include "core/base.h"

/* Is called when there is no memory left, and must not return. The default is abort(). */
extern void (*memory_exhausted)(void);

/* Zeroed and already resident, so that a stream meets no page fault. */
void *memory_resident(size_t bytes);
/* Zeroed. */
void *memory_new(size_t bytes);
/* Like realloc(). */
void *memory_resize(void *memory, size_t bytes);

#endif
