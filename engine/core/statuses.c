#include "core/statuses.h"

void statuses_add(struct statuses *statuses, struct status status)
{
    if (status.expected < statuses->latest.expected || status.received < statuses->latest.received)
        return;
    statuses->latest = status;
    if (statuses->seen++ % (UINT64_C(1) << statuses->halvings))
        return;
    if (statuses->count == STATUSES_KEPT) {
        statuses->count /= 2;
        statuses->halvings++;
        for (unsigned i = 0; i < statuses->count; i++)
            statuses->kept[i] = statuses->kept[2 * i];
    }
    statuses->kept[statuses->count++] = status;
}
