#include "core/bunching.h"

#define EVEN_SHARE 0.98

void bunching_init(struct bunching *bunching, double spacing)
{
    if (spacing > (double)MAX_TIME)
        spacing = (double)MAX_TIME;
    *bunching = (struct bunching){
        .spacing = spacing,
        .even_gap = max_i64((int64_t)(EVEN_SHARE * spacing), 1),
        .pause = (int64_t)(2 * spacing),
        .left = -4 * MAX_TIME, /* The first packet follows a pause. */
        .wake_end = INT64_MIN,
    };
}

/* Learns how long calls take, and returns whether this one took abnormally long. It may run over
 * by its usual length, or by what an even gap allows, but never by half of its packets' time. */
static bool call_was_long(struct bunching *bunching, int64_t call, unsigned count)
{
    int64_t allowed = (int64_t)(bunching->spacing * count);
    if (UNLIKELY(bunching->usual_call == 0))
        bunching->usual_call = clamp_i64(call, 1, allowed + 1);
    int64_t usual = bunching->usual_call;
    int64_t margin = max_i64(usual, bunching->pause / 2 - bunching->even_gap);
    bunching->usual_call += (min_i64(call, 2 * usual + US) - usual) / 8;
    return call - usual > min_i64(margin, allowed / 2);
}

void bunching_sent(struct bunching *bunching, int64_t time, unsigned count, int64_t called,
                   int64_t returned)
{
    int64_t gap = time - bunching->left;
    double ahead = count - 1;
    if (bunching_class(bunching, time, count) == WIRE_BUNCHED && (double)gap < bunching->spacing)
        ahead += 1 - (double)max_i64(gap, 0) / bunching->spacing;
    bunching->ahead += ahead;
    bunching->burst_ahead = ahead + (gap < bunching->even_gap ? bunching->burst_ahead : 0);

    /* After a long call, all that is known is that the packets had left by its end. */
    bunching->left = call_was_long(bunching, returned - called, count) ? returned : called;
    if (bunching->burst_ahead > 0) {
        /* n packets back to back are n - 1 spacings ahead, and their wake lasts n / 2. */
        double wake = (bunching->burst_ahead + 1) / 2 * (double)bunching->even_gap;
        if (wake < (double)MAX_TIME)
            bunching->wake_end = max_i64(bunching->wake_end, bunching->left + (int64_t)wake);
    }
}
