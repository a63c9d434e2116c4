#include "tx/link.h"

#include <errno.h>

#include "io/sys.h"

#define FIRST_RETRY (2 * MS)
#define SLOWEST_RETRY (50 * MS)
/* One ICMP error may be stale or forged. */
#define REFUSED_FOR SECOND
#define PROBE_PATIENCE SECOND
#define SEARCH_TIME (2 * SECOND)

const char *link_status_name(enum link_status status)
{
    static const char *const names[] = {"ok",      "no-answer",    "too-large",
                                        "stopped", "peer-stopped", "peer-gone"};
    return names[status];
}

static void halt(struct link *link, enum link_status why)
{
    if (link->halt == LINK_OK)
        link->halt = why;
}

static void take_orders(struct link *link)
{
    struct args order;
    while (!link->quit && sys_order(&order)) {
        link->quit = args_verb_is(&order, "quit");
        halt(link, LINK_STOPPED); /* Only "stop" and "quit" may come during a step. */
    }
}

static void take_errors(struct link *link, int64_t now)
{
    struct net_socket *sock = &link->sockets[0];
    net_collect_errors(sock);
    if (sock->path_errno)
        link->last_errno = sock->path_errno;
    if (sock->path_errno == ECONNREFUSED && link->heard_at) {
        if (link->refused_since <= link->heard_at)
            link->refused_since = now;
        else if (now - link->refused_since > REFUSED_FOR)
            halt(link, LINK_PEER_GONE);
    }
    sock->path_errno = 0;
}

/* Returns whether a message of this type came, as the answer to a request since `since`. */
static bool take_messages(struct link *link, enum wire_type type, int64_t since,
                          struct link_answer *answer)
{
    bool answered = false;
    const struct net_datagram *datagrams;
    size_t count = net_receive(&link->sockets[0], &datagrams);
    for (size_t i = 0; i < count && !link->blind; i++) {
        struct wire_message message;
        if (!wire_decode(&message, link->token, datagrams[i].bytes, datagrams[i].captured) ||
            message.type < WIRE_READY || message.first_flow != link->first_flow)
            continue;
        int64_t arrived = link->heard_at = datagrams[i].kernel_time;
        int64_t asked_at = message.value[WIRE_CLOCK];
        if (message.type == WIRE_STOP) {
            link->peer_stop = message.stop;
            halt(link, LINK_PEER_STOPPED);
        } else if (message.type == WIRE_STATUS && message.step == link->step) {
            link->status = message;
        } else if (message.type == type && asked_at >= since && asked_at <= arrived && !answered) {
            int64_t round_trip = max_i64(arrived - asked_at - message.value[WIRE_TURNAROUND], 1);
            *answer = (struct link_answer){message, asked_at, arrived, round_trip};
            if (link->round_trip == 0 || round_trip < link->round_trip)
                link->round_trip = round_trip;
            answered = true;
        }
    }
    return answered;
}

void link_poll(struct link *link)
{
    struct link_answer unused;
    take_orders(link);
    take_errors(link, sys_now());
    take_messages(link, WIRE_READY, INT64_MAX, &unused);
}

bool link_send(struct link *link, struct wire_message *message, size_t size)
{
    static uint8_t bytes[MAX_DATAGRAM];
    message->first_flow = (uint8_t)link->first_flow;
    message->flows = (uint8_t)link->flows;
    message->step = link->step;
    message->value[WIRE_CLOCK] = sys_now();
    wire_encode(bytes, link->token, message);
    if (net_send(&link->sockets[0], bytes, size, 1))
        return true;
    link->last_errno = errno;
    return false;
}

bool link_await(struct link *link, enum wire_type type, int64_t since, int64_t deadline,
                struct link_answer *answer)
{
    enum link_status before = link->halt;
    for (;;) {
        int64_t now = sys_now();
        take_errors(link, now);
        if (take_messages(link, type, since, answer))
            return true;
        take_orders(link);
        if (now >= deadline || link->halt != before || link->quit)
            return false;
        sys_wait(link->sockets[0].fd, deadline - now);
    }
}

enum link_status link_ask(struct link *link, struct wire_message request, size_t size,
                          enum wire_type type, int64_t patience, struct link_answer *answer)
{
    /* A step that was stopped still needs its outcome. */
    bool despite_halt = request.type == WIRE_END;
    bool may_be_told_to_wait = request.type == WIRE_END || request.type == WIRE_START;
    int64_t since = sys_now();
    int64_t deadline = since + patience;
    for (int64_t retry = FIRST_RETRY; !link->quit; retry = min_i64(2 * retry, SLOWEST_RETRY)) {
        if (link->halt != LINK_OK && (!despite_halt || link->halt == LINK_PEER_GONE))
            return link->halt;
        if (!link_send(link, &request, size) && link->last_errno == EMSGSIZE)
            return LINK_TOO_LARGE;
        if (link_await(link, type, since, min_i64(sys_now() + retry, deadline), answer))
            return LINK_OK;
        if (may_be_told_to_wait)
            deadline = max_i64(deadline, link->heard_at + patience);
        if (sys_now() >= deadline)
            return LINK_NO_ANSWER;
    }
    return LINK_STOPPED;
}

static enum link_status probe_once(struct link *link, size_t size, int64_t patience)
{
    struct link_answer answer;
    struct wire_message probe = {.type = WIRE_PROBE, .value[WIRE_SIZE] = (int64_t)size};
    return link_ask(link, probe, size, WIRE_ECHO, patience + link->round_trip, &answer);
}

/* Halves the range, but tries Ethernet's usual limits first: on a long path each miss is slow. */
static size_t next_guess(const struct link *link, size_t passes, size_t fails)
{
    static const size_t mtus[] = {1500, 9000};
    size_t headers = link->sockets[0].family == AF_INET ? 28 : 48;
    for (size_t i = 0; i < sizeof mtus / sizeof *mtus; i++) {
        for (size_t size = mtus[i] - headers; size <= mtus[i] - headers + 1; size++) {
            if (passes < size && size < fails)
                return size;
        }
    }
    return passes + (fails - passes) / 2;
}

enum link_status link_probe(struct link *link, size_t size, size_t *largest)
{
    *largest = 0;
    if (size <= WIRE_MESSAGE_BYTES)
        return LINK_OK;
    enum link_status status = probe_once(link, size, PROBE_PATIENCE);
    if (status != LINK_NO_ANSWER && status != LINK_TOO_LARGE)
        return status;

    /* It is only the size if small probes still pass, and the full size still does not. */
    status = probe_once(link, WIRE_MESSAGE_BYTES, PROBE_PATIENCE);
    if (status != LINK_OK)
        return status;
    if (probe_once(link, size, 100 * MS) == LINK_OK)
        return LINK_OK;

    size_t passes = WIRE_MESSAGE_BYTES;
    size_t fails = size;
    int64_t deadline = sys_now() + SEARCH_TIME;
    while (fails - passes > 1 && link->halt == LINK_OK && sys_now() < deadline) {
        size_t guess = next_guess(link, passes, fails);
        if (probe_once(link, guess, 100 * MS) == LINK_OK)
            passes = guess;
        else
            fails = guess;
    }
    if (fails - passes == 1 && link->halt == LINK_OK)
        *largest = passes;
    return LINK_TOO_LARGE;
}
