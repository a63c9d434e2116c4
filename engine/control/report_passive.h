/* The events of the role that receives other equipment's streams. */
#ifndef UDPMON_REPORT_PASSIVE_H
#define UDPMON_REPORT_PASSIVE_H

#include "io/io.h"
#include "rx/passive_intake.h"

/* The port as a whole, at one moment. */
struct passive_sample {
    int64_t now;
    int64_t elapsed;
    int64_t cpu;
    uint64_t drops;
};

void report_passive_found(const struct passive_stream *stream);
void report_passive_interval(const struct passive_stream *stream);
/* All the figures of a stream that is over. */
void report_passive_stream(const struct passive_stream *stream);
/* The threads and counts of a stream that goes on. */
void report_passive_shape(const struct passive_stream *stream);
/* Both give the strays, and the counts of the open streams. */
void report_passive_progress(const struct passive_intake *intake,
                             const struct passive_sample *sample);
void report_passive_step(const struct passive_intake *intake, const struct passive_sample *sample);
void report_passive_end(const struct port *port);

#endif
