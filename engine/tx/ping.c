#include "tx/ping.h"

#include "control/emit.h"
#include "io/sys.h"

#define TIMEOUT (500 * MS)

enum link_status ping_run(struct ping *ping, struct link *link, size_t size, uint64_t count,
                          int64_t spacing, int64_t limit)
{
    memset(ping, 0, sizeof *ping);
    int64_t next = sys_now();
    int64_t end = next + limit;
    while (ping->sent < count && next < end) {
        struct link_answer answer;
        link_await(link, WIRE_ECHO, INT64_MAX, next, &answer);
        if (link->halt != LINK_OK)
            break;

        struct wire_message probe = {.type = WIRE_PROBE, .value[WIRE_SIZE] = (int64_t)size};
        bool left = link_send(link, &probe, size);
        int64_t asked_at = probe.value[WIRE_CLOCK];
        int64_t deadline = asked_at + TIMEOUT + 2 * link->round_trip;
        if (!left) {
            ping->refused++;
        } else if (link_await(link, WIRE_ECHO, asked_at, deadline, &answer)) {
            if (ping->received++ == 0 || answer.round_trip < ping->shortest)
                ping->shortest = answer.round_trip;
            hist_add(&ping->round_trips, (uint64_t)answer.round_trip);
        } else if (link->halt != LINK_OK) {
            break; /* This request was not given its time. */
        }
        ping->sent++;
        next = max_i64(asked_at + spacing, sys_now());
    }
    return link->halt;
}

void ping_emit(const struct ping *ping)
{
    emit_u64("sent", ping->sent);
    emit_u64("received", ping->received);
    emit_u64("refused", ping->refused);
    emit_i64("min-ns", ping->shortest);
    hist_emit(&ping->round_trips, "round-trips");
}
