#include "core/delay.h"

#include <string.h>

/* Quartz clocks differ by tens of ppm; NTP slews by at most 500. */
#define STEEPEST_DRIFT 500e-6
/* Less growth than this in a whole run is noise, however steep. */
#define LEAST_GROWTH (2 * MS)
/* A delay that wanders may rise by this much for a few windows, but not for this many. */
#define WIDEST_WANDER (10 * MS)
#define LASTING_RISES 8
#define PARTS 8
/* A route change or a passing queue also tilts the line, but raises the minimum only once. */
#define LEAST_RISES 3
#define FOLD_CHUNK 1024
#define FOLD_BLOCK 256

void delay_init(struct delay *delay, struct delay_sample *queue, uint64_t capacity, int64_t spacing)
{
    memset(delay, 0, sizeof *delay);
    delay->queue = queue;
    delay->mask = capacity - 1;
    /* The queue must span a few windows, so the fastest streams have windows under a second. */
    delay->window = clamp_i64(min_i64(spacing, SECOND) * (int64_t)(capacity / 4), MS, SECOND);
    delay->window_end = delay->part_end = delay->peak = INT64_MIN;
    delay->least.delay = delay->part_least.delay = INT64_MAX;
}

static void fit_add(struct delay_fit *fit, const struct delay *delay, struct delay_sample point)
{
    double x = (double)(point.sent - delay->first_least.sent);
    double y = (double)(point.delay - delay->first_least.delay);
    double dx = x - fit->mean_x;
    fit->points++;
    fit->mean_x += dx / fit->points;
    fit->mean_y += (y - fit->mean_y) / fit->points;
    fit->xx += dx * (x - fit->mean_x);
    fit->xy += dx * (y - fit->mean_y);
}

/* Two minima on either side of one window boundary say nothing about drift. */
static bool fit_has_slope(const struct delay_fit *fit, const struct delay *delay)
{
    return fit->xx >= (double)delay->window * (double)delay->window / 8;
}

static double slope_of(const struct delay_fit *fit, const struct delay *delay)
{
    return fit_has_slope(fit, delay) ? fit->xy / fit->xx : 0;
}

static bool is_steep(double slope)
{
    return slope > STEEPEST_DRIFT || slope < -STEEPEST_DRIFT;
}

static double above_slope(const struct delay *delay, struct delay_sample sample)
{
    return (double)(sample.delay - delay->first_least.delay) -
           delay->slope * (double)(sample.sent - delay->first_least.sent);
}

static void lower_to(struct delay *delay, struct delay_sample sample)
{
    double level = above_slope(delay, sample);
    if (level < delay->level)
        delay->level = level;
}

static void refit(struct delay *delay)
{
    uint64_t count = min_u64(delay->windows, DELAY_FIT_WINDOWS);
    struct delay_fit fit = {0}, smooth = {0};
    for (uint64_t i = 0; i < count; i++) {
        fit_add(&fit, delay, delay->recent[i].least);
        fit_add(&smooth, delay, delay->recent[i].smooth);
    }
    bool steep = is_steep(slope_of(&fit, delay));

    /* While the delay keeps growing, the baseline stays where the growth began. */
    if (!(steep && delay->steep)) {
        delay->slope = slope_of(&smooth, delay);
        delay->level = above_slope(delay, delay->recent[0].least);
    }
    for (uint64_t i = 0; i < count; i++)
        lower_to(delay, delay->recent[i].least);
    delay->steep = steep;
}

static void fold_until(struct delay *delay, uint64_t end)
{
    const struct delay_sample origin = delay->first_least;
    const double slope = delay->slope;
    const double level = delay->level - 0.5; /* so that the cast rounds to nearest */
    /* In two passes, so that counting never waits for the arithmetic. */
    while (delay->folded < end) {
        const struct delay_sample *samples = &delay->queue[delay->folded & delay->mask];
        uint64_t count = min_u64(end - delay->folded, FOLD_BLOCK - delay->folded % FOLD_BLOCK);
        int64_t heights[FOLD_BLOCK];
        for (uint64_t i = 0; i < count; i++)
            heights[i] = (int64_t)((double)(samples[i].delay - origin.delay) -
                                   slope * (double)(samples[i].sent - origin.sent) - level);
        for (uint64_t i = 0; i < count; i++)
            hist_add(&delay->variation, (uint64_t)max_i64(heights[i], 0));
        delay->folded += count;
    }
}

