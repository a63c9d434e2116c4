#include "core/detail.h"

#include <stdlib.h>
#include <string.h>

#include "core/memory.h"

void detail_init(struct detail *detail, uint64_t skip, size_t capacity)
{
    *detail = (struct detail){.skip = skip, .capacity = capacity};
    detail->rows = memory_resident(capacity * sizeof *detail->rows);
}

void detail_free(struct detail *detail)
{
    free(detail->rows);
}

void detail_add(struct detail *detail, unsigned flow, uint64_t sequence, int64_t a, int64_t b)
{
    if (!detail_wanted(detail))
        return;
    uint64_t place = detail->offered++;
    if (place >= detail->skip && place - detail->skip < detail->capacity) {
        int64_t row[] = {flow, (int64_t)sequence, a, b};
        memcpy(detail->rows[place - detail->skip], row, sizeof row);
    }
}
