/* What the server reads of a request before it trusts it: X-Forwarded-For, Accept-Encoding, and the
 * shape of a body. Each reader gets the same text.
 *
 * A client cannot choose the address that limits count, and the nesting that is found before
 * parsing is the real one. */
#include <string.h>

#include "server/guard/address.h"
#include "server/guard/json_cost.h"
#include "server/web/gzip.h"
#include "tests/fuzz/support/fuzz.h"

static struct network network_of(struct arena *arena, const char *text)
{
    struct network network;

    REQUIRE(network_parse(arena, text, &network));
    return network;
}

static void require_client(struct arena *arena, const char *peer, const char *forwarded_for,
                           const char *expected)
{
    struct network proxy = network_of(arena, "192.0.2.0/24");
    struct in6_addr client = address_of_client(arena, (struct networks){&proxy, 1},
                                               network_of(arena, peer).address, forwarded_for);

    REQUIRE(!expected || strcmp(address_text(arena, client), expected) == 0);
}

/* Nothing that a client writes changes whom its request counts against. */
static void try_addresses(struct arena *arena, const char *text)
{
    struct network network;

    require_client(arena, "198.51.100.7", text, "198.51.100.7");
    require_client(arena, "192.0.2.1", arena_printf(arena, "%s, 198.51.100.7", text),
                   "198.51.100.7");
    require_client(arena, "192.0.2.1", text, NULL);
    if (!network_parse(arena, text, &network))
        return;
    struct network again = network_of(arena, address_text(arena, network.address));
    REQUIRE(network.prefix_bits >= 0 && network.prefix_bits <= 128);
    REQUIRE(IN6_ARE_ADDR_EQUAL(&network.address, &again.address));
}

static size_t depth_of(json_t *json)
{
    size_t deepest = 0, index;
    const char *key;
    json_t *value;

    json_object_foreach (json, key, value) {
        size_t depth = depth_of(value);
        deepest = depth > deepest ? depth : deepest;
    }
    json_array_foreach (json, index, value) {
        size_t depth = depth_of(value);
        deepest = depth > deepest ? depth : deepest;
    }
    return deepest + (json_is_object(json) || json_is_array(json));
}

/* No string can hide nesting from the limit, or add to it. */
static void try_body(struct file input)
{
    struct json_cost cost = json_cost(input.data, input.size);
    json_t *json = json_loadb(input.data, input.size, JSON_REJECT_DUPLICATES, NULL);

    REQUIRE(cost.memory_bytes >= input.size);
    REQUIRE(!json || cost.depth == depth_of(json));
    json_decref(json);
}

void fuzz_one(struct arena *arena, struct file input)
{
    try_addresses(arena, input.data);
    try_body(input);
    REQUIRE(!gzip_accepted(arena, input.data) || strcasestr(input.data, "gzip"));
}
