#include "server/guard/address.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/text.h"

enum { ADDRESS_BITS = 128, IPV4_BITS = 32, IPV6_CLIENT_BITS = 64 };

static struct in6_addr mapped(struct in_addr ipv4)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};

    memcpy(&address.s6_addr[12], &ipv4, sizeof ipv4);
    return address;
}

struct in6_addr address_of_socket(const struct sockaddr *socket_address)
{
    if (socket_address->sa_family == AF_INET)
        return mapped(((const struct sockaddr_in *)socket_address)->sin_addr);
    return ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
}

char *address_text(struct arena *arena, struct in6_addr address)
{
    char *text = ARENA_ARRAY(arena, char, INET6_ADDRSTRLEN);

    if (IN6_IS_ADDR_V4MAPPED(&address))
        inet_ntop(AF_INET, &address.s6_addr[12], text, INET6_ADDRSTRLEN);
    else
        inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
    return text;
}

static bool address_parse(const char *text, struct in6_addr *address)
{
    struct in_addr ipv4;

    if (inet_pton(AF_INET, text, &ipv4) != 1)
        return inet_pton(AF_INET6, text, address) == 1;
    *address = mapped(ipv4);
    return true;
}

bool network_parse(struct arena *arena, const char *text, struct network *network)
{
    const char *slash = strchr(text, '/');
    int64_t width = strchr(text, ':') ? ADDRESS_BITS : IPV4_BITS, bits = width;

    if (slash && !text_to_number(slash + 1, 0, width, &bits))
        return false;
    network->prefix_bits = (int)(ADDRESS_BITS - width + bits);
    return address_parse(arena_copy(arena, text, strcspn(text, "/")), &network->address);
}

static struct in6_addr prefix_of(struct in6_addr address, int bits)
{
    for (size_t i = 0; i < sizeof address; i++, bits -= 8)
        if (bits < 8)
            address.s6_addr[i] &= bits > 0 ? 0xff << (8 - bits) : 0;
    return address;
}

static bool is_among(struct networks networks, struct in6_addr address)
{
    for (size_t i = 0; i < networks.count; i++) {
        struct in6_addr ours = prefix_of(networks.items[i].address, networks.items[i].prefix_bits);
        struct in6_addr theirs = prefix_of(address, networks.items[i].prefix_bits);

        if (IN6_ARE_ADDR_EQUAL(&ours, &theirs))
            return true;
    }
    return false;
}

struct in6_addr address_of_client(struct arena *arena, struct networks proxies,
                                  struct in6_addr peer, const char *forwarded_for)
{
    struct strlist hops = strlist_split(arena, forwarded_for ? forwarded_for : "", ", \t");
    struct in6_addr client = peer, earlier;

    while (hops.count && is_among(proxies, client) &&
           address_parse(hops.items[--hops.count], &earlier))
        client = earlier;
    return IN6_IS_ADDR_V4MAPPED(&client) ? client : prefix_of(client, IPV6_CLIENT_BITS);
}
