/* The engine's one way to fail. */
#ifndef UDPMON_FATAL_H
#define UDPMON_FATAL_H

/* Reports an "error" event, with errno_value's text unless it is 0, and exits with status 1. */
_Noreturn void fatal(const char *what, int errno_value);

#endif
