#include "io/address.h"

#include <netdb.h>

bool address_parse(union net_address *address, const char *text, unsigned port)
{
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_DGRAM};
    struct addrinfo *found;
    if (getaddrinfo(text, NULL, &hints, &found) != 0)
        return false;
    memset(address, 0, sizeof *address);
    memcpy(address, found->ai_addr, min_u64(found->ai_addrlen, sizeof *address));
    freeaddrinfo(found);
    address->v4.sin_port = htons((uint16_t)port);
    return true;
}

void address_format(char text[ADDRESS_TEXT], const union net_address *address)
{
    if (getnameinfo(&address->any, address_length(address), text, ADDRESS_TEXT, NULL, 0,
                    NI_NUMERICHOST) != 0)
        text[0] = '\0';
}
