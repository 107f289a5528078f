#include "server/affected/line_cache.h"

#include <string.h>

/* A line's text is kept about three times: as words, joined, and as switches. */
enum { BYTES_PER_WORD = 160, BYTES_PER_LINE = 160, COPIES = 3 };

static struct flag_line line_clone(struct arena *arena, const struct flag_line *line)
{
    struct flag_line copy = *line;

    copy.words = strlist_clone(arena, line->words);
    copy.text = arena_strdup(arena, line->text);
    copy.target.name = arena_strdup(arena, line->target.name);
    copy.switches.items = ARENA_ARRAY(arena, struct line_switch, line->switches.count);
    copy.switches.capacity = line->switches.count;
    for (size_t i = 0; i < line->switches.count; i++) {
        struct line_switch own = line->switches.items[i];

        copy.switches.items[i] = (struct line_switch){
            arena_strdup(arena, own.text), arena_strdup(arena, own.setting), own.counted};
    }
    return copy;
}

static void keep(struct bounded_map *cache, const char *key, size_t words,
                 const struct flag_line *line)
{
    bounded_map_lock(cache);
    struct flag_line *kept = ARENA_NEW(&cache->arena, struct flag_line);

    *kept = line_clone(&cache->arena, line);
    bounded_map_put(cache, key, kept,
                    BYTES_PER_LINE + BYTES_PER_WORD * words + COPIES * strlen(key));
    bounded_map_unlock(cache);
}

struct flag_line line_cache_read(struct bounded_map *cache, struct arena *arena, const char *family,
                                 struct strlist words, struct target cpu)
{
    const char *key = arena_printf(arena, "%s\n%s\n%u %d\n%s", family, cpu.name ? cpu.name : "",
                                   cpu.features, cpu.known, strlist_join(arena, words, " "));
    struct flag_line line = {0};

    bounded_map_lock(cache);
    const struct flag_line *kept = map_get(&cache->entries, key);
    if (kept)
        line = line_clone(arena, kept);
    bounded_map_unlock(cache);
    if (kept)
        return line;
    line = flag_line_read(arena, family, words, cpu);
    keep(cache, key, words.count, &line);
    return line;
}
