/* The engine as a process: how it begins, how it ends, and what the kernel says of it. */
#ifndef UDPMON_PROCESS_H
#define UDPMON_PROCESS_H

#include "core/base.h"

/* Starts the control thread, and makes the process die with its parent. After lifetime_s it stops
 * working whatever else happens, hands over the reports that it has made, and dies. */
void process_init(unsigned lifetime_s);

/* The peak of its resident memory in bytes, or 0 if that is not known. */
uint64_t process_peak_memory(void);
/* How far the kernel thinks that its wall clock may be out, or -1 if it is not synchronized. */
int64_t process_clock_error(void);

#endif
