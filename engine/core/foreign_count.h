/* Counts a foreign stream's packets, once it has learnt enough to number and time them. */
#ifndef UDPMON_FOREIGN_COUNT_H
#define UDPMON_FOREIGN_COUNT_H

#include "core/foreign_stream.h"

/* Fixes the first numbers and the frame rates. */
void foreign_settle(struct foreign_stream *stream);
/* Gives a thread of a settled stream its flow. */
void foreign_settle_thread(struct foreign_stream *stream, struct foreign_thread *thread,
                           int64_t first_place);
void foreign_count(struct foreign_stream *stream, const struct foreign_packet *packet);
void foreign_count_backlog(struct foreign_stream *stream, size_t most);

/* Reports the intervals and outages so far. Call it about once a second. */
void foreign_checkpoint(struct foreign_stream *stream);
void foreign_finish(struct foreign_stream *stream);

#endif
