/* The events that a watch has besides those of any passive receiver. */
#ifndef UDPMON_REPORT_WATCH_H
#define UDPMON_REPORT_WATCH_H

#include "control/report_passive.h"

/* Reports an "error" event in libpcap's own words, and exits. */
_Noreturn void report_watch_refusal(const char *what, const char *why);
void report_watch_began(int64_t now);
/* Keeps the stream's interval for the next pulse. */
void report_watch_beat(const struct passive_stream *stream);
/* The beats since the previous one, the streams that are not yet counted, and the drops. */
void report_watch_pulse(const struct passive_intake *intake, struct port *port, int64_t now);
void report_watch_end(const struct port *port);

#endif
