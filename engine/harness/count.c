/* Feeds one flow. The command line has the receiver's options.
 *
 *     begin spacing= burst=
 *     packets first= sent= arrived= [count= stride= sent-step= arrived-step=]
 *     checkpoint
 *     finish                 reports a "flow" event */
#include "control/report.h"
#include "control/settings.h"
#include "core/flow.h"
#include "script.h"

static void add_packets(struct flow *flow, const struct args *line)
{
    uint64_t sequence = script_count(line, "first", 0);
    uint64_t stride = script_count(line, "stride", 1);
    int64_t sent = args_int(line, "sent", 0, 0, MAX_TIME);
    int64_t arrived = script_int(line, "arrived", 0);
    int64_t sent_step = script_int(line, "sent-step", 0);
    int64_t arrived_step = script_int(line, "arrived-step", 0);
    for (uint64_t left = script_count(line, "count", 1); left; left--) {
        flow_add(flow, sequence, sent, arrived);
        sequence += stride;
        sent += sent_step;
        arrived += arrived_step;
    }
}

int main(int argc, char **argv)
{
    struct args line;
    struct flow_options options;
    args_from_argv(&line, argc, argv);
    settings_flows(&options, &line);
    struct flow *flow = flow_create(0, &options);

    while (script_next(&line)) {
        if (args_verb_is(&line, "packets")) {
            add_packets(flow, &line);
        } else if (args_verb_is(&line, "begin")) {
            flow_begin(flow, args_int(&line, "spacing", 0, 1, MAX_TIME),
                       script_count(&line, "burst", 0));
        } else if (args_verb_is(&line, "checkpoint")) {
            flow_checkpoint(flow);
        } else if (args_verb_is(&line, "finish")) {
            flow_finish(flow);
            emit_begin("flow");
            report_flow(flow);
            emit_end();
        } else {
            fatal("unknown verb", 0);
        }
    }
    report_details(&options);
    free(flow);
    flow_options_free(&options);
    return 0;
}
