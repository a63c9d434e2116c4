/* Carries lines to stdout. Once the control thread runs, workers only add them to a queue that
 * has no lock, so a parent that does not read cannot hold a packet up. */
#ifndef UDPMON_OUTPUT_H
#define UDPMON_OUTPUT_H

#include "core/base.h"

/* The most that the queue holds. Beyond it a worker waits, because no count may be lost. */
#define OUTPUT_LIMIT (64 << 20)

/* Starts the control thread. Without it, as in test drivers, each line is written at once. */
void output_start(void);
/* Lets a test driver play the parent: lines go to `take` and not to stdout. */
void output_divert(void (*take)(const char *line, size_t length));

/* Lines leave in the order in which they were added, by whichever thread. */
void output_line(const char *line, size_t length);
/* Whether a line has been waiting for over a second. */
bool output_is_behind(void);

/* Waits until every line has been written. A signal handler may call it. */
void output_drain(void);

#endif
