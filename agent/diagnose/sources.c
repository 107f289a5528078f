#include "agent/diagnose/sources.h"

#include <ctype.h>
#include <string.h>

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

bool sources_mention(const struct variant *variant, struct strlist words)
{
    for (size_t i = 0; i < variant->sources.count; i++)
        for (size_t w = 0; w < words.count; w++) {
            const char *text = variant->sources.items[i].data, *word = words.items[w];

            for (const char *at = text; (at = strcasestr(at, word)); at++)
                if ((at == text || !is_word_character(at[-1])) &&
                    !is_word_character(at[strlen(word)]))
                    return true;
        }
    return false;
}

bool uses_floating_point(const struct variant *variant)
{
    return sources_mention(variant, STRLIST("float", "double", "real", "complex", "_Complex"));
}
