#include "core/hops.h"

#include <stdlib.h>

#include "core/memory.h"

/* Bare answers of one router that are compared with the probes, half from each end of the step. */
#define SAMPLES 16
/* The longest round trip that a bare answer is thought to have had. */
#define LONGEST_LAG SECOND
/* One hop fits better than another only by more than this. */
#define LEAST_MARGIN (500 * US)
/* Routers whose bare answers are placed. Any more are forged, or the route is in flux. */
#define MOST_ROUTERS (2 * MAX_HOP)

void hops_init(struct hops *hops, size_t room)
{
    *hops = (struct hops){.room = room};
    hops->probes = memory_resident(room * sizeof *hops->probes);
    hops->bare = memory_new(room * sizeof *hops->bare);
}

void hops_free(struct hops *hops)
{
    free(hops->probes);
    free(hops->bare);
    *hops = (struct hops){0};
}

void hops_sent(struct hops *hops, unsigned hop, int64_t key, int64_t time)
{
    hops->probes[hops->count++] = (struct hop_probe){key, time, 0, hop};
    hops->at[hop].sent++;
}

static void credit(struct hops *hops, struct hop_probe *probe, const struct net_report *report)
{
    struct hop *hop = &hops->at[probe->hop];
    probe->round_trip = max_i64(report->time - probe->sent_at, 1);
    if (hop->answered++ == 0 || report->reply > hop->reply) {
        hop->address = report->from;
        hop->reply = report->reply;
        hop->mtu = report->mtu;
    }
    if (hop->shortest == 0 || probe->round_trip < hop->shortest)
        hop->shortest = probe->round_trip;
    hops->longest = max_i64(hops->longest, probe->round_trip);
    hops->answered++;
}

void hops_answer(struct hops *hops, int64_t key, const struct net_report *report)
{
    for (size_t i = hops->count; i-- > 0;) {
        struct hop_probe *probe = &hops->probes[i];
        if (report->time - probe->sent_at > LONGEST_ROUND_TRIP)
            return;
        if (probe->key == key) {
            if (probe->round_trip == 0)
                credit(hops, probe, report);
            return;
        }
    }
}

void hops_bare_answer(struct hops *hops, const struct net_report *report)
{
    if (hops->bare_count < hops->count)
        hops->bare[hops->bare_count++] = (struct bare_answer){*report, false};
}

unsigned hops_end(const struct hops *hops)
{
    unsigned hop = 1;
    while (hop < MAX_HOP && hops->at[hop].reply == NET_EXPIRED)
        hop++;
    return hop;
}

