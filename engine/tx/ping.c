#include "tx/ping.h"

#define TIMEOUT (500 * MS)

struct ping {
    struct ping_figures *figures;
    struct link *link;
    int64_t first_peer_drops; /* as the first echo gave them */
    uint16_t serial;          /* the highest of the echoes */
    uint64_t count;           /* of requests that left; the latest PING_WINDOW are kept */
    struct request {
        int64_t sent_at;
        bool answered;
    } requests[PING_WINDOW];
};

static struct request *request_at(struct ping *ping, uint64_t number)
{
    return &ping->requests[number % PING_WINDOW];
}

static uint64_t oldest(const struct ping *ping)
{
    return ping->count > PING_WINDOW ? ping->count - PING_WINDOW : 0;
}

static struct request *find(struct ping *ping, int64_t sent_at)
{
    for (uint64_t low = oldest(ping), high = ping->count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        struct request *request = request_at(ping, middle);
        if (request->sent_at == sent_at)
            return request;
        if (request->sent_at < sent_at)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void take_echo(void *context, const struct link_answer *answer)
{
    struct ping *ping = context;
    struct ping_figures *figures = ping->figures;
    struct request *request = find(ping, answer->asked_at);
    if (answer->message.type != WIRE_ECHO || !request || request->answered)
        return;
    request->answered = true;
    int64_t peer_drops = answer->message.value[WIRE_ECHO_DROPS];
    if (figures->received++ == 0) {
        figures->shortest = answer->round_trip;
        ping->first_peer_drops = peer_drops;
        ping->serial = (uint16_t)(answer->message.serial - 1);
    }
    uint16_t ahead = (uint16_t)(answer->message.serial - ping->serial);
    if (ahead <= INT16_MAX) {
        figures->answered += ahead;
        ping->serial = answer->message.serial;
    }
    figures->shortest = min_i64(figures->shortest, answer->round_trip);
    figures->peer_drops =
        (uint64_t)max_i64((int64_t)figures->peer_drops, peer_drops - ping->first_peer_drops);
    hist_add(&figures->round_trips, (uint64_t)answer->round_trip);
}

static int64_t deadline_of(const struct ping *ping, const struct request *request)
{
    return request->sent_at + ping->link->round_trip + TIMEOUT;
}

static void await_answer(struct ping *ping, const struct request *request)
{
    while (!request->answered && ping->link->halt == LINK_OK &&
           io->now() < deadline_of(ping, request))
        link_wait(ping->link, deadline_of(ping, request));
}

static void send_requests(struct ping *ping, const struct ping_plan *plan, int64_t start)
{
    struct link *link = ping->link;
    struct ping_figures *figures = ping->figures;
    int64_t end = start + plan->limit;
    for (int64_t next = start; figures->sent < plan->count && next < end; figures->sent++) {
        if (ping->count >= PING_WINDOW)
            await_answer(ping, request_at(ping, oldest(ping)));
        /* Even a sender that is behind reads its answers between any two requests. */
        do
            link_wait(link, next);
        while (link->halt == LINK_OK && io->now() < next);
        if (link->halt != LINK_OK || (figures->sent && io->now() >= end))
            return;

        struct wire_message probe = {.type = WIRE_PROBE, .value[WIRE_SIZE] = (int64_t)plan->size};
        if (link_send(link, &probe, plan->size))
            *request_at(ping, ping->count++) = (struct request){link->last_request, false};
        else
            figures->refused++;
        /* A stall is not made up for, because requests in a burst would delay each other. */
        bool stalled = link->last_request - next > plan->spacing / 2;
        next = (stalled ? link->last_request : next) + plan->spacing;
    }
}

enum link_status ping_run(struct ping_figures *figures, struct link *link,
                          const struct ping_plan *plan)
{
    static struct ping ping;
    memset(figures, 0, sizeof *figures);
    ping.figures = figures;
    ping.link = link;
    ping.count = 0;
    uint64_t drops = io->drops(&link->ports[0]);
    int64_t start = io->now();

    link->listener = (struct link_listener){take_echo, &ping};
    send_requests(&ping, plan, start);
    for (uint64_t number = oldest(&ping); number < ping.count; number++)
        await_answer(&ping, request_at(&ping, number));
    link_poll(link); /* Answers may have come while this host was held up. */
    link->listener.take = NULL;

    /* After a stop, requests that were not given their time do not count as sent. */
    int64_t now = io->now();
    for (uint64_t number = oldest(&ping); number < ping.count && link->halt != LINK_OK; number++) {
        const struct request *request = request_at(&ping, number);
        figures->sent -= !request->answered && now < deadline_of(&ping, request);
    }
    figures->elapsed = now - start;
    figures->drops = io->drops(&link->ports[0]) - drops;
    return link->halt;
}
