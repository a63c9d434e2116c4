/* Numeric addresses as text. No name is ever looked up. */
#ifndef UDPMON_ADDRESS_H
#define UDPMON_ADDRESS_H

#include "core/datagram.h"

#define ADDRESS_TEXT 64

/* Returns whether the text is an address. */
bool address_parse(union net_address *address, const char *text, unsigned port);
void address_format(char text[ADDRESS_TEXT], const union net_address *address);

static inline socklen_t address_length(const union net_address *address)
{
    return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

static inline unsigned address_port(const union net_address *address)
{
    return ntohs(address->v4.sin_port); /* It is at the same place in both families. */
}

#endif
