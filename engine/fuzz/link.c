/* The sender's conversation, with the clock, the socket and stdin played by the input. Every wait
 * must end, and only a message with the token may count as an answer. */
#include "tx/link.h"

#include <errno.h>

#include "control/orders.h"
#include "input.h"
#include "tx/mtu.h"
#include "tx/ping.h"

#define MOST_AT_ONCE 3
#define PATIENCE (200 * MS)
/* More than any call's own limits add up to, once the network has gone quiet. */
#define LONGEST_QUIET (200 * SECOND)

static struct run {
    struct input input;
    struct link link;
    int64_t now;
    int64_t quiet_since;
    struct wire_message request; /* the latest */
    bool token_came;
    uint8_t *held[MOST_AT_ONCE];
} run;

static bool rarely(void)
{
    return input_byte(&run.input) >= 248;
}

static void pass_time(int64_t time)
{
    run.now += max_i64(time, 1);
    if (run.input.left)
        run.quiet_since = run.now;
    assert(run.now - run.quiet_since < LONGEST_QUIET);
}

static int64_t play_now(void)
{
    pass_time(US);
    return run.now;
}

static void play_wait(struct port *port, int fd, int64_t timeout)
{
    (void)port, (void)fd;
    pass_time(timeout >> input_below(&run.input, 4));
}

static bool play_order(struct args *order)
{
    if (!rarely())
        return false;
    *order = (struct args){1, {input_below(&run.input, 2) ? "stop" : "quit"}};
    return true;
}

static bool play_collect_errors(struct port *port)
{
    static const int errors[] = {0, 0, ECONNREFUSED, EHOSTUNREACH};
    port->path_errno = errors[input_below(&run.input, 4)];
    return port->path_errno;
}

static unsigned play_send(struct port *port, const uint8_t *bytes, size_t size, unsigned count)
{
    (void)port;
    assert(size <= MAX_DATAGRAM && wire_decode(&run.request, TOKEN, bytes, size));
    if (!rarely())
        return count;
    errno = input_below(&run.input, 2) ? EMSGSIZE : ENOBUFS;
    return 0;
}

static uint64_t play_drops(struct port *port)
{
    return port->drops;
}

static size_t put_answer(uint8_t *out)
{
    unsigned how = input_byte(&run.input);
    if (how % 8 == 0)
        return input_raw(&run.input, out);
    struct wire_message answer = {.step = run.request.step};
    answer.type = (uint8_t)(how & 8 ? WIRE_READY + input_below(&run.input, 8)
                                    : run.request.type - WIRE_HELLO + (unsigned)WIRE_READY);
    answer.value[WIRE_CLOCK] = run.request.value[WIRE_CLOCK];
    input_change_values(&run.input, &answer);
    wire_encode(out, TOKEN, &answer);
    if (how & 16) {
        unsigned place = input_below(&run.input, WIRE_MESSAGE_BYTES);
        out[place] = input_byte(&run.input);
    }
    return how & 32 ? input_below(&run.input, WIRE_MESSAGE_BYTES) : WIRE_MESSAGE_BYTES;
}

static void release_datagrams(void)
{
    for (size_t i = 0; i < MOST_AT_ONCE; i++) {
        free(run.held[i]);
        run.held[i] = NULL;
    }
}

static size_t play_receive(struct port *port, const struct net_datagram **result)
{
    static struct net_datagram datagrams[MOST_AT_ONCE];
    port->drained = true;
    release_datagrams();
    size_t count = input_below(&run.input, MOST_AT_ONCE + 1);
    for (size_t i = 0; i < count; i++) {
        uint8_t bytes[UINT8_MAX];
        size_t length = put_answer(bytes);
        size_t captured = min_u64(length, NET_HEAD_BYTES);
        run.held[i] = exact_copy(bytes, captured);
        run.token_came |= memmem(bytes, captured, TOKEN, sizeof TOKEN) != NULL;
        datagrams[i] = (struct net_datagram){
            .bytes = run.held[i], .length = length, .captured = captured, .kernel_time = run.now};
    }
    *result = datagrams;
    return count;
}

static const struct io PLAYED = {
    .now = play_now,
    .receive = play_receive,
    .wait = play_wait,
    .drops = play_drops,
    .send = play_send,
    .collect_errors = play_collect_errors,
};

static void ask(enum wire_type request, enum wire_type type)
{
    struct link_answer answer;
    int64_t began = run.now;
    if (link_ask(&run.link, (struct wire_message){.type = (uint8_t)request}, type, PATIENCE,
                 &answer) != LINK_OK)
        return;
    assert(run.token_came && answer.message.type == type);
    assert(answer.round_trip > 0 && answer.round_trip <= run.now - began);
}

static void probe(size_t size)
{
    struct mtu mtu = {0};
    enum link_status status = mtu_probe(&mtu, &run.link, size);
    assert(!mtu.exact || (mtu.passes < size && status == LINK_TOO_LARGE));
    assert(status != LINK_OK || run.token_came || size <= WIRE_MESSAGE_BYTES);
}

static void make_call(void)
{
    static struct ping_figures ping;
    unsigned call = input_below(&run.input, 6);
    size_t size =
        WIRE_SHORTEST_MESSAGE + input_number(&run.input) % (MAX_DATAGRAM - WIRE_SHORTEST_MESSAGE);
    if (call == 0) {
        ask(WIRE_HELLO, WIRE_READY);
    } else if (call == 1) {
        ask(WIRE_START, WIRE_GO);
    } else if (call == 2) {
        ask(WIRE_END, WIRE_OUTCOME);
    } else if (call == 3) {
        probe(size);
    } else if (call == 4) {
        ping_run(&ping, &run.link, &(struct ping_plan){size, 4, MS, SECOND});
        assert(ping.received + ping.refused <= ping.sent && ping.sent <= 4);
    } else {
        link_poll(&run.link);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    run = (struct run){.input = {bytes, size}, .now = SECOND, .quiet_since = SECOND};
    run.link.flows = 1;
    io = &PLAYED;
    orders_divert(play_order);
    run.link.ports[0].local.any.sa_family = input_below(&run.input, 2) ? AF_INET : AF_INET6;
    memcpy(run.link.token, TOKEN, sizeof TOKEN);
    while (run.input.left)
        make_call();
    assert(run.token_came || (run.link.last_message == 0 && run.link.round_trip == 0));
    release_datagrams();
    return 0;
}
