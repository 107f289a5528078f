/* Splits a flag line into flags, and describes each from the table. */
#include <ctype.h>
#include <string.h>

#include "common/base/text.h"
#include "common/flags/flags.h"
#include "common/flags/table.h"

static bool is_negated(const char *text)
{
    return text_starts(text, "-fno-") || text_starts(text, "-mno-");
}

const char *flag_opposite(struct arena *arena, const char *word)
{
    if (strlen(word) < 3)
        return word;
    if (is_negated(word))
        return arena_printf(arena, "%.2s%s", word, word + strlen("-fno-"));
    return arena_printf(arena, "%.2sno-%s", word, word + 2);
}

/* The length of the name at the start of a flag's text. */
static size_t name_length(const char *text, unsigned traits)
{
    static const char *const attached[] = {"-isystem", "-iquote", "-idirafter", "-isysroot",
                                           "-MF",      "-MT",     "-MQ",        "-Wl,",
                                           "-Wa,",     "-Wp,"};
    size_t length = strcspn(text, "=");

    if (text[0] != '-')
        return strlen(text);
    for (size_t i = 0; i < COUNT_OF(attached); i++)
        if (text_starts(text, attached[i]))
            return strlen(attached[i]);
    if ((text[1] && strchr("DUILBJF", text[1])) || (text[1] == 'l' && traits & FLAG_CUMULATIVE))
        return 2;
    return length + (text[length] == '=');
}

static const char *setting_of(struct arena *arena, const struct flag *flag, const char *positive)
{
    if (flag->traits & FLAG_MACRO && flag->value)
        return arena_printf(arena, "-D%.*s", (int)strcspn(flag->value, "=("), flag->value);
    if (text_equal(flag->name, "--param=") && flag->value)
        return arena_printf(arena, "--param=%.*s", (int)strcspn(flag->value, "="), flag->value);
    return arena_copy(arena, positive, strcspn(positive, "="));
}

/* What nvcc hands to the host compiler has no effect if none of its parts has. */
static bool forwards_no_effect(struct arena *arena, const struct flag *flag)
{
    if (!text_equal(flag->name, "-Xcompiler=") || !flag->value)
        return false;
    struct strlist parts = strlist_split(arena, flag->value, ", ");

    for (size_t i = 0; i < parts.count; i++)
        if (flag_table_find(parts.items[i], parts.items[i]).class != FLAG_NO_EFFECT)
            return false;
    return true;
}

static struct flag describe(struct arena *arena, struct strlist words, const char *text)
{
    const char *positive = is_negated(text) ? flag_opposite(arena, text) : text;
    struct flag_row row = flag_table_find(text, positive);

    /* There are thousands of plain switches, and one without a value can name nothing. */
    if ((text_starts(text, "-f") || text_starts(text, "-m")) && isalnum((unsigned char)text[2]) &&
        !strpbrk(text, "=,:/")) {
        row.class = row.class ? row.class : FLAG_CODEGEN;
        row.traits |= FLAG_ALLOWED_FORM;
        row.order |= text[1] == 'm' ? ORDER_FEATURES : 0;
    }
    if (row.traits & FLAG_FORWARDS) {
        row.traits |= FLAG_CUMULATIVE;
        row.order = ORDER_OTHER_TOOLS;
    }
    unsigned traits = row.traits & ~row.denied_traits;
    size_t length = name_length(text, traits);
    struct flag flag = {.words = words,
                        .text = text,
                        .name = arena_copy(arena, text, length),
                        .value = text[length] ? text + length : NULL,
                        .class = row.class,
                        .traits = traits,
                        .grants = row.grants,
                        .revokes = row.revokes,
                        .order = row.order};

    flag.setting = row.setting ? row.setting : setting_of(arena, &flag, positive);
    if (forwards_no_effect(arena, &flag))
        flag.class = FLAG_NO_EFFECT;
    return flag;
}

/* Reads the flag that starts with `word`. `next` is the word after it, or NULL. */
static struct flag read_flag(struct arena *arena, const char *word, const char *next)
{
    size_t length = strcspn(word, "=");
    const char *name = flag_table_synonym(arena_copy(arena, word, length));
    enum flag_arity arity = word[length] ? ARITY_SWITCH : flag_table_find(name, name).arity;
    struct strlist words = {0};

    strlist_add(arena, &words, word);
    if (!arity || !next || (arity == ARITY_OPTIONAL && (*next == '-' || strpbrk(next, "./@"))))
        return describe(arena, words, arena_printf(arena, "%s%s", name, word + length));
    strlist_add(arena, &words, next);
    return describe(arena, words,
                    arena_printf(arena, "%s%s%s", name, arity == ARITY_ATTACHED ? "" : "=", next));
}

struct flag flag_parse(struct arena *arena, const char *word)
{
    return read_flag(arena, word, NULL);
}

struct flag_list flags_parse(struct arena *arena, struct strlist words)
{
    struct flag_list flags = {0};

    for (size_t i = 0; i < words.count; i += flags.items[flags.count - 1].words.count)
        *LIST_PUSH(arena, &flags) =
            read_flag(arena, words.items[i], i + 1 < words.count ? words.items[i + 1] : NULL);
    return flags;
}

const char *flag_typo(const struct flag *flag)
{
    if (text_matches(flag->words.items[0], "O[0-3sgz] Ofast march=*"))
        return "lacks its minus";
    if (text_matches(flag->words.items[0],
                     "-[o0][0-3s] -[o0]fast -O[SGZ] -OF[Aa][Ss][Tt] -O[0-3s][,;.] -O[0-3s][,;]-*"))
        return "is no optimization level: write it as in -O2, -Os or -Ofast";
    return NULL;
}

const char *flags_level(struct arena *arena, struct strlist words)
{
    struct flag_list flags = flags_parse(arena, words);

    for (size_t i = flags.count; i-- > 0;)
        if (flags.items[i].traits & FLAG_LEVEL)
            return flags.items[i].text;
    return NULL;
}

struct strlist flags_without(struct arena *arena, struct strlist words, const char *patterns)
{
    struct flag_list flags = flags_parse(arena, words);
    struct strlist rest = {0};

    for (size_t i = 0; i < flags.count; i++)
        if (!text_matches(flags.items[i].text, patterns))
            strlist_extend(arena, &rest, flags.items[i].words);
    return rest;
}

bool flags_have(struct arena *arena, struct strlist words, const char *patterns)
{
    return flags_without(arena, words, patterns).count < words.count;
}
