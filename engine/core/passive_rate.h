/* Works out a station's frame rate, which no header states.
 *
 * The highest frame number gives it, unless the last frames of every second were lost or invalid.
 * Such frames leave a hole at the turn of each second, in the VTP numbers or in the arrival times.
 * Where the evidence fits more than one rate, the lowest is used and is marked as open. */
#ifndef UDPMON_PASSIVE_RATE_H
#define UDPMON_PASSIVE_RATE_H

#include "core/passive_stream.h"

/* Sets the thread's `frames_per_second` and `rate_open`, from the stream's backlog. */
void passive_learn_rate(const struct passive_stream *stream, struct passive_thread *thread);

#endif
