#include "common/analysis/infer/experience.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* A key is kept as its hash. Were two of 64 bits ever equal, one run would be ranked amiss. */
struct experience_entry {
    unsigned char hash[crypto_shorthash_BYTES];
    struct experience experience;
};

static struct experience_entry entry_for(const char *key)
{
    static const unsigned char fixed[crypto_shorthash_KEYBYTES];
    struct experience_entry entry = {0};

    crypto_shorthash(entry.hash, (const unsigned char *)key, strlen(key), fixed);
    return entry;
}

static int compare_entries(const void *left, const void *right)
{
    const struct experience_entry *a = left, *b = right;

    return memcmp(a->hash, b->hash, sizeof a->hash);
}

struct experiences experiences_pack(struct arena *arena, const struct map *by_key)
{
    struct experiences packed = {ARENA_ARRAY(arena, struct experience_entry, by_key->count)};

    for (size_t i = 0; i < by_key->capacity; i++) {
        if (!by_key->slots[i].key)
            continue;
        struct experience_entry *entry = &packed.entries[packed.count++];
        *entry = entry_for(by_key->slots[i].key);
        entry->experience = *(const struct experience *)by_key->slots[i].value;
    }
    qsort(packed.entries, packed.count, sizeof *packed.entries, compare_entries);
    return packed;
}

const struct experience *experience_find(struct experiences experiences, const char *key)
{
    struct experience_entry wanted = entry_for(key);
    const struct experience_entry *found =
        experiences.count ? bsearch(&wanted, experiences.entries, experiences.count, sizeof wanted,
                                    compare_entries)
                          : NULL;

    return found ? &found->experience : NULL;
}
