/* Turns the words of the command line into the settings of core/. */
#ifndef UDPMON_SETTINGS_H
#define UDPMON_SETTINGS_H

#include "control/args.h"
#include "core/passive_stream.h"
#include "core/payload.h"
#include "io/io.h"

void settings_payload(struct payload_format *format, const struct args *args);
enum launch settings_launch(const struct args *args);
/* Both also send the intervals and outages that will be counted to the parent. */
void settings_flows(struct flow_options *options, const struct args *args);
void settings_passive(struct passive_store *store, const struct args *args);

#endif
