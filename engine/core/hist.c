#include "core/hist.h"

#include "control/emit.h"

void hist_emit(const struct hist *hist, const char *key)
{
    emit_list(key);
    for (size_t i = 0; i < HIST_BINS; i++) {
        if (hist->bins[i].count == 0)
            continue;
        emit_list(NULL);
        emit_u64(NULL, hist->bins[i].largest);
        emit_u64(NULL, hist->bins[i].count);
        emit_list_end();
    }
    emit_list_end();
}
