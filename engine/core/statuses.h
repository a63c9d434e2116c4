/* The receiver's counts as its STATUS messages gave them during one step, evenly thinned. */
#ifndef UDPMON_STATUSES_H
#define UDPMON_STATUSES_H

#include "core/base.h"

#define STATUSES_KEPT 64

struct status {
    int64_t expected;
    int64_t received;
};

/* All zeros is the empty state. */
struct statuses {
    struct status latest;
    uint64_t seen;
    unsigned halvings; /* one status in 2^halvings is kept */
    unsigned count;
    struct status kept[STATUSES_KEPT];
};

/* Ignores a status that a newer one has overtaken. */
void statuses_add(struct statuses *statuses, struct status status);

#endif
