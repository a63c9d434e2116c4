/* The receiver's protocol with no socket. The command line has the receiver's options. Answers
 * come out as "answer" events, among the receiver's own.
 *
 *     datagram at= from= port= hex= [length= segment= tos= ttl= interface=]
 *     tick at= [drops=]
 *     admit, refuse and stop, as the parent would order them */
#include "control/report.h"
#include "rx/intake.h"
#include "script.h"

static void print_answer(void *context, const struct net_route *route, const uint8_t *bytes,
                         size_t length, unsigned ttl)
{
    const struct intake *intake = context;
    emit_begin("answer");
    emit_i64("at", intake->host.now);
    report_address("to", &route->peer);
    emit_u64("port", ntohs(route->peer.v4.sin_port));
    emit_u64("ttl", ttl);
    script_emit_hex("hex", bytes, length);
    emit_end();
}

static void deliver(struct intake *intake, const struct args *line)
{
    /* Exactly as large as what was captured, so that ASan sees any read beyond it. */
    size_t captured = strlen(args_text(line, "hex", "")) / 2;
    uint8_t *bytes = malloc(captured);
    args_hex(line, "hex", bytes, captured);
    struct net_datagram datagram = {
        .bytes = bytes,
        .captured = captured,
        .length = script_count(line, "length", (int64_t)captured),
        .tos = (int)script_int(line, "tos", -1),
        .ttl = (int)script_int(line, "ttl", -1),
        .interface = (int)script_int(line, "interface", 0),
    };
    datagram.segment = script_count(line, "segment", (int64_t)datagram.length);
    intake->host.now = datagram.kernel_time = datagram.time = script_int(line, "at", 0);
    args_address(line, "from", "", (unsigned)script_count(line, "port", -1), &datagram.route.peer);
    intake_datagram(intake, &datagram);
    free(bytes);
}

int main(int argc, char **argv)
{
    static struct intake intake;
    struct args line;
    args_from_argv(&line, argc, argv);
    intake_init(&intake, &line, print_answer, &intake);
    while (script_next(&line)) {
        if (args_verb_is(&line, "datagram")) {
            deliver(&intake, &line);
        } else if (args_verb_is(&line, "tick")) {
            intake.host.now = script_int(&line, "at", 0);
            intake.host.drops += script_count(&line, "drops", 0);
            intake_tick(&intake);
        } else {
            intake_order(&intake, &line);
        }
    }
    intake_finish(&intake);
    emit_begin("end");
    emit_u64("foreign", intake.foreign);
    emit_end();
    intake_free(&intake);
    return 0;
}
