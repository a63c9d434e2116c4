/* The passive receiver, under any series of datagrams. It must not crash, leak, or lose
 * track of a datagram, and its counts must agree with each other. */
#include <math.h>
#include <stdio.h>

#include "control/output.h"
#include "input.h"
#include "rx/passive_intake.h"

#define SENDERS 4
#define ROOM 4
#define BACKLOG 256

static struct run {
    struct input input;
    struct passive_intake intake;
    int64_t now;
    uint64_t delivered;
    uint64_t in_streams;
    struct sender {
        enum passive_format format;
        uint64_t number;
        uint32_t rate;
        unsigned threads;
        unsigned port;
        struct vdif_header header;
    } senders[SENDERS];
} run;

void __wrap_emit_double(const char *key, double value)
{
    (void)key;
    assert(isfinite(value));
}

/* Printing these would take most of the time, and fuzz/intake.c covers it. */
void __wrap_report_flow(const struct flow *flow)
{
    assert(flow->gaps.arrivals <= flow->tally.received);
}

void __wrap_report_tally(const struct tally *tally)
{
    assert(tally->received <= tally->expected);
}

static uint64_t arrivals_of(const struct flow *flow)
{
    return flow ? flow->tally.received + flow->tally.duplicated + flow->tally.too_late : 0;
}

void __real_report_passive_stream(const struct passive_stream *stream);

void __wrap_report_passive_stream(const struct passive_stream *stream)
{
    uint64_t counted = arrivals_of(stream->flow) + stream->too_early;
    uint64_t placed = 0;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        const struct passive_thread *thread = &stream->threads[i];
        placed += thread->invalid;
        if (stream->format == PASSIVE_BARE)
            counted += arrivals_of(thread->flow) + thread->mistimed - thread->invalid;
    }
    assert(placed <= stream->invalid);
    counted += stream->format == PASSIVE_BARE ? stream->invalid : 0;
    assert(counted <= stream->range.count && counted + stream->untracked >= stream->range.count);
    run.in_streams += stream->range.count;
    __real_report_passive_stream(stream);
}

static void deliver(unsigned port, const uint8_t *bytes, size_t length)
{
    size_t captured = min_u64(length, NET_HEAD_BYTES);
    uint8_t *copy = exact_copy(bytes, captured);
    struct net_datagram datagram = {
        .bytes = copy,
        .length = length,
        .captured = captured,
        .time = run.now,
        .route.peer.v4 = {.sin_family = AF_INET, .sin_port = (uint16_t)port},
    };
    run.delivered++;
    passive_intake_datagram(&run.intake, &datagram);
    free(copy);
}

/* Writes the sender's next datagram, and returns its length. */
static size_t put_next(struct sender *sender, uint8_t *out)
{
    struct vdif_header *header = &sender->header;
    uint64_t number = sender->number++;
    header->thread = (unsigned)(number % sender->threads);
    if (header->thread == 0 && ++header->frame >= sender->rate) {
        header->frame = 0;
        header->seconds++;
    }
    wire_put64(out, number);
    if (sender->format == PASSIVE_UDPMON) {
        wire_put64(out, 4);
        wire_put64(out + 8, number);
        wire_put64(out + 16, (uint64_t)header->seconds * header->frame);
        return 64;
    }
    if (sender->format == PASSIVE_MARK5B) {
        mark5b_put(out + 8, header->seconds, header->frame % sender->rate, sender->rate);
        out[8] ^= number % 2;
        return 8 + MARK5B_FRAME_BYTES / 2;
    }
    size_t before = sender->format == PASSIVE_VTP ? 8 : 0;
    vdif_put(out + before, header);
    return before + header->frame_bytes;
}

static void change(struct sender *sender)
{
    uint64_t value = input_number(&run.input);
    unsigned what = input_below(&run.input, 10);
    struct vdif_header *header = &sender->header;
    uint32_t *small[] = {&header->seconds, &header->frame, &header->epoch, &header->station,
                         &sender->port};
    if (what < 5)
        *small[what] = (uint32_t)value;
    else if (what < 7)
        sender->number += what == 5 ? value : -value;
    else if (what == 7)
        sender->rate = (uint32_t)(value % (1 << 24)) + 1;
    else if (what == 8)
        sender->threads = (unsigned)(value % 256) + 1;
    else
        header->legacy = value & 1, header->invalid = value & 2;
}

static void make_move(void)
{
    uint8_t bytes[256] = {0};
    unsigned move = input_byte(&run.input);
    struct sender *sender = &run.senders[move / 8 % SENDERS];
    if (move % 8 < 2) {
        change(sender);
    } else if (move % 8 == 2) {
        deliver(sender->port, bytes, input_raw(&run.input, bytes));
    } else if (move % 8 == 3) {
        size_t length = put_next(sender, bytes);
        unsigned place = input_below(&run.input, 40);
        bytes[place] = input_byte(&run.input);
        deliver(sender->port, bytes, move & 128 ? input_byte(&run.input) : length);
    } else if (move % 8 == 4) {
        run.now += (int64_t)(input_number(&run.input) % (10000 * SECOND)) - MS;
        passive_intake_catch_up(&run.intake);
        passive_intake_checkpoint(&run.intake);
    } else {
        int64_t gap = (int64_t)(input_number(&run.input) % SECOND);
        unsigned count = input_byte(&run.input);
        count = count == UINT8_MAX ? 2 * BACKLOG : count % 16;
        for (unsigned sent = 0; sent < count; sent++) {
            run.now += gap;
            sender->port += move >= 224 && sent % (move % 8 == 5 ? 1 : 4) == 0;
            deliver(sender->port, bytes, put_next(sender, bytes));
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    output_divert(ignore_line);
    run = (struct run){.input = {bytes, size}, .now = 1000 * SECOND};
    for (unsigned i = 0; i < SENDERS; i++)
        run.senders[i] = (struct sender){.format = (enum passive_format)i,
                                         .rate = 10,
                                         .threads = 2,
                                         .header = {.frame_bytes = 64, .bits = 2}};
    char text[64];
    struct args args;
    snprintf(text, sizeof text, "passive room=%d backlog=%d", ROOM, BACKLOG);
    args_from_line(&args, text);
    passive_intake_init(&run.intake, &args);
    while (run.input.left)
        make_move();
    passive_intake_finish(&run.intake);
    assert(run.delivered == run.in_streams + run.intake.strays + run.intake.turned_away);
    assert(run.intake.store.flows_left == ROOM && run.intake.store.backlog_left == BACKLOG);
    return 0;
}
