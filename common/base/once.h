/* Does each piece of work once, however many threads ask for it. */
#ifndef CULPRIT_BASE_ONCE_H
#define CULPRIT_BASE_ONCE_H

#include <pthread.h>

#include "common/base/map.h"

struct once {
    pthread_mutex_t lock;
    pthread_cond_t finished;
    struct arena arena;
    struct map entries;
};

void once_start(struct once *once);
void once_free(struct once *once);

/* Returns the value for the key, waiting if another thread is making it. If it returns NULL, the
 * caller is to make the value and pass it to once_finish(). */
const void *once_claim(struct once *once, const char *key);

/* Whether once_claim() would wait just now. */
bool once_is_under_way(struct once *once, const char *key);

/* `keep` copies the value into an arena that lasts until once_free(). Returns that copy. */
const void *once_finish(struct once *once, const char *key, const void *value,
                        const void *(*keep)(struct arena *arena, const void *value));

#endif
