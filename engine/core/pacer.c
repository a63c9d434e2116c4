#include "core/pacer.h"

/* A small debt is repaid by cutting each gap by this much, which keeps it within 1 us. */
#define GENTLE_CUT 700
#define GENTLE_DEBT (16 * GENTLE_CUT)
/* A release this close to its target counts as made on it: that is the grain of the spin loop. */
#define SLACK 100

#define BATCHER_SAMPLE 128
#define BATCHER_LATE (2 * MS)

#define CONTENTION_LEAST_STALL (500 * US)
/* One long pause is not contention, so it takes four stalls to reach the limit. */
#define CONTENTION_MOST_STALL (3 * MS)
#define CONTENTION_STRAIN_LIMIT (10 * MS)
#define CONTENTION_BEARABLE 16 /* stalls in one part in this many of the time */
#define CONTENTION_FIRST_NAP (500 * US)
#define CONTENTION_LONGEST_NAP (8 * MS) /* with 10 % for catching up */
#define CONTENTION_LONGEST_HOLD (2 * SECOND)
/* Spinning for this long with no overload shows that the contention is over. */
#define CONTENTION_CALM (250 * MS)

__extension__ typedef unsigned __int128 uint128;

int64_t schedule_due(const struct schedule *schedule, uint64_t index)
{
    int64_t due = (int64_t)((uint128)index * schedule->numerator / schedule->denominator);
    if (schedule->burst_size)
        due += (int64_t)(index / schedule->burst_size) * schedule->burst_gap;
    return due;
}

void pacer_init(struct pacer *pacer, const struct schedule *schedule, int64_t catch_up_ppm)
{
    double excess = (double)catch_up_ppm / 1e6;
    *pacer = (struct pacer){.catch_up = excess / (1 + excess), .bursts = schedule->burst_size > 0};
}

int64_t pacer_target(struct pacer *pacer, int64_t due)
{
    int64_t gap = due - pacer->due;
    int64_t earned = (int64_t)((double)gap * pacer->catch_up);
    int64_t deepest = pacer->leeway || pacer->bursts ? earned : max_i64(earned, gap / 2);
    pacer->credit = min_i64(pacer->credit, deepest) + earned;

    int64_t debt = pacer->anchor - pacer->due;
    int64_t cut = min_i64(debt <= GENTLE_DEBT ? min_i64(debt, GENTLE_CUT) : debt, deepest);
    return due + debt - (cut <= pacer->credit ? cut : 0);
}

void pacer_released(struct pacer *pacer, int64_t due, int64_t target, int64_t released)
{
    int64_t gap_error = (released - pacer->released) - (due - pacer->due);
    if (pacer->sends++ && abs_i64(gap_error) <= US)
        pacer->on_time++;

    int64_t slip = released - target;
    int64_t debt = pacer->anchor - pacer->due;
    pacer->anchor = slip <= SLACK ? target : max_i64(target, released - pacer->leeway);
    /* A cut that the host was too slow to make costs nothing. */
    pacer->credit -= max_i64(debt - (pacer->anchor - due), 0);
    pacer->due = due;
    pacer->released = released;
    pacer->max_late = max_i64(pacer->max_late, released - due);
    pacer->longest_stall = max_i64(pacer->longest_stall, slip);
}

void pacer_merge(struct pacer *all, const struct pacer *other)
{
    int64_t late = max_i64(pacer_late(all), pacer_late(other));
    all->released = max_i64(all->released, other->released);
    all->due = all->released - late;
    all->sends += other->sends;
    all->on_time += other->on_time;
    all->max_late = max_i64(all->max_late, other->max_late);
    all->longest_stall = max_i64(all->longest_stall, other->longest_stall);
}

void batcher_init(struct batcher *batcher, unsigned most)
{
    *batcher = (struct batcher){.size = 1, .most = most};
}

void batcher_observe(struct batcher *batcher, int64_t cost, int64_t allowed, int64_t late)
{
    /* Batching does not cure a stall, so one long send must not weigh much. */
    batcher->busy += min_i64(cost, 2 * allowed + 1);
    batcher->allowed += allowed;
    if (++batcher->sends < BATCHER_SAMPLE)
        return;

    double load = (double)batcher->busy / (double)max_i64(batcher->allowed, 1);
    unsigned size = batcher->size;
    if (late > BATCHER_LATE && load > 0.9)
        batcher->size = (unsigned)min_u64(size + max_u64(size / 4, 1), batcher->most);
    else if (late < BATCHER_LATE && load * size < 0.85 * (size - 1))
        batcher->size = size - 1;
    /* Batches that only served to catch up after a stall end as soon as they have done so. */
    if (late <= allowed && load < 1) {
        bool go_back = batcher->proven && batcher->proven < size;
        if (go_back)
            batcher->size = batcher->proven;
        batcher->proven = go_back ? 0 : size;
    }
    batcher->sends = 0;
    batcher->busy = batcher->allowed = 0;
}

void contention_init(struct contention *contention, int64_t longest_burst, int64_t catch_up_ppm)
{
    int64_t longest = CONTENTION_LONGEST_NAP * min_i64(catch_up_ppm, 100000) / 100000;
    *contention = (struct contention){.longest_nap = max_i64(min_i64(longest, longest_burst), 1)};
}

/* How long a nap is kept before a shorter one is tried. It is 16 ms after the first overload and
 * grows with the square of their number, so only lasting contention brings lasting bursts. */
static int64_t hold_of(const struct contention *contention)
{
    int64_t stalls = min_i64(contention->overloads, 100) + 3;
    return min_i64(stalls * stalls * MS, CONTENTION_LONGEST_HOLD);
}

void contention_observe(struct contention *contention, int64_t released, int64_t slip)
{
    if (UNLIKELY(contention->nap && released > contention->relax_at)) {
        contention->nap = contention->nap > CONTENTION_FIRST_NAP ? contention->nap / 2 : 0;
        contention->relax_at = released + hold_of(contention);
    }
    if (LIKELY(slip < CONTENTION_LEAST_STALL))
        return;
    int64_t repaid = (released - slip - contention->stalled_at) / CONTENTION_BEARABLE;
    contention->strain =
        max_i64(contention->strain - repaid, 0) + min_i64(slip, CONTENTION_MOST_STALL);
    contention->stalled_at = released;
    if (contention->strain <= CONTENTION_STRAIN_LIMIT)
        return;
    if (contention->nap == 0 && released > contention->relax_at + CONTENTION_CALM)
        contention->overloads = 0;
    contention->overloads++;
    contention->nap =
        min_i64(max_i64(2 * contention->nap, CONTENTION_FIRST_NAP), contention->longest_nap);
    contention->strain = CONTENTION_STRAIN_LIMIT - CONTENTION_MOST_STALL;
    contention->relax_at = released + hold_of(contention);
}
