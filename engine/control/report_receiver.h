/* The events of the role that receives our own streams. */
#ifndef UDPMON_REPORT_RECEIVER_H
#define UDPMON_REPORT_RECEIVER_H

#include "io/io.h"
#include "rx/station.h"

void report_peer(const struct station *station, int interface);
/* "alive" or "bye". */
void report_presence(const char *event, const struct station *station);
/* An "alive" event that the next one supersedes. */
void report_still_alive(const struct station *station);
void report_station_started(const struct station *station);
void report_station_progress(const struct station *station, const struct host_sample *host);
void report_station_step(const struct station *station, const struct host_sample *host);
void report_station_route(const struct station *station, enum wire_trace which);
void report_receiver_end(const struct port *port, uint64_t foreign, bool with_clock);

#endif
