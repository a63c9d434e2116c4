#include "tx/route.h"

#include "control/report_sender.h"

#define STAGGER (2 * MS)
/* For a router to make its answer. It also keeps a hop's probes this far apart. */
#define MARGIN (20 * MS)
#define LONGEST_WAIT SECOND
#define GUESSED_ROUND_TRIP (350 * MS)
/* A Linux router that has sent its share of errors has another to spare after this long. */
#define ERROR_PERIOD SECOND

struct route {
    struct link *link;
    enum wire_trace which;
    bool both_ways;
    struct hops out;
    struct hops back;
};

static void take_return(void *context, const struct link_answer *answer)
{
    struct route *route = context;
    struct net_report report = {.reply = NET_REACHED,
                                .time = answer->asked_at + answer->round_trip,
                                .from = route->link->ports[0].local};
    if (answer->message.type == WIRE_READY)
        hops_answer(&route->back, answer->asked_at, &report);
}

static bool is_open(const struct hops *hops, unsigned hop)
{
    return hop <= hops_end(hops) && hops->at[hop].answered == 0;
}

static bool wants(const struct route *route, unsigned hop)
{
    return is_open(&route->out, hop) || (route->both_ways && is_open(&route->back, hop));
}

static bool is_over(const struct route *route)
{
    for (unsigned hop = 1; hop <= WIRE_TRACE_HOPS; hop++) {
        if (wants(route, hop))
            return link_is_stopped(route->link);
    }
    return true;
}

static void pause_for(struct route *route, int64_t time)
{
    for (int64_t until = io->now() + time; !is_over(route) && io->now() < until;)
        link_wait(route->link, until);
}

static void probe(struct route *route, unsigned hop)
{
    struct link *link = route->link;
    struct wire_message request = {
        .type = WIRE_REFLECT, .hop = (uint8_t)hop, .value[WIRE_WHICH_TRACE] = route->which};
    if (is_open(&route->out, hop))
        link_probe_hop(link, hop, WIRE_SHORTEST_MESSAGE);
    if (route->both_ways && is_open(&route->back, hop) &&
        link_send(link, &request, WIRE_SHORTEST_MESSAGE))
        hops_sent(&route->back, hop, link->last_request, link->last_request);
}

/* Every second round is in reverse order, for the sake of routers that do not quote the probe. */
static void send_round(struct route *route, unsigned round)
{
    for (unsigned i = 0; i < WIRE_TRACE_HOPS && !is_over(route); i++) {
        unsigned hop = round % 2 ? WIRE_TRACE_HOPS - i : i + 1;
        if (wants(route, hop)) {
            probe(route, hop);
            pause_for(route, STAGGER);
        }
    }
}

void route_trace(struct link *link, enum wire_trace which)
{
    struct route route = {.link = link, .which = which, .both_ways = link->last_message != 0};
    int last_errno = link->last_errno;
    int64_t round_trip =
        link->round_trip ? min_i64(link->round_trip, LONGEST_WAIT) : GUESSED_ROUND_TRIP;
    hops_init(&route.out, WIRE_TRACE_PROBES);
    hops_init(&route.back, WIRE_TRACE_PROBES);
    link_trace(link, &route.out, true);
    link->listener = (struct link_listener){take_return, &route};

    if (last_errno && !route.both_ways)
        pause_for(&route, ERROR_PERIOD); /* The greetings have used up some router's answers. */
    /* The first round shows which hops need more, and the others follow closely on each other. */
    for (unsigned round = 0; round < WIRE_TRACE_ROUNDS; round++) {
        send_round(&route, round);
        pause_for(&route, MARGIN + (round == 0 || round == WIRE_TRACE_ROUNDS - 1 ? round_trip : 0));
    }
    link_poll(link); /* Answers may have come while this host was held up. */

    link->listener.take = NULL;
    link_trace(link, NULL, false);
    link->last_errno = last_errno;
    hops_finish(&route.out, link->routers[link->port]);
    report_sender_route(which, &route.out, &route.back);
    hops_free(&route.out);
    hops_free(&route.back);
}
