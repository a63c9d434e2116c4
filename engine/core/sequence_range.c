#include "core/sequence_range.h"

#include "core/passive_frame.h"

/* Loss that is taken for a restart goes uncounted, so a jump forward gets ample room: what the
 * silence before it explains, this many times over, and then some. */
#define HASTE 4
#define SPARE_NUMBERS (1 << 20)
#define SPARE_SECONDS 2
/* A packet is this late only if it is of another stream. */
#define LATEST_SECONDS 3
#define LATEST_NUMBERS 1024
/* Late packets come among others, not after a silence. */
#define RESTART_PAUSE_S 0.5

static double seconds_of(int64_t time)
{
    return (double)max_i64(time, 0) / (double)SECOND;
}

/* How much of `span` the stream has covered in each second. */
static double pace(const struct sequence_range *range, int64_t span)
{
    double rate = (double)span / seconds_of(max_i64(range->last_at - range->first_at, 100 * MS));
    return rate < 1e8 ? rate : 1e8;
}

bool sequence_has_paused(const struct sequence_range *range, int64_t now)
{
    double pause = seconds_of(now - range->last_at);
    return pause > RESTART_PAUSE_S && pause * pace(range, (int64_t)range->count) > 8;
}

bool sequence_number_fits(const struct sequence_range *range, int64_t number, int64_t now)
{
    double ahead = (double)number - (double)range->highest;
    if (LIKELY(ahead > 0 && ahead <= SPARE_NUMBERS))
        return true;
    double rate = pace(range, range->highest - range->lowest);
    if (ahead > 0)
        return ahead <= SPARE_NUMBERS + HASTE * rate * seconds_of(now - range->last_at);
    return -ahead <= LATEST_NUMBERS + LATEST_SECONDS * rate && !sequence_has_paused(range, now);
}

bool sequence_place_fits(const struct sequence_range *range, int64_t place, int64_t now)
{
    int64_t ahead = passive_second(place) - passive_second(range->highest);
    if (range->count == 0 || (place >= range->highest && ahead <= SPARE_SECONDS))
        return true;
    if (place < range->highest)
        return -ahead <= LATEST_SECONDS && !sequence_has_paused(range, now);
    /* A recording may be played faster than it was made. */
    double speed = pace(range, passive_second(range->highest - range->lowest));
    return (double)ahead <=
           SPARE_SECONDS + HASTE * (speed > 1 ? speed : 1) * seconds_of(now - range->last_at);
}
