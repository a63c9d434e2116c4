/* Counts a stream's packets, once it has learnt enough to number and time them. */
#ifndef UDPMON_PASSIVE_COUNT_H
#define UDPMON_PASSIVE_COUNT_H

#include "core/passive_stream.h"

/* Fixes the first numbers and the frame rates. */
void passive_settle(struct passive_stream *stream);
/* Gives a thread of a settled stream its flow. */
void passive_settle_thread(struct passive_stream *stream, struct passive_thread *thread,
                           int64_t first_place);
void passive_count(struct passive_stream *stream, const struct passive_packet *packet);
void passive_count_backlog(struct passive_stream *stream, size_t most);

/* Hands on the intervals and outages so far. Call it about once a second. */
void passive_checkpoint(struct passive_stream *stream);
void passive_finish(struct passive_stream *stream);

#endif
