/* A map that threads share as a cache. It starts anew once it holds more than its limit. */
#ifndef CULPRIT_BASE_BOUNDED_MAP_H
#define CULPRIT_BASE_BOUNDED_MAP_H

#include <pthread.h>

#include "common/base/map.h"

struct bounded_map {
    pthread_mutex_t lock;
    struct arena arena; /* for the values */
    struct map entries;
    size_t bytes, bytes_max;
};

struct bounded_map *bounded_map_new(size_t bytes_max);
void bounded_map_free(struct bounded_map *map);

/* A value lasts only while the lock is held. */
void bounded_map_lock(struct bounded_map *map);
void bounded_map_unlock(struct bounded_map *map);

/* `bytes` is about how much of the map's arena the value takes. */
void bounded_map_put(struct bounded_map *map, const char *key, void *value, size_t bytes);

#endif
