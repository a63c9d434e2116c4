#include "core/tally.h"

#include <string.h>

void tally_init(struct tally *tally)
{
    memset(tally, 0, sizeof *tally);
    tally->window = TALLY_WINDOW;
}

static struct tally_jump *jump_at(struct tally *tally, uint64_t index)
{
    return &tally->jumps[index % TALLY_JUMPS];
}

static uint64_t *word_of(struct tally *tally, uint64_t sequence)
{
    return &tally->missing[sequence % TALLY_WINDOW / 64];
}

/* The bits of [from, to) that lie in from's word. */
static uint64_t mask_of(uint64_t from, uint64_t to)
{
    uint64_t mask = UINT64_MAX << from % 64;
    return to / 64 > from / 64 ? mask : mask & ~(UINT64_MAX << to % 64);
}

static uint64_t next_word(uint64_t sequence)
{
    return (sequence | 63) + 1;
}

static void close_run(struct tally *tally)
{
    if (tally->run_length == 0)
        return;
    if (tally->run_first == 0)
        tally->head = tally->run_length;
    hist_add(&tally->runs, tally->run_length);
    if (tally->on_run)
        tally->on_run(tally->context, tally->run_first, tally->run_length);
    tally->run_length = 0;
}

static void lose(struct tally *tally, uint64_t first, uint64_t length)
{
    if (first != tally->run_first + tally->run_length)
        close_run(tally);
    if (tally->run_length == 0)
        tally->run_first = first;
    tally->run_length += length;
    tally->lost_below = first + length;
}

static void lose_missing(struct tally *tally, uint64_t from, uint64_t to)
{
    for (; from < to; from = next_word(from)) {
        uint64_t *word = word_of(tally, from);
        uint64_t bits = *word & mask_of(from, to);
        uint64_t base = from - from % 64;
        *word &= ~bits;
        if (bits == UINT64_MAX) {
            lose(tally, base, 64);
            continue;
        }
        for (; bits; bits &= bits - 1)
            lose(tally, base + (unsigned)__builtin_ctzll(bits), 1);
    }
}

/* Settles every number below `limit`. */
static void settle_below(struct tally *tally, uint64_t limit)
{
    while (tally->oldest_jump < tally->next_jump) {
        struct tally_jump *jump = jump_at(tally, tally->oldest_jump);
        if (jump->from >= limit)
            return;
        lose_missing(tally, jump->from, min_u64(jump->to, limit));
        if (jump->to > limit) {
            jump->from = limit;
            return;
        }
        close_run(tally); /* The packet that made the jump ends any run. */
        tally->oldest_jump++;
    }
}

static uint64_t window_start(uint64_t expected)
{
    return expected > TALLY_WINDOW ? expected - TALLY_WINDOW : 0;
}

static enum tally_kind jump_to(struct tally *tally, uint64_t sequence, int64_t time)
{
    uint64_t from = tally->expected;
    uint64_t start = window_start(sequence + 1);
    settle_below(tally, start);
    if (from < start) {
        lose(tally, from, start - from);
        from = start;
    }
    if (tally->next_jump - tally->oldest_jump == TALLY_JUMPS) {
        uint64_t limit = jump_at(tally, tally->oldest_jump)->to;
        tally->window = min_u64(tally->window, sequence - limit);
        settle_below(tally, limit);
    }
    *jump_at(tally, tally->next_jump++) = (struct tally_jump){
        .from = from, .to = sequence, .position = tally->received, .time = time};
    for (; from < sequence; from = next_word(from))
        *word_of(tally, from) |= mask_of(from, sequence);
    tally->expected = sequence + 1;
    tally->received++;
    return TALLY_NEW;
}

static const struct tally_jump *jump_over(struct tally *tally, uint64_t sequence)
{
    uint64_t low = tally->oldest_jump;
    uint64_t high = tally->next_jump - 1;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (jump_at(tally, middle)->to > sequence)
            high = middle;
        else
            low = middle + 1;
    }
    return jump_at(tally, low);
}

enum tally_kind tally_out_of_order(struct tally *tally, uint64_t sequence, int64_t time)
{
    if (sequence > tally->expected)
        return jump_to(tally, sequence, time);

    uint64_t start = window_start(tally->expected);
    settle_below(tally, start);
    /* Below a settled loss, a first copy can no longer be told from a second. */
    if (sequence < tally->lost_below) {
        tally->too_late++;
        return TALLY_TOO_LATE;
    }
    uint64_t *word = word_of(tally, sequence);
    uint64_t bit = UINT64_C(1) << sequence % 64;
    if (sequence < start || !(*word & bit)) {
        tally->duplicated++;
        return TALLY_DUPLICATE;
    }
    *word &= ~bit;
    const struct tally_jump *jump = jump_over(tally, sequence);
    tally->latest_extent = tally->received - jump->position;
    hist_add(&tally->extents, tally->latest_extent);
    tally->max_lateness = max_i64(tally->max_lateness, time - jump->time);
    tally->received++;
    tally->reordered++;
    return TALLY_REORDERED;
}

void tally_settle(struct tally *tally, int64_t before)
{
    while (tally->oldest_jump < tally->next_jump &&
           jump_at(tally, tally->oldest_jump)->time < before)
        settle_below(tally, jump_at(tally, tally->oldest_jump)->to);
}
