/* Feeds the passive receiver. The command line has its options.
 *
 *     datagram head=HEX length= arrived= [host= port=]      from 192.0.2.HOST
 *     checkpoint
 *
 * The end of the script ends the streams, and reports a "step" event. */
#include "control/report_passive.h"
#include "rx/passive_intake.h"
#include "script.h"

static void deliver(struct passive_intake *intake, const struct args *line)
{
    uint8_t head[NET_HEAD_BYTES];
    size_t captured = min_u64(strlen(args_text(line, "head", "")) / 2, sizeof head);
    args_hex(line, "head", head, captured);
    struct net_datagram datagram = {
        .bytes = head,
        .captured = captured,
        .length = (size_t)args_int(line, "length", 0, (int64_t)captured, MAX_DATAGRAM),
        .time = script_int(line, "arrived", 0),
        .route.peer.v4 =
            {
                .sin_family = AF_INET,
                .sin_port = htons((uint16_t)args_int(line, "port", 4000, 0, UINT16_MAX)),
                .sin_addr.s_addr = htonl(0xc0000200 | (uint32_t)args_int(line, "host", 1, 0, 255)),
            },
    };
    passive_intake_datagram(intake, &datagram);
}

int main(int argc, char **argv)
{
    static struct passive_intake intake;
    struct args line;
    args_from_argv(&line, argc, argv);
    passive_intake_init(&intake, &line);
    while (script_next(&line)) {
        if (args_verb_is(&line, "datagram"))
            deliver(&intake, &line);
        else if (args_verb_is(&line, "checkpoint"))
            passive_intake_checkpoint(&intake);
        else
            fatal("unknown verb", 0);
    }
    passive_intake_finish(&intake);
    report_passive_step(&intake, &(struct passive_sample){0});
    return 0;
}
