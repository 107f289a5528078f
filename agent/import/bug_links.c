#include "agent/import/bug_links.h"

#include <ctype.h>
#include <string.h>

#include "agent/import/drivers.h"
#include "common/base/file.h"
#include "common/base/text.h"

/* A shorter number is doubtful where it could be part of a variable's name, or one of the C++
 * committee's issues, after which libstdc++ names tests too. */
enum { BUGS_MAX = 4, DIGITS_MIN = 3, DOUBTFUL_DIGITS_MIN = 5, DIGITS_MAX = 6 };

static void add_number(struct arena *arena, struct strlist *bugs, const char *text, size_t least)
{
    size_t digits = strspn(text, "0123456789");

    if (digits >= least && digits <= DIGITS_MAX && *text != '0' && bugs->count < BUGS_MAX)
        strlist_add_unique(arena, bugs, arena_copy(arena, text, digits));
}

/* Reads `PR12345`, `PR 12345` and `PR tree-optimization/12345`, where the mark is "PR". */
static void add_after(struct arena *arena, struct strlist *bugs, const char *text, const char *mark,
                      size_t least)
{
    for (const char *c = text; (c = strstr(c, mark)); c++) {
        const char *rest = c + strlen(mark) + strspn(c + strlen(mark), " #");
        size_t component = strspn(rest, "abcdefghijklmnopqrstuvwxyz+-_");

        if (c == text || !isalnum((unsigned char)c[-1]))
            add_number(arena, bugs, rest[component] == '/' ? rest + component + 1 : rest, least);
    }
}

/* A report that says why the test is left out on some system is about something else. */
static const char *without_exceptions(struct arena *arena, const char *text)
{
    struct strlist lines = strlist_split(arena, text, "\n"), kept = {0};

    for (size_t i = 0; i < lines.count; i++)
        if (!text_mentions(lines.items[i], STRLIST("dg-skip-if", "dg-xfail-")))
            strlist_add(arena, &kept, lines.items[i]);
    return strlist_join(arena, kept, "\n");
}

struct strlist bugs_cited(struct arena *arena, const char *path, const char *text)
{
    text = without_exceptions(arena, text);
    const char *name = path_name(path), *lower = text_lower_case(arena, text, strlen(text));
    struct strlist bugs = {0};

    add_after(arena, &bugs, text_lower_case(arena, name, strlen(name)), "pr", DIGITS_MIN);
    if (text_starts(path, LIBSTDCXX_TESTS))
        add_number(arena, &bugs, name, DOUBTFUL_DIGITS_MIN);
    add_after(arena, &bugs, text, "PR", DIGITS_MIN);
    add_after(arena, &bugs, lower, "pr", DOUBTFUL_DIGITS_MIN);
    add_after(arena, &bugs, lower, "libstdc++/", DIGITS_MIN);
    add_after(arena, &bugs, lower, "gcc.gnu.org/bugzilla/show_bug.cgi?id=", DIGITS_MIN);
    return bugs;
}
