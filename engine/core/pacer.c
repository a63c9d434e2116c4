#include "core/pacer.h"

/* A small debt is repaid by cutting each gap by this much, which keeps it within 1 us. */
#define GENTLE_CUT 700
#define GENTLE_DEBT (16 * GENTLE_CUT)
/* A release this close to its target counts as made on it: that is the grain of the spin loop. */
#define SLACK 100

#define BATCHER_SAMPLE 128
#define BATCHER_LATE (2 * MS)

#define CROWD_LEAST_STALL (500 * US)
/* One long pause is no crowd, so it takes four stalls to reach the limit. */
#define CROWD_MOST_STALL (3 * MS)
#define CROWD_STRAIN_LIMIT (10 * MS)
#define CROWD_BEARABLE 16 /* stalls in one part in this many of the time */
#define CROWD_FIRST_NAP (500 * US)
#define CROWD_LONGEST_NAP (8 * MS) /* with 10 % for catching up */
#define CROWD_HOLD (2 * SECOND)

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
    batcher->sends = 0;
    batcher->busy = batcher->allowed = 0;
}

void crowd_init(struct crowd *crowd, int64_t longest_burst, int64_t catch_up_ppm)
{
    int64_t longest = CROWD_LONGEST_NAP * min_i64(catch_up_ppm, 100000) / 100000;
    *crowd = (struct crowd){.longest_nap = max_i64(min_i64(longest, longest_burst), 1)};
}

void crowd_observe(struct crowd *crowd, int64_t released, int64_t slip)
{
    if (UNLIKELY(crowd->nap && released > crowd->relax_at)) {
        crowd->nap = crowd->nap > CROWD_FIRST_NAP ? crowd->nap / 2 : 0;
        crowd->relax_at = released + CROWD_HOLD;
    }
    if (LIKELY(slip < CROWD_LEAST_STALL))
        return;
    int64_t repaid = (released - slip - crowd->stalled_at) / CROWD_BEARABLE;
    crowd->strain = max_i64(crowd->strain - repaid, 0) + min_i64(slip, CROWD_MOST_STALL);
    crowd->stalled_at = released;
    if (crowd->strain > CROWD_STRAIN_LIMIT) {
        crowd->nap = min_i64(max_i64(2 * crowd->nap, CROWD_FIRST_NAP), crowd->longest_nap);
        crowd->strain = CROWD_STRAIN_LIMIT - CROWD_MOST_STALL;
        crowd->relax_at = released + CROWD_HOLD;
    }
}
