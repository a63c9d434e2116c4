/* Exact loss, duplicates and reordering from sequence numbers, in bounded memory.
 *
 * A packet that skips numbers leaves a jump record, and a bit for each number skipped. A late
 * packet clears its bit; the jump that skipped it is the earliest arrival with a larger number,
 * which gives its extent and lateness (RFC 4737). Bits that are still set when their jump is
 * settled are the loss runs (RFC 3357). Packets in order touch none of this.
 *
 * Numbers start at 0. Loss after the highest number seen is the caller's to add. */
#ifndef UDPMON_TALLY_H
#define UDPMON_TALLY_H

#include "core/hist.h"

#define TALLY_WINDOW (UINT64_C(1) << 20)
#define TALLY_JUMPS 8192

enum tally_kind {
    TALLY_NEW,
    TALLY_REORDERED,
    TALLY_DUPLICATE,
    TALLY_TOO_LATE,
};

struct tally_jump {
    uint64_t from; /* skipped [from, to) */
    uint64_t to;
    uint64_t position; /* among first copies */
    int64_t time;
};

struct tally {
    uint64_t expected; /* the highest number + 1 */
    uint64_t received;
    uint64_t duplicated;
    uint64_t reordered;
    uint64_t too_late;
    uint64_t head;       /* loss before the lowest number */
    uint64_t lost_below; /* nothing from here on has been settled as lost */
    uint64_t window;     /* TALLY_WINDOW, or less if heavy loss used up the jump records */
    int64_t max_lateness;
    uint64_t latest_extent; /* of the latest packet that was reordered */

    /* Called for each loss run, in order, once it is settled. May be NULL. */
    void (*on_run)(void *context, uint64_t first, uint64_t length);
    void *context;
    uint64_t run_first;
    uint64_t run_length;

    uint64_t oldest_jump; /* jumps are [oldest_jump, next_jump), modulo TALLY_JUMPS */
    uint64_t next_jump;
    struct tally_jump jumps[TALLY_JUMPS];
    uint64_t missing[TALLY_WINDOW / 64];
    struct hist extents;
    struct hist runs;
};

void tally_init(struct tally *tally);
enum tally_kind tally_out_of_order(struct tally *tally, uint64_t sequence, int64_t time);

static inline enum tally_kind tally_add(struct tally *tally, uint64_t sequence, int64_t time)
{
    if (UNLIKELY(sequence != tally->expected))
        return tally_out_of_order(tally, sequence, time);
    tally->expected++;
    tally->received++;
    return TALLY_NEW;
}

/* Gives up on the numbers that were skipped before this time. INT64_MAX settles everything. */
void tally_settle(struct tally *tally, int64_t before);

#endif
