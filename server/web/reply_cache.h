/* Replies that are ready to send again. Safe from any thread. */
#ifndef CULPRIT_WEB_REPLY_CACHE_H
#define CULPRIT_WEB_REPLY_CACHE_H

#include "common/base/bounded_map.h"
#include "server/web/request.h"

enum { REPLY_CACHE_BYTES = 16 * 1024 * 1024 };

/* Gives a copy, whose headers are in the arena. */
bool reply_cache_find(struct bounded_map *cache, const char *key, struct arena *arena,
                      struct reply *reply);
/* Copies the reply, which must not be a stream. */
void reply_cache_keep(struct bounded_map *cache, const char *key, const struct reply *reply);

#endif
