#include "common/base/once.h"

/* Its address marks a value that is being made. */
static char in_progress;

void once_start(struct once *once)
{
    *once = (struct once){.lock = PTHREAD_MUTEX_INITIALIZER, .finished = PTHREAD_COND_INITIALIZER};
}

void once_free(struct once *once)
{
    arena_free(&once->arena);
}

const void *once_claim(struct once *once, const char *key)
{
    const void *value;

    pthread_mutex_lock(&once->lock);
    while ((value = map_get(&once->entries, key)) == &in_progress)
        pthread_cond_wait(&once->finished, &once->lock);
    if (!value)
        map_put(&once->arena, &once->entries, key, &in_progress);
    pthread_mutex_unlock(&once->lock);
    return value;
}

bool once_is_under_way(struct once *once, const char *key)
{
    pthread_mutex_lock(&once->lock);
    bool under_way = map_get(&once->entries, key) == &in_progress;
    pthread_mutex_unlock(&once->lock);
    return under_way;
}

const void *once_finish(struct once *once, const char *key, const void *value,
                        const void *(*keep)(struct arena *arena, const void *value))
{
    pthread_mutex_lock(&once->lock);
    value = keep(&once->arena, value);
    map_put(&once->arena, &once->entries, key, (void *)value);
    pthread_cond_broadcast(&once->finished);
    pthread_mutex_unlock(&once->lock);
    return value;
}
