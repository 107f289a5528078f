#include "agent/try/modules.h"

#include <ctype.h>
#include <string.h>

#include "agent/diagnose/repertoire.h"
#include "common/base/map.h"
#include "common/base/text.h"

struct unit {
    const struct file *file;
    struct strlist uses;
    bool visited;
};

struct ordering {
    struct arena *arena;
    struct map definers; /* a module's name to its unit */
    LIST(struct file) ordered;
};

static void read_statements(struct ordering *ordering, struct unit *unit)
{
    struct arena *arena = ordering->arena;
    char *text = arena_strdup(arena, unit->file->data);

    for (char *c = text; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct strlist lines = strlist_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct strlist words = strlist_split(arena, lines.items[i], " \t,:;()!&");

        if (words.count < 2 || lines.items[i][strspn(lines.items[i], " \t")] == '!')
            continue;
        if (text_equal(words.items[0], "module"))
            map_put(arena, &ordering->definers, words.items[1], unit);
        if (text_equal(words.items[0], "use") || text_equal(words.items[0], "submodule"))
            strlist_add(
                arena, &unit->uses,
                words.items[1 + (words.count > 2 && text_equal(words.items[1], "non_intrinsic"))]);
    }
}

static void place(struct ordering *ordering, struct unit *unit)
{
    if (!unit || unit->visited)
        return;
    unit->visited = true;
    for (size_t i = 0; i < unit->uses.count; i++)
        place(ordering, map_get(&ordering->definers, unit->uses.items[i]));
    *LIST_PUSH(ordering->arena, &ordering->ordered) = *unit->file;
}

struct file_set modules_first(struct arena *arena, struct file_set files)
{
    struct unit *units = ARENA_ARRAY(arena, struct unit, files.count);
    struct ordering ordering = {arena};

    for (size_t i = 0; i < files.count; i++) {
        units[i].file = &files.items[i];
        if (repertoire_side(language_of_file(files.items[i].path)))
            read_statements(&ordering, &units[i]);
    }
    for (size_t i = 0; i < files.count; i++)
        place(&ordering, &units[i]);
    return (struct file_set){ordering.ordered.items, ordering.ordered.count};
}
