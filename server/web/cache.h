/* Replies that are ready to send again. Safe from any thread.
 *
 * A reply is kept under the store's generation from before it was made, and is given out only while
 * that is still the current one, so it is never staler than a new one would be. */
#ifndef CULPRIT_WEB_CACHE_H
#define CULPRIT_WEB_CACHE_H

#include "server/web/request.h"

enum { CACHE_BYTES_MAX = 16 * 1024 * 1024 };

struct cache *cache_new(void);
void cache_free(struct cache *cache);

/* Gives a copy, whose headers are in the arena. */
bool cache_find(struct cache *cache, uint64_t generation, const char *key, struct arena *arena,
                struct reply *reply);
/* Copies the reply, which must not be a stream. A full cache starts anew. */
void cache_keep(struct cache *cache, uint64_t generation, const char *key,
                const struct reply *reply);

#endif
