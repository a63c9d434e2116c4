#include "tx/link.h"

#include <errno.h>

#include "control/orders.h"

#define FIRST_RETRY (2 * MS)
#define SLOWEST_RETRY (50 * MS)
/* A receiver takes a sender for alive if it has sent something within the last second. */
#define KEEPALIVE_EVERY (250 * MS)
/* One ICMP error may be stale or forged. */
#define REFUSED_FOR SECOND
#define READS_PER_POLL 16

const char *link_status_name(enum link_status status)
{
    static const char *const names[] = {"ok",           "no-answer", "too-large",  "stopped",
                                        "peer-stopped", "peer-gone", "peer-silent"};
    return names[status];
}

static void halt(struct link *link, enum link_status why)
{
    bool is_stop = why == LINK_STOPPED || why == LINK_PEER_STOPPED;
    if (link->only_probes && !is_stop)
        return; /* Probes need no receiver. */
    if (link->halt == LINK_OK || (link->only_probes && !link_is_stopped(link)))
        link->halt = why;
}

bool link_is_stopped(const struct link *link)
{
    return link->quit || link->halt == LINK_STOPPED || link->halt == LINK_PEER_STOPPED;
}

/* Throws away what has come to the first port. */
static void flush_port(struct link *link)
{
    struct port *port = &link->ports[0];
    const struct net_datagram *datagrams;
    for (int reads = 0; reads < READS_PER_POLL; reads++) {
        bool errors = io->collect_errors(port);
        port->path_errno = 0;
        if (io->receive(port, &datagrams) == 0 && !errors)
            break;
    }
    link->last_errno = 0;
    link->refused_since = 0;
}

void link_start_afresh(struct link *link)
{
    link->halt = LINK_OK;
    flush_port(link);
}

void link_use_port(struct link *link, unsigned number)
{
    if (number == link->port)
        return;
    link->spares[link->port] = link->ports[0];
    link->ports[0] = link->spares[number];
    link->port = number;
    flush_port(link);
}

/* Keeps the errors that probes cause from being taken for news of the stream, however late. */
static bool claim_error(void *context, const struct net_error *error)
{
    struct link *link = context;
    struct wire_message message;
    if (error->quoted >= WIRE_SHORTEST_MESSAGE) {
        if (!wire_decode(&message, link->token, error->quote, error->quoted) || message.hop == 0)
            return false;
        if (link->hops)
            hops_answer(link->hops, message.value[WIRE_CLOCK], &error->report);
        return true;
    }
    if (error->report.reply != NET_EXPIRED && !link->only_probes)
        return false;
    if (link->hops)
        hops_bare_answer(link->hops, &error->report);
    return true;
}

void link_trace(struct link *link, struct hops *hops, bool only_probes)
{
    link->hops = hops;
    link->only_probes = only_probes;
    link->ports[0].claim_error = claim_error;
    link->ports[0].context = link;
}

void link_begin_step(struct link *link, uint16_t step)
{
    link->step = step;
    link->step_began = io->now();
    link->statuses = (struct statuses){0};
}

static void take_orders(struct link *link)
{
    struct args order;
    while (!link->quit && orders_next(&order)) {
        link->quit = args_verb_is(&order, "quit");
        halt(link, LINK_STOPPED); /* Only "stop" and "quit" may come during a step. */
    }
}

static void take_errors(struct link *link, int64_t now)
{
    struct port *port = &link->ports[0];
    io->collect_errors(port);
    if (port->path_errno)
        link->last_errno = port->path_errno;
    if (port->path_errno == ECONNREFUSED && link->last_message) {
        if (link->refused_since <= link->last_message)
            link->refused_since = now;
        else if (now - link->refused_since > REFUSED_FOR)
            halt(link, LINK_PEER_GONE);
    }
    port->path_errno = 0;
}

static void take_answer(struct link *link, const struct wire_message *message, int64_t arrived)
{
    struct link_answer answer = {*message, message->value[WIRE_CLOCK], arrived, 0};
    if (answer.asked_at == 0 || answer.asked_at > link->last_request)
        return;
    int64_t held = min_i64(message->value[WIRE_TURNAROUND], MAX_TIME);
    answer.round_trip = max_i64(arrived - answer.asked_at - held, 1);
    if (link->round_trip == 0 || answer.round_trip < link->round_trip)
        link->round_trip = min_i64(answer.round_trip, LONGEST_ROUND_TRIP);
    if (link->hops && message->type == WIRE_READY) {
        int64_t time = answer.asked_at + answer.round_trip;
        hops_answer(link->hops, answer.asked_at,
                    &(struct net_report){NET_REACHED, 0, time, link->peer});
    }
    if (link->listener.take)
        link->listener.take(link->listener.context, &answer);
}

static void take_message(struct link *link, const struct net_datagram *datagram)
{
    struct wire_message message;
    if (link->blind || !wire_decode(&message, link->token, datagram->bytes, datagram->captured) ||
        message.type < WIRE_READY || message.first_flow != link->first_flow)
        return;
    link->last_message = datagram->kernel_time;
    link->answered_port = link->port;
    if (message.type == WIRE_STOP) {
        link->peer_stop = message.stop;
        halt(link, LINK_PEER_STOPPED);
    } else if (message.type != WIRE_STATUS) {
        take_answer(link, &message, datagram->kernel_time);
    } else if (message.step == link->step) {
        statuses_add(&link->statuses,
                     (struct status){message.value[WIRE_EXPECTED], message.value[WIRE_RECEIVED]});
    }
}

