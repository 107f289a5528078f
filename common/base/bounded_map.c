#include "common/base/bounded_map.h"

#include <stdlib.h>
#include <string.h>

enum { BYTES_PER_ENTRY = 96 };

struct bounded_map *bounded_map_new(size_t bytes_max)
{
    struct bounded_map *map = must_realloc(NULL, sizeof *map);

    *map = (struct bounded_map){PTHREAD_MUTEX_INITIALIZER, .bytes_max = bytes_max};
    return map;
}

void bounded_map_free(struct bounded_map *map)
{
    pthread_mutex_destroy(&map->lock);
    arena_free(&map->arena);
    free(map);
}

void bounded_map_lock(struct bounded_map *map)
{
    pthread_mutex_lock(&map->lock);
    if (map->bytes <= map->bytes_max)
        return;
    arena_free(&map->arena);
    map->entries = (struct map){0};
    map->bytes = 0;
}

void bounded_map_unlock(struct bounded_map *map)
{
    pthread_mutex_unlock(&map->lock);
}

void bounded_map_put(struct bounded_map *map, const char *key, void *value, size_t bytes)
{
    map_put(&map->arena, &map->entries, key, value);
    map->bytes += BYTES_PER_ENTRY + strlen(key) + bytes;
}
