#include "core/passive_rate.h"

#define MOST_FRAMES (1 << 24)
#define MEGABIT 1000000

/* How likely a frame rate is before any frame has been seen. */
enum likelihood {
    ODD,
    WHOLE_MEGABITS,
    POWER_OF_TWO,
    EXPECTED
};

struct station {
    const struct passive_thread *fullest; /* the thread with most frames */
    int64_t threads;
    int64_t frame_bits;
    int64_t least_rate; /* the highest frame number + 1 */
    int64_t widest_skip;
};

/* The frame rates that the holes at the turns of the seconds allow. */
struct holes {
    int64_t low, high;
    bool clear; /* they stand out from the stream's unevenness */
};

/* Goes through one thread's frames in the backlog, leaving out those that came late. */
struct walk {
    const struct passive_stream *stream;
    const struct passive_thread *thread;
    bool by_number; /* distances are in VTP numbers, and otherwise in arrival time */
    size_t next;
    const struct passive_packet *last;
    int64_t seconds, frames; /* from the previous frame to this one */
    double distance;
};

static bool step(struct walk *walk)
{
    while (walk->next < walk->stream->backlog_filled) {
        const struct passive_packet *last = walk->last;
        const struct passive_packet *packet = &walk->stream->backlog[walk->next++];
        if (packet->thread != walk->thread || (last && packet->time <= last->time))
            continue;
        walk->last = packet;
        if (!last)
            continue;
        walk->seconds = passive_second(packet->time) - passive_second(last->time);
        walk->frames =
            (int64_t)passive_frame_number(packet->time) - passive_frame_number(last->time);
        walk->distance = walk->by_number ? (double)packet->number - (double)last->number
                                         : (double)(packet->arrived - last->arrived);
        return true;
    }
    return false;
}

static struct holes measure_holes(const struct walk start, int64_t least_rate)
{
    double distance = 0, frames = 0, steps = 0;
    for (struct walk walk = start; step(&walk);) {
        if (walk.seconds == 0)
            distance += walk.distance, frames += (double)walk.frames, steps++;
    }
    if (distance <= 0)
        return (struct holes){least_rate, least_rate, false};

    double per_distance = frames / distance, hole = MOST_FRAMES;
    for (struct walk walk = start; step(&walk);) {
        if (walk.seconds == 0)
            continue;
        double rate = (walk.distance * per_distance - (double)walk.frames) / (double)walk.seconds;
        hole = rate - (double)least_rate < hole ? rate - (double)least_rate : hole;
    }
    hole = hole > 0 && hole < MOST_FRAMES ? hole : 0;

    double unevenness = 0, as_large = 0;
    for (struct walk walk = start; step(&walk);) {
        double pause = walk.seconds ? 0 : walk.distance * per_distance - (double)walk.frames;
        unevenness = pause > unevenness ? pause : unevenness;
        as_large += pause >= 0.75 * hole;
    }
    /* One long stall says little about how late the frames at the turns were. */
    double most = (double)least_rate / 20 + hole / 4;
    double margin = (unevenness < most ? unevenness : most) + 0.5;
    return (struct holes){
        .low = least_rate + (int64_t)(hole - margin + 1),
        .high = min_i64(least_rate + (int64_t)(hole + margin), MOST_FRAMES),
        .clear = hole >= 0.5 && as_large <= steps / 50,
    };
}

static enum likelihood likelihood(const struct passive_stream *stream,
                                  const struct station *station, int64_t rate)
{
    if (rate * station->threads == stream->store->expected_rate)
        return EXPECTED;
    if (rate * station->frame_bits % MEGABIT)
        return ODD;
    int64_t megabits = rate * station->frame_bits / MEGABIT;
    return megabits & (megabits - 1) ? WHOLE_MEGABITS : POWER_OF_TWO;
}

/* Returns the rate, or 0 if the evidence leaves it open. */
static int64_t choose_rate(const struct passive_stream *stream, const struct station *station)
{
    const int64_t least = station->least_rate;
    struct walk walk = {.stream = stream, .thread = station->fullest};
    struct holes holes = measure_holes(walk, least);
    bool numbered = false;
    if (stream->format != PASSIVE_BARE) {
        walk.by_number = true;
        struct holes in_numbers = measure_holes(walk, least);
        numbered = in_numbers.clear;
        holes = numbered || !holes.clear ? in_numbers : holes;
    }

    int64_t rival = 0, equals = 0;
    enum likelihood own = likelihood(stream, station, least), best = ODD;
    for (int64_t rate = max_i64(holes.low, least + 1); rate <= holes.high; rate++) {
        enum likelihood each = likelihood(stream, station, rate);
        if (!rival || each > best)
            rival = rate, best = each, equals = 0;
        equals += each == best;
    }
    if (!rival || own == EXPECTED)
        return least;
    if (numbered || best > own) {
        bool shown = holes.clear || rival - least <= station->widest_skip ||
                     (own == ODD && best == EXPECTED);
        return shown && equals == 1 ? rival : 0;
    }
    /* A hole in the arrivals alone may be a sender that hurries, and then waits for the second. */
    return holes.clear && best == own ? 0 : least;
}

void passive_learn_rate(const struct passive_stream *stream, struct passive_thread *thread)
{
    const struct vdif_header *header = &thread->header;
    int64_t payload = stream->format == PASSIVE_MARK5B
                          ? MARK5B_FRAME_BYTES - MARK5B_HEADER_BYTES
                          : (int64_t)(header->frame_bytes - vdif_header_bytes(header->legacy));
    struct station station = {.fullest = thread, .frame_bits = 8 * payload};
    bool turned = false;
    for (unsigned i = 0; i < stream->thread_count; i++) {
        const struct passive_thread *other = &stream->threads[i];
        if (other->header.station != header->station)
            continue;
        if (other->frames_per_second) {
            thread->frames_per_second = other->frames_per_second;
            thread->rate_open = other->rate_open;
            return;
        }
        turned |= passive_second(other->places.highest) > passive_second(other->places.lowest);
        station.threads++;
        station.least_rate = max_i64(station.least_rate, other->highest_frame + 1);
        station.widest_skip = max_i64(station.widest_skip, other->widest_skip);
        if (other->places.count > station.fullest->places.count)
            station.fullest = other;
    }
    if (!turned)
        return;
    int64_t rate = choose_rate(stream, &station);
    thread->rate_open = rate == 0;
    thread->frames_per_second = (uint32_t)(rate ? rate : station.least_rate);
}
