#include "tx/team.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "control/report_sender.h"
#include "control/thread.h"
#include "core/memory.h"

/* How often the first worker looks whether the others have finished too. */
#define RECHECK_EVERY (200 * US)

struct member {
    _Alignas(THREAD_APART) struct stream stream;
    struct team *team;
    struct thread thread;
    enum link_status halt;
    int64_t cpu_at_start;

    pthread_mutex_t lock; /* over what follows */
    struct stream shown;
    enum link_status shown_halt;
    bool finished;
};

void team_init(struct team *team, struct link *link, const struct stream_plan *plan,
               const struct payload_format *format)
{
    team->link = link;
    team->count = plan->workers;
    team->members = memory_resident(team->count * sizeof *team->members);
    for (unsigned i = 0; i < team->count; i++) {
        struct member *member = &team->members[i];
        member->team = team;
        stream_init(&member->stream, link, plan, format, i);
        member->stream.halt = i ? &member->halt : &link->halt;
        member->stream.context = member;
        team->each[i] = member->shown = member->stream;
        pthread_mutex_init(&member->lock, NULL);
    }
}

void team_free(struct team *team)
{
    for (unsigned i = 0; i < team->count; i++) {
        stream_free(&team->members[i].stream);
        pthread_mutex_destroy(&team->members[i].lock);
    }
    free(team->members);
}

/* Only the member's own thread may call this. */
static void copy_figures(struct member *member, struct stream *copy)
{
    stream_take_stock(&member->stream);
    *copy = member->stream;
    copy->cpu = io->thread_time() - member->cpu_at_start;
}

static void show_and_unlock(struct member *member, bool finished)
{
    copy_figures(member, &member->shown);
    member->shown_halt = member->halt;
    member->finished = finished;
    pthread_mutex_unlock(&member->lock);
}

static int64_t attend_to_team(void *context, int64_t now)
{
    struct member *member = context;
    thread_heed_end();
    if (member->halt == LINK_OK)
        member->halt = member->team->halt;
    if (pthread_mutex_trylock(&member->lock) == 0)
        show_and_unlock(member, false);
    return now + STREAM_POLL_EVERY;
}

static void follow(void *context)
{
    struct member *member = context;
    member->cpu_at_start = io->thread_time();
    stream_send(&member->stream);
    pthread_mutex_lock(&member->lock);
    show_and_unlock(member, true);
}

/* Takes what the other workers have shown, and returns whether all have finished. */
static bool look_at_others(struct team *team)
{
    bool finished = true;
    for (unsigned i = 1; i < team->count; i++) {
        struct member *member = &team->members[i];
        if (pthread_mutex_trylock(&member->lock) != 0) {
            finished = false;
            continue;
        }
        team->each[i] = member->shown;
        finished &= member->finished;
        if (team->link->halt == LINK_OK)
            team->link->halt = member->shown_halt;
        pthread_mutex_unlock(&member->lock);
    }
    team->halt = team->link->halt;
    return finished;
}

static void add_up(struct team *team)
{
    team->all = team->each[0];
    for (unsigned i = 1; i < team->count; i++)
        stream_merge(&team->all, &team->each[i]);
    team->all.cpu = io->cpu_time() - team->cpu_at_start;
}

static int64_t attend_to_link(void *context, int64_t now)
{
    struct member *first = context;
    struct team *team = first->team;
    int64_t start = first->stream.start;
    tracer_send(team->tracer, start + now);
    link_poll(team->link);
    look_at_others(team);
    if (now >= team->next_report) {
        team->next_report = (now / SECOND + 1) * SECOND;
        copy_figures(first, &team->each[0]);
        add_up(team);
        report_stream_progress(team);
    }
    return min_i64(now + STREAM_POLL_EVERY, team->tracer->next - start);
}

enum link_status team_run(struct team *team, struct tracer *tracer, int64_t start)
{
    struct member *first = &team->members[0];
    team->tracer = tracer;
    team->halt = LINK_OK;
    team->next_report = SECOND;
    tracer_start(tracer, start);
    team->cpu_at_start = io->cpu_time();
    first->cpu_at_start = io->thread_time();
    int64_t start_utc = start + io->utc_offset();
    for (unsigned i = 0; i < team->count; i++) {
        struct member *member = &team->members[i];
        member->stream.attend = i ? attend_to_team : attend_to_link;
        stream_set_start(&member->stream, start, start_utc);
        if (i)
            thread_start(&member->thread, THREAD_WORKER, follow, member);
    }
    first->stream.next_poll = min_i64(first->stream.next_poll, tracer->next - start);

    stream_await_start(&first->stream);
    report_stream_edge("started", team->link);
    stream_send(&first->stream);
    while (!look_at_others(team)) {
        io->sleep_until(io->now() + RECHECK_EVERY);
        attend_to_link(first, io->now() - start);
    }
    copy_figures(first, &team->each[0]);
    add_up(team);
    report_stream_edge("sent", team->link);
    for (unsigned i = 1; i < team->count; i++)
        thread_join(&team->members[i].thread);
    return team->link->halt;
}
