#include "agent/runner/check_lines.h"

#include <string.h>
#include <strings.h>

#include "common/base/text.h"

#define SKIP_PREFIX "culprit-skip "

static void take_value(struct strlist words, struct result *result)
{
    uint64_t bits;

    if (words.count != 4 || !text_equal(words.items[0], "culprit-check"))
        return;
    for (size_t i = 0; i < result->checks.count; i++) {
        struct check_value *value = &result->checks.items[i];

        if (strcasecmp(words.items[1], value->name) == 0 &&
            text_equal(words.items[2], value_type_names[value->type]) &&
            bits_parse(value->type, words.items[3], &bits) &&
            (!value->reported || value->got == value->want)) {
            value->reported = true;
            value->got = bits;
        }
    }
}

const char *check_lines_parse(struct arena *arena, const char *text, const struct variant *variant,
                              struct result *result)
{
    struct strlist lines = strlist_split(arena, text, "\n");

    for (size_t i = 0; i < variant->checks.count; i++) {
        const struct check *check = &variant->checks.items[i];

        *LIST_PUSH(arena, &result->checks) =
            (struct check_value){.name = check->name, .type = check->type, .want = check->want};
    }
    for (size_t i = 0; i < lines.count; i++) {
        if (text_starts(lines.items[i], SKIP_PREFIX))
            return lines.items[i] + strlen(SKIP_PREFIX);
        take_value(strlist_words(arena, lines.items[i]), result);
    }
    return NULL;
}
