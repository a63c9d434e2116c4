#include "core/detail.h"

#include <stdlib.h>
#include <string.h>

#include "control/emit.h"
#include "io/sys.h"

#define ROWS_PER_EVENT 1000

void detail_init(struct detail *detail, uint64_t skip, size_t capacity)
{
    *detail = (struct detail){.skip = skip, .capacity = capacity};
    detail->rows = sys_alloc(capacity * sizeof *detail->rows);
}

void detail_free(struct detail *detail)
{
    free(detail->rows);
}

void detail_add(struct detail *detail, unsigned flow, uint64_t sequence, int64_t a, int64_t b)
{
    if (detail->skip) {
        detail->skip--;
    } else if (detail_wanted(detail)) {
        int64_t row[] = {flow, (int64_t)sequence, a, b};
        memcpy(detail->rows[detail->count++], row, sizeof row);
    }
}

void detail_emit(const struct detail *detail, const char *event)
{
    for (size_t first = 0; first < detail->count; first += ROWS_PER_EVENT) {
        emit_begin(event);
        emit_list("rows");
        for (size_t i = first; i < min_u64(first + ROWS_PER_EVENT, detail->count); i++) {
            emit_list(NULL);
            for (size_t column = 0; column < 4; column++)
                emit_i64(NULL, detail->rows[i][column]);
            emit_list_end();
        }
        emit_list_end();
        emit_end();
    }
}
