#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

#define PAGE 4096

void (*memory_exhausted)(void) = abort;

static void *checked(void *memory)
{
    if (!memory) {
        memory_exhausted();
        abort();
    }
    return memory;
}

void *memory_resident(size_t bytes)
{
    size_t rounded = (bytes / PAGE + 1) * PAGE;
    return memset(checked(aligned_alloc(PAGE, rounded)), 0, rounded);
}

void *memory_new(size_t bytes)
{
    return checked(calloc(1, bytes));
}

void *memory_resize(void *memory, size_t bytes)
{
    return checked(realloc(memory, bytes));
}
