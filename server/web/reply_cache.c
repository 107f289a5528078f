#include "server/web/reply_cache.h"

/* HEADER_BYTES is an upper bound on what a reply needs besides its body. */
enum { REPLY_BYTES_MAX = REPLY_CACHE_BYTES / 8, HEADER_BYTES = 2048 };

static struct reply without_body(struct arena *arena, const struct reply *reply)
{
    struct reply copy = {reply->status, arena_strdup(arena, reply->type)};

    for (size_t i = 0; i < reply->header_count; i++)
        reply_header(&copy, reply->headers[i].name, arena_strdup(arena, reply->headers[i].value));
    return copy;
}

bool reply_cache_find(struct bounded_map *cache, const char *key, struct arena *arena,
                      struct reply *reply)
{
    bounded_map_lock(cache);
    const struct reply *kept = map_get(&cache->entries, key);
    if (kept) {
        *reply = without_body(arena, kept);
        buffer_add(&reply->body, kept->body.data, kept->body.size);
    }
    bounded_map_unlock(cache);
    return kept != NULL;
}

void reply_cache_keep(struct bounded_map *cache, const char *key, const struct reply *reply)
{
    if (reply->body.size > REPLY_BYTES_MAX)
        return;
    bounded_map_lock(cache);
    struct reply *kept = ARENA_NEW(&cache->arena, struct reply);

    *kept = without_body(&cache->arena, reply);
    kept->body = (struct buffer){arena_copy(&cache->arena, reply->body.data, reply->body.size),
                                 reply->body.size};
    bounded_map_put(cache, key, kept, HEADER_BYTES + reply->body.size);
    bounded_map_unlock(cache);
}
