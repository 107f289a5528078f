/* A maintainer who reads a diff is shown every change. */
#include "server/maintain/diff.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/strlist.h"
#include "tests/unit/test.h"

enum { LINES_MAX = 30, MARK_COLUMN = 6, TEXT_COLUMN = 8 };

static struct strlist random_lines(uint64_t *seed)
{
    static const char *const words[] = {"a", "b", "c"};
    struct strlist lines = {0};

    for (uint64_t left = test_random(seed) % LINES_MAX; left > 0; left--)
        strlist_add(test_arena, &lines, words[test_random(seed) % COUNT_OF(words)]);
    return lines;
}

/* The lines that the diff does not show with this mark. */
static const char *unmarked(struct strlist lines, struct strlist shown, char mark)
{
    bool marked[LINES_MAX] = {0};
    struct strlist rest = {0};

    for (size_t i = 0; i < shown.count; i++) {
        if (strlen(shown.items[i]) <= TEXT_COLUMN || shown.items[i][MARK_COLUMN] != mark)
            continue;
        size_t at = strtoul(shown.items[i], NULL, 10) - 1;
        assert_string_equal(at < lines.count ? lines.items[at] : "", shown.items[i] + TEXT_COLUMN);
        marked[at] = true;
    }
    for (size_t i = 0; i < lines.count; i++)
        if (!marked[i])
            strlist_add(test_arena, &rest, lines.items[i]);
    return strlist_join(test_arena, rest, "\n");
}

static void what_is_not_marked_is_the_same_on_both_sides(void **state)
{
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 500; round++) {
        struct strlist before = random_lines(&seed), after = random_lines(&seed);
        struct buffer out = {0};

        diff_print(&out, strlist_join(test_arena, before, "\n"),
                   strlist_join(test_arena, after, "\n"));
        struct strlist shown = strlist_split(test_arena, buffer_finish(&out, test_arena), "\n");
        assert_string_equal(unmarked(before, shown, '-'), unmarked(after, shown, '+'));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_not_marked_is_the_same_on_both_sides)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
