#include "core/gaps.h"

#include "control/emit.h"

void gaps_init(struct gaps *gaps, int64_t spacing, int64_t origin, int64_t width)
{
    if (width == 0)
        width = max_i64(spacing / 100, 1);
    if (origin < 0)
        origin = (spacing + width - width / 2) % width;
    *gaps = (struct gaps){
        .origin = origin,
        .width = width,
        .range = (uint64_t)width * GAPS_BINS,
        .pending = GAPS_BINS,
        .nominal = spacing,
        .shortest = INT64_MAX,
        .longest = INT64_MIN,
    };
}

void gaps_emit(const struct gaps *gaps)
{
    if (gaps->arrivals < 2)
        return;
    double count = (double)(gaps->arrivals - 1);
    double bias = (double)(gaps->last - gaps->first) / count - (double)gaps->nominal;
    double variance = gaps->squares / count - bias * bias; /* rounding may take it below 0 */

    emit_object("gaps");
    emit_u64("count", gaps->arrivals - 1);
    emit_i64("span-ns", gaps->last - gaps->first);
    emit_double("variance", variance > 0 ? variance : 0);
    emit_i64("min-ns", gaps->shortest);
    emit_i64("max-ns", gaps->longest);
    emit_i64("origin-ns", gaps->origin);
    emit_i64("width-ns", gaps->width);
    emit_i64("top-ns", gaps->origin + gaps->width * GAPS_BINS);
    emit_u64("under", gaps->under);
    emit_u64("over", gaps->over);
    emit_list("bins");
    for (unsigned i = 0; i < GAPS_BINS; i++) {
        uint64_t held = gaps->bins[i] + (i == gaps->pending);
        if (held == 0)
            continue;
        emit_list(NULL);
        emit_u64(NULL, i);
        emit_u64(NULL, held);
        emit_list_end();
    }
    emit_list_end();
    emit_object_end();
}
