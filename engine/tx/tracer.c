#include "tx/tracer.h"

#include <errno.h>

#define MOST_PROBES (1 << 20)
/* Probes may leave late or out of turn, and still no second may hold more than its share. */
#define SHORTEST_PERIOD (SECOND / (MOST_PROBES_A_SECOND - 2))

void tracer_init(struct tracer *tracer, struct link *link, const struct tracer_plan *plan)
{
    *tracer = (struct tracer){.plan = *plan, .link = link, .next = INT64_MAX};
    tracer->plan.period = max_i64(plan->period, SHORTEST_PERIOD);
    tracer->plan.size = max_u64(plan->size, WIRE_SHORTEST_MESSAGE);
    if (plan->hop_count) {
        tracer->plan.rounds = min_u64(plan->rounds, MOST_PROBES / plan->hop_count);
        hops_init(&tracer->hops, tracer->plan.rounds * plan->hop_count);
    }
}

void tracer_free(struct tracer *tracer)
{
    hops_free(&tracer->hops);
}

void tracer_start(struct tracer *tracer, int64_t start)
{
    if (tracer->plan.hop_count == 0)
        return;
    tracer->next = start;
    link_trace(tracer->link, &tracer->hops, tracer->alone);
}

void tracer_send(struct tracer *tracer, int64_t now)
{
    const struct tracer_plan *plan = &tracer->plan;
    if (now < tracer->next)
        return;
    unsigned place = (unsigned)(tracer->turn++ % plan->hop_count);
    /* Only a changing order tells apart the routers that do not quote the probe. */
    if (place == 0)
        tracer->reversed = tracer->hops.bare_count && !tracer->reversed;
    unsigned hop = plan->hops[tracer->reversed ? plan->hop_count - 1 - place : place];
    if (!link_probe_hop(tracer->link, hop, plan->size))
        tracer->error = errno;

    /* A long delay is not made up for, so that probes never leave in a burst. */
    int64_t stagger = plan->period / plan->hop_count;
    tracer->next = max_i64(tracer->next, tracer->link->last_request - stagger / 2) + stagger;
    if (tracer->turn == plan->rounds * plan->hop_count)
        tracer->next = INT64_MAX;
}

void tracer_finish(struct tracer *tracer)
{
    struct link *link = tracer->link;
    struct hops *hops = &tracer->hops;
    if (tracer->plan.hop_count == 0)
        return;
    while (hops->answered + hops->bare_count < hops->count && !link_is_stopped(link)) {
        int64_t deadline = hops->probes[hops->count - 1].sent_at + tracer->plan.drain +
                           max_i64(link->round_trip, hops->longest);
        if (io->now() >= deadline)
            break;
        link_wait(link, deadline);
    }
    link_poll(link); /* Answers may have come while this host was held up. */
    link_trace(link, NULL, false);
    hops_finish(hops, link->routers[link->port]);
}

enum link_status tracer_run(struct tracer *tracer)
{
    struct link *link = tracer->link;
    tracer->alone = true;
    tracer_start(tracer, io->now());
    while (tracer->next != INT64_MAX && !link_is_stopped(link)) {
        link_wait(link, tracer->next);
        tracer_send(tracer, io->now());
    }
    tracer_finish(tracer);
    if (link_is_stopped(link))
        return link->halt;
    if (tracer->hops.count || !tracer->error)
        return LINK_OK;
    link->last_errno = tracer->error;
    return tracer->error == EMSGSIZE ? LINK_TOO_LARGE : LINK_NO_ANSWER;
}
