/* Turns timestamps into arrival times. Each line is one read of one packet:
 *
 *     read now= offset= utc= [nic=] */
#include "core/arrival.h"
#include "script.h"

int main(void)
{
    struct arrival_clock clock = {0};
    struct args line;
    while (script_next(&line)) {
        int64_t now = script_int(&line, "now", 0);
        arrival_sync(&clock, script_int(&line, "offset", 0), now);
        int64_t kernel_time = arrival_from_kernel(&clock, script_int(&line, "utc", 0), now);
        emit_begin("arrival");
        emit_i64("time", arrival_refine(&clock, kernel_time, script_int(&line, "nic", 0)));
        emit_u64("steps", clock.steps);
        emit_bool("hardware", clock.hardware);
        emit_end();
    }
    return 0;
}