static struct delay_window *window_back(struct delay *delay, uint64_t back)
{
    return &delay->recent[(delay->windows - back) % DELAY_FIT_WINDOWS];
}

/* Continues the smooth series from the previous window to the one that is closing. */
static struct delay_sample smooth_after(struct delay *delay, const struct delay_window *previous)
{
    struct delay_sample smooth = previous->smooth;
    int64_t elapsed = delay->least.sent - previous->least.sent;
    int64_t change = delay->least.delay - previous->least.delay;
    if (!is_steep((double)change / (double)max_i64(elapsed, delay->window)))
        return (struct delay_sample){smooth.sent + elapsed, smooth.delay + change};
    delay->rises += change > 0;
    delay->falls += change < 0;
    return smooth;
}

static void close_part(struct delay *delay)
{
    struct delay_sample least = delay->part_least;
    if (least.delay == INT64_MAX)
        return;
    if (least.delay < delay->least.delay)
        delay->least = least;
    delay->peak = max_i64(delay->peak, least.delay);
    delay->deepest_fall = max_i64(delay->deepest_fall, delay->peak - least.delay);
    delay->part_least.delay = INT64_MAX;
}

static void close_window(struct delay *delay)
{
    close_part(delay);
    if (delay->added == delay->window_first)
        return;
    struct delay_sample smooth = delay->least;
    if (delay->windows++ == 0)
        delay->first_least = delay->least;
    else
        smooth = smooth_after(delay, window_back(delay, 2));
    *window_back(delay, 1) = (struct delay_window){delay->least, smooth, delay->window_first};
    fit_add(&delay->overall, delay, delay->least);
    fit_add(&delay->overall_smooth, delay, smooth);
    refit(delay);
    if (delay->windows > DELAY_FIT_WINDOWS / 2)
        fold_until(delay, window_back(delay, DELAY_FIT_WINDOWS / 2)->first);
    delay->window_first = delay->added;
    delay->least.delay = INT64_MAX;
}

void delay_make_room(struct delay *delay, int64_t sent)
{
    if (sent >= delay->window_end) {
        close_window(delay);
        delay->window_end = (sent / delay->window + 1) * delay->window;
    }
    if (sent >= delay->part_end) {
        close_part(delay);
        delay->part_end = min_i64(sent + delay->window / PARTS, delay->window_end);
    }
    if (delay->added - delay->folded > delay->mask) {
        if (delay->window_first < delay->folded + FOLD_CHUNK)
            close_window(delay);
        fold_until(delay, min_u64(delay->folded + FOLD_CHUNK, delay->window_first));
    }
}

void delay_finish(struct delay *delay)
{
    /* The minimum of a last sliver of a window is too high, and would tilt the line. But if the
     * delay fell in it, the line must still go under it. */
    uint64_t last = delay->added - delay->window_first;
    close_part(delay);
    if (delay->windows == 0 || 4 * last >= delay->window_first - window_back(delay, 1)->first)
        close_window(delay);
    else if (last)
        lower_to(delay, delay->least);
    fold_until(delay, delay->added);
}

/* Whether a steep rise of the minimum is a queue that fills. Such a queue hardly ever falls, and
 * it either rises further than a delay wanders or goes on rising for longer. */
static bool is_filling(const struct delay *delay)
{
    const struct delay_window *last = &delay->recent[(delay->windows - 1) % DELAY_FIT_WINDOWS];
    int64_t growth = last->least.delay - delay->first_least.delay;
    if (growth > WIDEST_WANDER)
        return delay->deepest_fall < growth / 4;
    return growth > LEAST_GROWTH && delay->rises >= LASTING_RISES &&
           delay->deepest_fall < growth / 16;
}

struct delay_trend delay_trend(const struct delay *delay)
{
    const struct delay_fit *fit = &delay->overall;
    if (!fit_has_slope(fit, delay))
        return (struct delay_trend){.known = false};
    double slope = fit->xy / fit->xx;
    uint64_t steps = slope > 0 ? delay->rises : delay->falls;
    bool queue = is_steep(slope) && steps >= min_u64(LEAST_RISES, delay->windows - 1);
    return (struct delay_trend){
        .known = true,
        .drift = queue ? slope : slope_of(&delay->overall_smooth, delay),
        .growing = queue && slope > 0 && is_filling(delay),
    };
}