/* The index of the first probe that was sent after this time. */
static size_t first_after(const struct hops *hops, int64_t time)
{
    size_t low = 0;
    for (size_t high = hops->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (hops->probes[middle].sent_at <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The hop's probe that was sent nearest to `lag` before an answer, and not after it. */
static struct hop_probe *nearest(const struct hops *hops, unsigned hop, int64_t answer, int64_t lag)
{
    struct hop_probe *before = NULL;
    size_t split = first_after(hops, answer - lag);
    for (size_t i = split; i-- > 0 && !before;)
        before = hops->probes[i].hop == hop ? &hops->probes[i] : NULL;
    for (size_t i = split; i < hops->count && hops->probes[i].sent_at <= answer; i++) {
        struct hop_probe *after = &hops->probes[i];
        if (before && after->sent_at - (answer - lag) >= answer - lag - before->sent_at)
            break;
        if (after->hop == hop)
            return after;
    }
    return before;
}

/* How well a router's answers follow one hop's probes. */
struct fit {
    unsigned hop;
    int64_t lag;
    int64_t error;
};

static struct fit fit_to(const struct hops *hops, unsigned hop, const int64_t *times, size_t count)
{
    struct fit best = {hop, 0, INT64_MAX};
    for (size_t i = first_after(hops, times[0]); i-- > 0;) {
        struct fit fit = {hop, times[0] - hops->probes[i].sent_at, 0};
        if (fit.lag > LONGEST_LAG)
            break;
        if (hops->probes[i].hop != hop)
            continue;
        for (size_t j = 1; j < count; j++) {
            const struct hop_probe *probe = nearest(hops, hop, times[j], fit.lag);
            fit.error += probe ? abs_i64(times[j] - fit.lag - probe->sent_at) : LONGEST_LAG;
        }
        if (best.error == INT64_MAX || fit.error + LEAST_MARGIN < best.error)
            best = fit;
    }
    return best;
}

static bool is_alike(const struct bare_answer *answer, const struct net_report *report)
{
    return !answer->settled && answer->report.reply == report->reply &&
           net_same_host(&answer->report.from, &report->from);
}

static size_t sample_times(const struct hops *hops, const struct net_report *report,
                           int64_t times[SAMPLES])
{
    size_t count = 0;
    for (size_t i = 0; i < hops->bare_count; i++) {
        if (!is_alike(&hops->bare[i], report))
            continue;
        if (count == SAMPLES) {
            count--;
            memmove(times + SAMPLES / 2, times + SAMPLES / 2 + 1, (count / 2) * sizeof *times);
        }
        times[count++] = hops->bare[i].report.time;
    }
    return count;
}

/* Finds the hop whose probes a router's answers follow at a steady lag. The hops are told apart
 * because every second round of probes goes in reverse order. The hop is 0 if there is a doubt. */
static struct fit identify(const struct hops *hops, const struct net_report *report,
                           const union net_address *known)
{
    int64_t times[SAMPLES];
    size_t count = sample_times(hops, report, times);
    struct fit best = {0, 0, INT64_MAX};
    int64_t second = INT64_MAX;
    for (unsigned hop = 1, end = hops_end(hops); hop <= end; hop++) {
        const struct hop *at = &hops->at[hop];
        const union net_address *address = at->answered ? &at->address : &known[hop];
        bool same = net_same_host(address, &report->from);
        if (at->sent == 0 || (at->answered && !same))
            continue;
        struct fit fit = fit_to(hops, hop, times, count);
        if (same && fit.error != INT64_MAX)
            return fit;
        second = min_i64(second, max_i64(fit.error, best.error));
        if (fit.error < best.error)
            best = fit;
    }
    if (best.hop && second - best.error <= best.error + LEAST_MARGIN)
        best.hop = 0;
    return best;
}

/* A refusal answers the probes of every hop beyond the router, so it has no one hop. It is noted at
 * the first after those that answered. */
static void note_refusal(struct hops *hops, const struct net_report *report)
{
    struct hop *first = NULL;
    for (struct hop *hop = hops->at + MAX_HOP; hop > hops->at && hop->answered == 0; hop--)
        first = hop->sent ? hop : first;
    if (first && hops_end(hops) == MAX_HOP)
        *first = (struct hop){first->sent, 1, report->from, report->reply, report->mtu, 0, 0};
}

static void place_bare_answers(struct hops *hops, const union net_address *known)
{
    unsigned routers = 0;
    for (size_t i = 0; i < hops->bare_count && routers < MOST_ROUTERS; i++) {
        struct net_report router = hops->bare[i].report;
        if (hops->bare[i].settled || router.reply != NET_EXPIRED)
            continue;
        routers++;
        struct fit fit = identify(hops, &router, known);
        for (struct bare_answer *each = hops->bare + i; each < hops->bare + hops->bare_count;
             each++) {
            if (!is_alike(each, &router))
                continue;
            each->settled = true;
            struct hop_probe *probe =
                fit.hop ? nearest(hops, fit.hop, each->report.time, fit.lag) : NULL;
            if (probe && probe->round_trip == 0)
                credit(hops, probe, &each->report);
            else if (probe && hops->at[fit.hop].answered < hops->at[fit.hop].sent)
                hops->at[fit.hop].answered++; /* The delay has moved, so its probe is unknown. */
        }
    }
    for (size_t i = 0; i < hops->bare_count; i++) {
        if (hops->bare[i].report.reply > NET_REACHED)
            note_refusal(hops, &hops->bare[i].report);
    }
}

/* The lower median, by bisection. `times` has room for all the hop's probes. */
static int64_t median_of(const struct hops *hops, unsigned hop, int64_t *times)
{
    size_t count = 0;
    for (size_t i = 0; i < hops->count; i++) {
        if (hops->probes[i].hop == hop && hops->probes[i].round_trip)
            times[count++] = hops->probes[i].round_trip;
    }
    int64_t low = 0;
    for (int64_t high = hops->longest; low < high;) {
        int64_t middle = low + (high - low) / 2;
        size_t within = 0;
        for (size_t i = 0; i < count; i++)
            within += times[i] <= middle;
        if (2 * within < count)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void hops_finish(struct hops *hops, union net_address known[MAX_HOP + 1])
{
    place_bare_answers(hops, known);
    int64_t *times = memory_new((hops->count + 1) * sizeof *times);
    for (unsigned hop = 1; hop <= MAX_HOP; hop++) {
        struct hop *at = &hops->at[hop];
        if (at->answered)
            at->median = median_of(hops, hop, times);
        if (at->answered && at->reply == NET_EXPIRED)
            known[hop] = at->address;
    }
    free(times);
}
