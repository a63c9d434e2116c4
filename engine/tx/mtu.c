#include "tx/mtu.h"

#include <errno.h>

#define SIZES_PER_ROUND 21 /* Three rounds then find one size among 10,000. */
#define MOST_PROBES 1024
/* The search sends at 16 Mbit/s at most, and never back to back. */
#define NS_PER_BYTE 500
#define SLOWEST_NS_PER_BYTE (16 * NS_PER_BYTE)
#define SHORTEST_GAP (250 * US)
/* Probes that decide the answer go so slowly that no policer or queue is likely to drop them. */
#define DECIDING_GAP (20 * MS)
#define LEAST_DECIDING 6
#define MOST_DECIDING 40
/* How likely it may be that chance alone lost all of those. */
#define CHANCE 1e-6
#define PATIENCE SECOND
#define SEARCH_TIME (3 * SECOND)
#define SEARCH_ROUND_TRIPS 8

struct search {
    struct link *link;
    size_t wanted;
    size_t passes;
    size_t refused;   /* the smallest size that the kernel would not send */
    int64_t answered; /* when the newest request that has been echoed was sent */
    int64_t ns_per_byte;
    unsigned trusted; /* the first probe whose loss bounds the search */
    unsigned count;
    struct probe {
        int64_t sent_at;
        size_t size;
        bool deciding;
        bool echoed;
    } probes[MOST_PROBES];
};

static void take_echo(void *context, const struct link_answer *answer)
{
    struct search *search = context;
    if (answer->message.type != WIRE_ECHO)
        return;
    search->answered = max_i64(search->answered, answer->asked_at);
    for (struct probe *probe = search->probes; probe < search->probes + search->count; probe++) {
        if (probe->sent_at == answer->asked_at) {
            probe->echoed = true;
            search->passes = max_u64(search->passes, probe->size);
        }
    }
}

static bool is_over(const struct search *search)
{
    return search->passes >= search->wanted || search->link->halt != LINK_OK;
}

static bool send_sized(struct link *link, size_t size)
{
    struct wire_message probe = {.type = WIRE_PROBE, .value[WIRE_SIZE] = (int64_t)size};
    return link_send(link, &probe, size);
}

/* Sends one probe, unless its fate is known, and waits until the next may go. */
static void send_probe(struct search *search, size_t size, bool deciding)
{
    struct link *link = search->link;
    if (is_over(search) || size >= search->refused || size > search->wanted ||
        search->count == MOST_PROBES)
        return;
    if (send_sized(link, size)) {
        search->probes[search->count++] = (struct probe){link->last_request, size, deciding, false};
    } else if (link->last_errno == EMSGSIZE) {
        search->refused = size;
        return;
    }
    int64_t gap =
        max_i64((int64_t)size * search->ns_per_byte, deciding ? DECIDING_GAP : SHORTEST_GAP);
    for (int64_t next = link->last_request + gap; !is_over(search) && io->now() < next;)
        link_wait(link, next);
}

/* Ends a round. Returns false if not even small probes are echoed. */
static bool close_round(struct search *search)
{
    struct link *link = search->link;
    int64_t since = link->last_request;
    int64_t deadline = io->now() + PATIENCE + 2 * link->round_trip;
    for (int64_t next = 0; search->answered <= since && !is_over(search);) {
        int64_t now = io->now();
        if (now >= deadline && next)
            return false;
        if (now >= next) {
            send_sized(link, WIRE_MESSAGE_BYTES);
            next = now + DECIDING_GAP;
        }
        link_wait(link, next);
    }
    return true;
}

/* The smallest size that has been tried in vain, above all that passed. */
static size_t smallest_failed(const struct search *search)
{
    size_t fails = min_u64(search->wanted, search->refused);
    for (unsigned i = search->trusted; i < search->count; i++) {
        if (search->probes[i].size > search->passes)
            fails = min_u64(fails, search->probes[i].size);
    }
    return fails;
}

/* The share that was lost of the probes that were small enough to pass. It is never 0 or 1. */
static double loss_ratio(const struct search *search)
{
    unsigned sent = 0, lost = 0;
    for (unsigned i = 0; i < search->count; i++) {
        sent += search->probes[i].size <= search->passes;
        lost += search->probes[i].size <= search->passes && !search->probes[i].echoed;
    }
    return (lost + 0.5) / (sent + 1);
}

