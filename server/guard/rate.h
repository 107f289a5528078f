/* Allows each key so many events a period, which may all come at once. Safe from any thread.
 *
 * Keys are not kept: a secret hash picks one of a fixed number of slots. So memory is bounded, and
 * the rare keys that meet in a slot share an allowance. */
#ifndef CULPRIT_GUARD_RATE_H
#define CULPRIT_GUARD_RATE_H

#include <sodium.h>
#include <stdatomic.h>

#include "common/base/arena.h"

struct rate {
    int64_t period_us, step_us;
    _Atomic int64_t *paid_until_us;
    unsigned char secret[crypto_shorthash_KEYBYTES];
};

/* A count of 0 allows any number. */
struct rate rate_make(struct arena *arena, int64_t count, int64_t period_s);

/* Counts an event and returns 0, or returns in how many seconds it would be allowed. */
int64_t rate_take(const struct rate *rate, const void *key, size_t key_size, int64_t now_ms);

/* A number that stands for the key, and that no client can foresee. */
uint64_t rate_hash(const struct rate *rate, const void *key, size_t key_size);

#endif
