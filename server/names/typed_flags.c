#include "server/names/typed_flags.h"

#include <string.h>

#include "common/base/text.h"
#include "common/flags/flags.h"
#include "common/protocol/enums.h"

#define NO_BREAK_SPACE "\xc2\xa0"
#define LONG_DASHES "\xe2\x80\x90* \xe2\x80\x91* \xe2\x80\x93* \xe2\x80\x94* \xe2\x88\x92*"

/* The value in `export CFLAGS="-O2"`, `CFLAGS += -O2` or `CMAKE_C_FLAGS:STRING=-O2`. */
static const char *without_assignment(struct arena *arena, const char *text)
{
    size_t name = strcspn(text, "=-");

    if (text[name] == '=' && (memmem(text, name, "FLAGS", 5) || memmem(text, name, "OPT", 3)))
        text = text_trim(arena, text + name + 1);
    size_t length = strlen(text);
    if (length > 1 && strchr("\"'", *text) && text[length - 1] == *text)
        return arena_copy(arena, text + 1, length - 2);
    return text;
}

/* CMake puts semicolons between flags, and prose commas. */
static struct strlist split_line(struct arena *arena, const char *text)
{
    char *line = arena_strdup(arena, text);
    bool in_comment = false;

    for (char *at = line; *at; at++) {
        if (text_starts(at, NO_BREAK_SPACE))
            at[0] = at[1] = ' ';
        in_comment =
            in_comment ? *at != '\n' : *at == '#' && (at == line || strchr(" \t\n", at[-1]));
        if (in_comment || text_starts(at, ";-") || text_starts(at, ", -"))
            *at = ' ';
    }
    return strlist_without(arena, strlist_words(arena, line), STRLIST("\\"));
}

static const char *objection_to(const struct flag *flag)
{
    const char *word = flag->words.items[0];

    if (text_matches(word, LONG_DASHES))
        return "starts with a dash that is not a minus";
    if (text_matches(word, "$[({A-Za-z]* `* @*"))
        return "stands for other flags: give those in its place";
    /* Cray Fortran takes -O2,fp3, so the agent lets that through. Here it would count as no level.
     */
    if (text_matches(word, "-O[0-3s][,;.]*"))
        return "is no optimization level: write it as in -O2, -Os or -Ofast";
    return flag_typo(flag);
}

static bool is_input_file(const char *word)
{
    return *word != '-' &&
           text_matches(word, "*.[cCfFo] *.cc *.cpp *.cxx *.cu *.cuf *.[fF][09][0358] $[<^]");
}

bool typed_flags_read(struct arena *arena, const char *text, struct strlist *words,
                      struct error *error)
{
    struct strlist typed = split_line(arena, without_assignment(arena, text));

    if (typed.count > FLAGS_MAX)
        return error_set_field(error, "flags", "has more than %d words", FLAGS_MAX);
    struct flag_list flags = flags_parse(arena, typed);
    *words = (struct strlist){0};
    FOR_EACH (flag, flags) {
        const char *word = flag->words.items[0], *objection = objection_to(flag);

        if (objection)
            return error_set_field(error, "flags", "\"%s\" %s", word, objection);
        /* What comes before the first flag is the command. */
        if (*word == '-' || (words->count && !is_input_file(word)))
            strlist_extend(arena, words, flag->words);
    }
    return words->count || !typed.count ||
           error_set_field(error, "flags", "has no word that starts with a minus, as in -O2 -g");
}
