/* Reads the head of each packet in datagrams that GRO has merged, and leaves the rest uncopied.
 * The copy would be most of a fast receiver's work. */
#ifndef UDPMON_SKIM_H
#define UDPMON_SKIM_H

#include "io/io.h"

#define SKIM_BATCH 16

/* Makes the next MSG_PEEK start at the first queued datagram. Returns whether the kernel can. */
bool skim_begin(int fd);
/* Takes the datagrams that were just peeked at with MSG_TRUNC, each with room for its whole length.
 * Puts the head of every packet in its place, and removes the datagrams from the socket.
 * Returns false, and leaves them queued, if the kernel does not peek as expected. */
bool skim_finish(int fd, struct net_datagram *datagrams, unsigned count);

#endif