/* How many more deciding probes must be lost, at `size` or between it and what passes, to show
 * that it does not pass. */
static unsigned losses_needed(const struct search *search, size_t size)
{
    if (size >= search->refused)
        return 0;
    unsigned lost = 0, needed = 0;
    for (unsigned i = 0; i < search->count; i++) {
        const struct probe *probe = &search->probes[i];
        lost += probe->size > search->passes && probe->size <= size && probe->deciding;
    }
    double ratio = loss_ratio(search);
    for (double chance = 1; needed < LEAST_DECIDING || chance > CHANCE; needed++)
        chance *= ratio;
    return needed > lost ? needed - lost : 0;
}

static void decide(struct search *search, size_t size, unsigned probes)
{
    for (unsigned i = 0; i < probes && size > search->passes; i++)
        send_probe(search, size, true);
}

/* Tries sizes spread over (passes, fails], and those at Ethernet's usual limits, twice each. */
static void narrow(struct search *search, size_t fails)
{
    static const size_t mtus[] = {1500, 9000};
    size_t headers = search->link->ports[0].local.any.sa_family == AF_INET ? 28 : 48;
    size_t passes = search->passes;
    size_t sizes = min_u64(fails - passes, SIZES_PER_ROUND + 1);
    for (int copy = 0; copy < 2; copy++) {
        for (size_t i = 0; i < 2 * sizeof mtus / sizeof *mtus; i++) {
            size_t size = mtus[i / 2] - headers + i % 2;
            if (passes < size && size < fails)
                send_probe(search, size, false);
        }
        for (size_t i = 1; i <= sizes; i++)
            send_probe(search, passes + (fails - passes) * i / sizes, false);
    }
    if (fails < search->wanted)
        send_probe(search, search->wanted, false);
}

static enum link_status run_search(struct search *search, bool *exact)
{
    struct link *link = search->link;
    int64_t deadline = io->now() + SEARCH_TIME + SEARCH_ROUND_TRIPS * link->round_trip;
    size_t fails = search->wanted;
    decide(search, search->wanted, 3);
    for (bool sent = search->count > 0;; sent = true) {
        bool alive = !sent || close_round(search);
        if (is_over(search))
            return link->halt;
        if (!alive)
            return LINK_NO_ANSWER;
        /* If a size that had failed has passed after all, the other losses so far prove nothing. */
        if (search->passes >= fails)
            search->trusted = search->count;
        fails = smallest_failed(search);
        bool adjacent = fails == search->passes + 1;
        unsigned needed = losses_needed(search, fails);
        *exact = adjacent && needed == 0;
        if (*exact)
            return LINK_TOO_LARGE;
        if (io->now() >= deadline)
            break;
        /* Heavy loss may be our own doing, on a path that is slower than the search. */
        if (search->passes > WIRE_MESSAGE_BYTES && loss_ratio(search) > 0.3)
            search->ns_per_byte = min_i64(4 * search->ns_per_byte, SLOWEST_NS_PER_BYTE);
        if (adjacent)
            decide(search, fails, (unsigned)min_u64(needed, MOST_DECIDING));
        else
            narrow(search, fails);
    }
    /* Time is up, so the last round is spent on the size that was asked about. */
    decide(search, search->wanted,
           (unsigned)min_u64(losses_needed(search, search->wanted), MOST_DECIDING));
    bool alive = close_round(search);
    if (is_over(search))
        return link->halt;
    return alive && losses_needed(search, search->wanted) == 0 ? LINK_TOO_LARGE : LINK_NO_ANSWER;
}

enum link_status mtu_probe(struct mtu *mtu, struct link *link, size_t size)
{
    static struct search search;
    mtu->passes = max_u64(mtu->passes, WIRE_MESSAGE_BYTES); /* The greeting was that large. */
    if (size <= mtu->passes)
        return LINK_OK;
    if (mtu->exact)
        return LINK_TOO_LARGE;

    search = (struct search){.link = link,
                             .wanted = size,
                             .passes = mtu->passes,
                             .refused = SIZE_MAX,
                             .ns_per_byte = NS_PER_BYTE};
    link->listener = (struct link_listener){take_echo, &search};
    enum link_status status = run_search(&search, &mtu->exact);
    link->listener.take = NULL;
    mtu->passes = search.passes;
    return status;
}
