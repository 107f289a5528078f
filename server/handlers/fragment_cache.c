#include "server/handlers/fragment_cache.h"

#include "server/store/sql.h"
#include "server/web/request.h"

/* Adds the number in bytes that are never NUL: seven bits in each, with the eighth set. */
static char *add_to_key(char *key, uint64_t number)
{
    for (; number; number >>= 7)
        *key++ = (char)(0x80 | number);
    *key++ = ';';
    return key;
}

/* Gives the part of the record that the fragment uses, and a key that stands for it. Members go by
 * address, which unlike the id is new when a revision is read again after the catalogue changes. */
static struct result_record used_part(const struct fragment *fragment,
                                      const struct result_record *record, char *key)
{
    struct result_record part = {0};

    key = add_to_key(key, (uintptr_t)fragment);
    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        if (fragment->uses & DIMENSION_BIT(dimension))
            key =
                add_to_key(key, (uintptr_t)(part.members[dimension] = record->members[dimension]));
    if (fragment->uses & USES_READING)
        key = add_to_key(key, (uint64_t)(part.reading = record->reading));
    if (fragment->uses & USES_PERMITS)
        key = add_to_key(key, part.permits = record->permits);
    if (fragment->uses & USES_TIME)
        key = add_to_key(key, (uint64_t)(part.received = record->received));
    *key = '\0';
    return part;
}

void fragment_print(const struct fragment *fragment, struct bounded_map *cache,
                    const struct view *view, const struct result_record *record, struct buffer *out)
{
    char key[128];
    struct result_record part = used_part(fragment, record, key);
    const char *text = map_get(&cache->entries, key);
    size_t start = out->size;

    if (text) {
        buffer_add_text(out, text);
        return;
    }
    if (fragment->encode)
        buffer_add_members(out, fragment->encode(view, &part));
    else
        fragment->print(view, &part, out);
    /* If the database failed, this export will break off, and the next must not inherit the gap. */
    if (database_failed(view->db))
        return;
    size_t size = out->size - start;
    bounded_map_put(cache, key, arena_copy(&cache->arena, out->data + start, size), size);
}
