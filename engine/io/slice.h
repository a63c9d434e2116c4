/* How the process shares its CPU. */
#ifndef UDPMON_SLICE_H
#define UDPMON_SLICE_H

/* Asks for short time slices. From Linux 6.12 a task that has them runs as soon as it wakes, for no
 * larger share of the CPU. It needs no privilege, and older kernels ignore it. */
void slice_shorten(void);

#endif
