/* Finds the places of invalid frames, whose headers cannot be trusted, from when they arrived.
 *
 * When a thread skips some frames, the invalid frames that came since its previous one stand for
 * them, as far as they go. Each stands for one frame at most. What is still missing is lost. */
#ifndef UDPMON_PASSIVE_FILL_H
#define UDPMON_PASSIVE_FILL_H

#include "core/passive_stream.h"

void passive_fill_arrived(struct passive_stream *stream, int64_t now);
/* Call it before a valid frame is added to its thread's flow, with its number there. It adds the
 * invalid frames that stand for those skipped. */
void passive_fill_before(struct passive_stream *stream, struct passive_thread *thread,
                         uint64_t number, int64_t now);

#endif
