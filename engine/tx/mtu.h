/* Finds whether datagrams of one size reach the receiver and, if not, the largest size that does.
 *
 * It works in rounds of one round trip each. A round sends a paced series of probes, and then small
 * ones until one of those is echoed. That echo shows that the path is alive, and that the probes
 * before it which have no echo are lost. */
#ifndef UDPMON_MTU_H
#define UDPMON_MTU_H

#include "tx/link.h"

/* What a run has learned so far. All zeros is nothing. */
struct mtu {
    size_t passes; /* the largest size that is known to pass */
    bool exact;    /* one byte more is known not to */
};

/* Sends nothing if the answer is known already. */
enum link_status mtu_probe(struct mtu *mtu, struct link *link, size_t size);

#endif
