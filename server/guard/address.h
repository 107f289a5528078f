/* Clients' addresses. IPv4 is held as IPv4-mapped IPv6. */
#ifndef CULPRIT_GUARD_ADDRESS_H
#define CULPRIT_GUARD_ADDRESS_H

#include <netinet/in.h>

#include "common/base/strlist.h"

struct network {
    struct in6_addr address;
    int prefix_bits;
};

struct networks {
    struct network *items;
    size_t count, capacity;
};

struct in6_addr address_of_socket(const struct sockaddr *socket_address);
char *address_text(struct arena *arena, struct in6_addr address);

/* "192.0.2.7", "192.0.2.0/24" or "2001:db8::/32". */
bool network_parse(struct arena *arena, const char *text, struct network *network);

/* Who a request counts against. Each proxy appends to X-Forwarded-For whoever spoke to it, so that
 * is read from its end, and only for as long as it is a proxy that speaks. An IPv6 client is its
 * /64, since it can have any address in that. `forwarded_for` may be NULL. */
struct in6_addr address_of_client(struct arena *arena, struct networks proxies,
                                  struct in6_addr peer, const char *forwarded_for);

#endif
