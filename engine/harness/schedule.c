/* Reports when packets are due. The command line has numerator= denominator= burst= burst-gap=
 *
 *     due index= */
#include "core/pacer.h"
#include "script.h"

int main(int argc, char **argv)
{
    struct args line;
    args_from_argv(&line, argc, argv);
    struct schedule schedule = {
        .numerator = script_count(&line, "numerator", -1),
        .denominator = script_count(&line, "denominator", 1),
        .burst_size = script_count(&line, "burst", 0),
        .burst_gap = script_int(&line, "burst-gap", 0),
    };
    while (script_next(&line)) {
        emit_begin("due");
        emit_i64("ns", schedule_due(&schedule, script_count(&line, "index", -1)));
        emit_end();
    }
    return 0;
}
