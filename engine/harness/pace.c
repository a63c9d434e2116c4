/* Runs the schedule, the pacer and the batcher on a simulated host. The command line has the
 * schedule: numerator= denominator= burst= burst-gap= catch-up-ppm= most=
 * longest-burst=
 *
 *     due index=
 *     send count= [call-cost= packet-cost=]   reports each send as [due, released, packets]
 *     stall for=
 *     slip at= for=                           reports the nap that the contention then calls for
 *     finish                                  reports the pacer's own figures */
#include "core/pacer.h"
#include "script.h"

static struct schedule schedule;
static struct pacer pacer;
static struct batcher batcher;
static struct contention contention;
static uint64_t sent;
static int64_t now;

static void send_packets(const struct args *line)
{
    int64_t call_cost = script_int(line, "call-cost", 0);
    int64_t packet_cost = script_int(line, "packet-cost", 0);
    uint64_t end = sent + script_count(line, "count", -1);
    emit_begin("sends");
    emit_list("rows");
    while (sent < end) {
        int64_t size = (int64_t)min_u64(batcher.size, end - sent);
        int64_t due = schedule_due(&schedule, sent);
        int64_t target = pacer_target(&pacer, due);
        int64_t released = max_i64(now, target);
        now = released + call_cost + size * packet_cost;
        sent += (uint64_t)size;
        pacer_released(&pacer, due, target, released);
        batcher_observe(&batcher, now - released,
                        size * (int64_t)schedule.numerator / (int64_t)schedule.denominator,
                        pacer_late(&pacer));
        emit_list(NULL);
        emit_i64(NULL, due);
        emit_i64(NULL, released);
        emit_i64(NULL, size);
        emit_list_end();
    }
    emit_list_end();
    emit_end();
}

static void report(void)
{
    emit_begin("pacer");
    emit_u64("sends", pacer.sends);
    emit_u64("on-time", pacer.on_time);
    emit_i64("max-late-ns", pacer.max_late);
    emit_i64("longest-stall-ns", pacer.longest_stall);
    emit_end();
}

int main(int argc, char **argv)
{
    struct args line;
    args_from_argv(&line, argc, argv);
    schedule = (struct schedule){
        .numerator = script_count(&line, "numerator", -1),
        .denominator = script_count(&line, "denominator", 1),
        .burst_size = script_count(&line, "burst", 0),
        .burst_gap = script_int(&line, "burst-gap", 0),
    };
    pacer_init(&pacer, &schedule, script_int(&line, "catch-up-ppm", 100000));
    batcher_init(&batcher, (unsigned)script_count(&line, "most", 1));
    contention_init(&contention, script_int(&line, "longest-burst", SECOND),
                    script_int(&line, "catch-up-ppm", 100000));

    while (script_next(&line)) {
        if (args_verb_is(&line, "due")) {
            emit_begin("due");
            emit_i64("ns", schedule_due(&schedule, script_count(&line, "index", -1)));
            emit_end();
        } else if (args_verb_is(&line, "send")) {
            send_packets(&line);
        } else if (args_verb_is(&line, "stall")) {
            now += script_int(&line, "for", 0);
        } else if (args_verb_is(&line, "slip")) {
            contention_observe(&contention, script_int(&line, "at", 0),
                               script_int(&line, "for", 0));
            emit_begin("nap");
            emit_i64("ns", contention.nap);
            emit_end();
        } else if (args_verb_is(&line, "finish")) {
            report();
        } else {
            emit_fatal("unknown verb", 0);
        }
    }
    return 0;
}
