#include "core/fragments.h"

/* A fast sender uses each IPv4 identifier about once a second. */
#define LONGEST_WAIT (250 * MS)

static struct partial_datagram *find(struct fragments *fragments, const struct net_route *route,
                                     const struct fragment *fragment)
{
    for (unsigned back = 0; back < FRAGMENTS_WAITING; back++) {
        const unsigned at = (fragments->newest - back) % FRAGMENTS_WAITING;
        struct partial_datagram *partial = &fragments->waiting[at];
        if (fragments->ids[at] == fragment->id && partial->count &&
            partial->place == fragment->place && fragment->time - partial->began < LONGEST_WAIT &&
            net_same_host(&partial->route.peer, &route->peer) &&
            net_same_host(&partial->route.local, &route->local))
            return partial;
    }
    /* A place that has just been freed is used again, so that those who wait can wait longer. */
    fragments->newest += fragments->waiting[fragments->newest % FRAGMENTS_WAITING].count != 0;
    const unsigned at = fragments->newest % FRAGMENTS_WAITING;
    fragments->ids[at] = fragment->id;
    fragments->waiting[at] = (struct partial_datagram){
        .route = *route, .place = fragment->place, .began = fragment->time};
    return &fragments->waiting[at];
}

const struct partial_datagram *fragments_add(struct fragments *fragments,
                                             const struct net_route *route,
                                             const struct fragment *fragment)
{
    struct partial_datagram *partial = find(fragments, route, fragment);
    for (unsigned i = 0; i < partial->count; i++) {
        if (partial->offsets[i] == fragment->offset)
            return NULL;
    }
    if (partial->count == FRAGMENTS_IN_ONE)
        return NULL;
    partial->offsets[partial->count++] = (uint16_t)fragment->offset;
    partial->filled += fragment->length;
    if (!fragment->more)
        partial->length = fragment->offset + fragment->length;
    if (fragment->offset == 0) {
        partial->captured = min_u64(fragment->captured, sizeof partial->head);
        memcpy(partial->head, fragment->bytes, partial->captured);
    }
    if (partial->length == 0 || partial->filled != partial->length)
        return NULL;
    partial->count = 0;
    return partial;
}
