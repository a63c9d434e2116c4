#include "core/passive_fill.h"

/* A thread is taken to send only invalid frames after this many in a row, or twice as many. */
#define MARK_FRAMES 8

static void note_pause(struct passive_fill *fill, int64_t pause)
{
    if (pause > fill->pause) {
        fill->pause = pause;
        fill->before_pause = fill->waiting;
    }
}

void passive_fill_arrived(struct passive_stream *stream, int64_t now)
{
    stream->invalid++;
    stream->position++;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        struct passive_fill *fill = &stream->threads[i].fill;
        if (fill->position == 0)
            continue;
        note_pause(fill, now - stream->counted_at);
        fill->waiting++;
    }
    stream->counted_at = now;
}

/* How many invalid frames have lately come, for each of this thread's frames, from threads that
 * send nothing else. They must not hide this thread's loss. */
static uint64_t steady_fill(const struct passive_stream *stream,
                            const struct passive_thread *thread)
{
    const struct passive_mark *mark = &thread->fill.marks[0];
    uint64_t frames = thread->flow->tally.expected - 1 - mark->number;
    if (frames < 2)
        return 0;
    double spare = (double)(thread->fill.position - mark->position) / (double)frames;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        const struct passive_thread *other = &stream->threads[i];
        if (other->fill.position > mark->position)
            spare -= thread->frames_per_second && other->frames_per_second
                         ? (double)other->frames_per_second / thread->frames_per_second
                         : 1;
    }
    return spare > 0.5 ? (uint64_t)(spare + 0.5) : 0;
}

/* Takes the oldest that wait for this thread, so that the other threads keep as many as can be. */
static void take(struct passive_stream *stream, struct passive_thread *thread, uint64_t count)
{
    const uint64_t waiting = thread->fill.waiting;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        uint64_t *other = &stream->threads[i].fill.waiting;
        *other = *other >= waiting ? *other - count : min_u64(*other, waiting - count);
    }
    thread->invalid += count;
}

/* Adds `count` frames and leaves `lost` out. As many of those as the longest pause has room for
 * are one run, at that pause. Nothing shows where the rest were, so they are spread evenly. */
static void place(struct flow *flow, const struct passive_fill *fill, uint64_t count, uint64_t lost,
                  int64_t now)
{
    int64_t room = fill->pause / flow->spacing - 1;
    uint64_t run = room > 1 ? min_u64(lost, (uint64_t)room) : 0;
    uint64_t run_at =
        (uint64_t)((double)count * (double)fill->before_pause / (double)fill->waiting);
    uint64_t parts = min_u64(lost - run + 1, count), first = flow->tally.expected;
    uint64_t done = 0;
    for (uint64_t part = 0; done < count;) {
        uint64_t part_end = count / parts * (part + 1) + min_u64(part + 1, count % parts);
        uint64_t end = done < run_at ? min_u64(part_end, run_at) : part_end;
        tally_add(&flow->tally, first + done + part + (done >= run_at ? run : 0), now);
        flow->tally.expected += end - done - 1;
        flow->tally.received += end - done - 1;
        part += end == part_end;
        done = end;
    }
}

void passive_fill_before(struct passive_stream *stream, struct passive_thread *thread,
                         uint64_t number, int64_t now)
{
    struct passive_fill *fill = &thread->fill;
    const uint64_t expected = thread->flow->tally.expected;
    if (UNLIKELY(fill->waiting && number > expected)) {
        uint64_t skipped = number - expected;
        double others = (double)(skipped + 1) * (double)steady_fill(stream, thread);
        if (others < (double)fill->waiting) {
            uint64_t count = min_u64(skipped, fill->waiting - (uint64_t)others);
            note_pause(fill, now - stream->counted_at);
            fill->before_pause = min_u64(fill->before_pause, fill->waiting);
            place(thread->flow, fill, count, skipped - count, now);
            take(stream, thread, count);
        }
    }
    stream->counted_at = now;
    if (UNLIKELY(number < expected))
        return;

    const struct passive_mark here = {++stream->position, number};
    if (UNLIKELY(fill->position == 0)) {
        fill->marks[0] = fill->marks[1] = here;
    } else if (number - fill->marks[1].number >= MARK_FRAMES) {
        fill->marks[0] = fill->marks[1];
        fill->marks[1] = here;
    }
    fill->position = here.position;
    fill->waiting = fill->before_pause = 0;
    fill->pause = 0;
}
