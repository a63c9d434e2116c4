/* System calls about the process: its lifetime, clocks, memory and stdin. Sockets are in net.h. */
#ifndef UDPMON_SYS_H
#define UDPMON_SYS_H

#include "control/args.h"

/* Makes the process die with its parent, and after lifetime_s whatever else happens. */
void sys_init(unsigned lifetime_s);

int64_t sys_now(void); /* monotonic */
int64_t sys_cpu_time(void);
/* UTC less the monotonic clock. It changes only when the wall clock is stepped. */
int64_t sys_utc_offset(void);
void sys_sleep_until(int64_t when);
/* Returns the first reading of the clock that is not before `when`. */
int64_t sys_spin_until(int64_t when);

/* Zeroed and already resident, so that a stream meets no page fault. Failure is fatal. */
void *sys_alloc(size_t bytes);

/* Takes the next line of stdin if a whole one is there; its words last until the next call.
 * The end of stdin reads as the verb "quit". */
bool sys_order(struct args *order);
/* Waits for a line on stdin, for a socket (unless fd is -1) or for the time to pass. */
void sys_wait(int fd, int64_t timeout);

/* Adds the peak memory and, if asked, the kernel's view of its wall clock to an open event. */
void sys_emit_state(bool with_clock);

#endif
