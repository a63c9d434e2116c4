#include "core/timeline.h"

static void clear(struct timeline_slot *slot, int64_t start)
{
    *slot =
        (struct timeline_slot){.start = start, .least_delay = INT64_MAX, .most_delay = INT64_MIN};
}

void timeline_init(struct timeline *timeline, unsigned flow, int64_t interval,
                   timeline_fn *on_interval)
{
    timeline->on_interval = on_interval;
    timeline->interval = interval;
    timeline->flow = flow;
    timeline->current = timeline->slots;
    timeline->span = interval ? (uint64_t)interval : UINT64_MAX;
    for (size_t i = 0; i < TIMELINE_SLOTS; i++)
        clear(&timeline->slots[i], 0);
}

static void flush_slot(const struct timeline *timeline, struct timeline_slot *slot)
{
    if (timeline->interval == 0 || slot->received + slot->duplicated == 0)
        return;
    timeline->on_interval(timeline->flow, slot->start / timeline->interval, slot);
    clear(slot, slot->start);
}

void timeline_move(struct timeline *timeline, int64_t sent)
{
    int64_t index = sent / timeline->interval;
    struct timeline_slot *slot = &timeline->slots[index % TIMELINE_SLOTS];
    if (slot->start != index * timeline->interval) {
        flush_slot(timeline, slot);
        clear(slot, index * timeline->interval);
    }
    timeline->current = slot;
}

void timeline_flush(struct timeline *timeline)
{
    for (size_t i = 0; i < TIMELINE_SLOTS; i++)
        flush_slot(timeline, &timeline->slots[i]);
}