static void read_port(struct link *link, int64_t now)
{
    take_errors(link, now);
    for (int reads = 0; reads < READS_PER_POLL; reads++) {
        const struct net_datagram *datagrams;
        size_t count = io->receive(&link->ports[0], &datagrams);
        for (size_t i = 0; i < count; i++)
            take_message(link, &datagrams[i]);
        if (link->ports[0].drained)
            break;
    }
}

void link_poll(struct link *link)
{
    int64_t now = io->now();
    take_orders(link);
    read_port(link, now);
    if (link->give_up && link->last_message &&
        now - max_i64(link->last_message, link->step_began) > link->give_up)
        halt(link, LINK_PEER_SILENT);
}

/* The bytes last until the next call. */
static const uint8_t *encode(struct link *link, struct wire_message *message)
{
    static uint8_t bytes[MAX_DATAGRAM];
    message->first_flow = (uint8_t)link->first_flow;
    message->flows = (uint8_t)link->flows;
    message->step = link->step;
    message->value[WIRE_CLOCK] = link->last_request = max_i64(io->now(), link->last_request + 1);
    wire_encode(bytes, link->token, message);
    return bytes;
}

bool link_send(struct link *link, struct wire_message *message, size_t size)
{
    const uint8_t *bytes = encode(link, message);
    if (link->port == link->answered_port)
        link->last_sign_of_life = link->last_request;
    if (io->send(&link->ports[0], bytes, size, 1))
        return true;
    link->last_errno = errno;
    return false;
}

bool link_probe_hop(struct link *link, unsigned hop, size_t size)
{
    struct wire_message probe = {.type = WIRE_HELLO, .hop = (uint8_t)hop};
    if (!io->send_probe(&link->ports[0], encode(link, &probe), size, hop))
        return false;
    hops_sent(link->hops, hop, link->last_request, link->last_request);
    return true;
}

/* It leaves from a port that is known to get through, which the present one may not. */
static void greet_again(struct link *link)
{
    struct wire_message hello = {.type = WIRE_HELLO};
    if (link->port == link->answered_port) {
        link_send(link, &hello, WIRE_SHORTEST_MESSAGE);
        return;
    }
    io->send(&link->spares[link->answered_port], encode(link, &hello), WIRE_SHORTEST_MESSAGE, 1);
    link->last_sign_of_life = link->last_request;
}

/* Waits for the socket or the parent, and greets a receiver again that has had nothing lately. */
static void keep_alive_until(struct link *link, int64_t deadline)
{
    int64_t now = io->now();
    if (link->last_message && link->halt == LINK_OK) {
        if (now - link->last_sign_of_life >= KEEPALIVE_EVERY)
            greet_again(link);
        deadline = min_i64(deadline, link->last_sign_of_life + KEEPALIVE_EVERY);
    }
    orders_wait(&link->ports[0], deadline - now);
}

void link_wait(struct link *link, int64_t deadline)
{
    keep_alive_until(link, deadline);
    link_poll(link);
}

void link_idle(struct link *link)
{
    keep_alive_until(link, io->now() + SECOND);
    read_port(link, io->now());
}

/* What link_ask is waiting for. */
struct question {
    enum wire_type type;
    int64_t since;
    struct link_answer *answer;
    bool answered;
};

static void match_answer(void *context, const struct link_answer *answer)
{
    struct question *question = context;
    if (question->answered || answer->message.type != question->type ||
        answer->asked_at < question->since)
        return;
    *question->answer = *answer;
    question->answered = true;
}

static enum link_status repeat(struct link *link, struct wire_message request,
                               const struct question *question, int64_t patience)
{
    /* A step that was stopped still needs its outcome. */
    bool despite_halt = request.type == WIRE_END;
    bool may_be_told_to_wait = request.type == WIRE_END || request.type == WIRE_START;
    int64_t deadline = question->since + patience;
    int64_t retry = FIRST_RETRY;
    for (int64_t next = 0; !question->answered;) {
        if (link->quit)
            return LINK_STOPPED;
        if (link->halt != LINK_OK && (!despite_halt || link->halt == LINK_PEER_GONE))
            return link->halt;
        if (may_be_told_to_wait)
            deadline = max_i64(deadline, link->last_message + patience);
        int64_t now = io->now();
        if (now >= deadline && next)
            return LINK_NO_ANSWER;
        if (now >= next) {
            link_send(link, &request, WIRE_MESSAGE_BYTES);
            next = now + retry;
            retry = min_i64(2 * retry, SLOWEST_RETRY);
        }
        link_wait(link, min_i64(next, deadline));
    }
    return LINK_OK;
}

enum link_status link_ask(struct link *link, struct wire_message request, enum wire_type type,
                          int64_t patience, struct link_answer *answer)
{
    struct question question = {type, max_i64(io->now(), link->last_request + 1), answer, false};
    link->listener = (struct link_listener){match_answer, &question};
    enum link_status status = repeat(link, request, &question, patience + 2 * link->round_trip);
    link->listener.take = NULL;
    return status;
}
