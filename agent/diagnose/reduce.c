/* Reduces the flags to a smallest list that still fails, opening the broad ones into their parts.
 */
#include "agent/diagnose/inquiry.h"
#include "agent/diagnose/search.h"
#include "common/base/text.h"

enum { PARTS_MAX = 3 };

/* The list so far, and the flag in it that is being opened. */
struct opening {
    struct inquiry *inquiry;
    struct strlist flags;
    size_t index;
    struct strlist base; /* takes the flag's place, before its parts */
};

static struct strlist replaced(const struct opening *opening, struct strlist parts)
{
    struct arena *arena = opening->inquiry->arena;
    size_t next = opening->index + 1;
    struct strlist before = {opening->flags.items, opening->index};
    struct strlist after = {opening->flags.items + next, opening->flags.count - next};

    return strlist_concat(arena, strlist_concat(arena, before, opening->base),
                          strlist_concat(arena, parts, after));
}

static const struct resolved_flags *resolved(const struct inquiry *inquiry, struct strlist flags)
{
    struct recipe recipe = trial_recipe(inquiry->lab, inquiry->arena, &inquiry->trial);

    recipe.flags = flags;
    return toolchain_resolve(inquiry->toolchain, inquiry->variant->language,
                             recipe_flags(inquiry->arena, &recipe, NULL));
}

/* It must be the same failure: dropping -ffp-contract=off could bring on a permitted one. */
static bool still_fails(void *context, struct strlist parts)
{
    const struct opening *opening = context;
    const struct result *original = &opening->inquiry->failing->got.result;
    struct strlist flags = replaced(opening, parts);

    if (resolved(opening->inquiry, flags)->permits & ~original->permits)
        return false;
    const struct sighting *seen = inquiry_with(opening->inquiry, flags, NULL, NULL);
    return seen->answer == ANSWER_FAILS &&
           (seen->got.result.outcome == OUTCOME_DIFFERS) == (original->outcome == OUTCOME_DIFFERS);
}

static bool replace_if_failing(struct opening *opening, struct strlist parts)
{
    opening->base = (struct strlist){0};
    if (!still_fails(opening, parts))
        return false;
    opening->flags = replaced(opening, parts);
    return true;
}

static void open_into(struct opening *opening, struct strlist base, struct strlist candidates)
{
    opening->base = base;
    struct strlist parts = search_earliest(
        opening->inquiry->arena, (struct oracle){still_fails, opening}, candidates, PARTS_MAX);
    if (parts.count)
        opening->flags = replaced(opening, parts);
}

/* What the higher level turns on beyond the lower, those that a workaround turns off first. */
static struct strlist level_parts(const struct inquiry *inquiry, const char *higher,
                                  const char *lower)
{
    struct arena *arena = inquiry->arena;
    enum language language = inquiry->variant->language;
    struct strlist above =
        optimizations_enabled(arena, inquiry->toolchain, language, STRLIST(higher));
    struct strlist below =
        optimizations_enabled(arena, inquiry->toolchain, language, STRLIST(lower));
    struct strlist parts = {0};

    for (size_t w = 0; w < inquiry->diagnosis->workarounds.count; w++) {
        const char *cure = inquiry->diagnosis->workarounds.items[w].items[0];

        if (text_starts(cure, "-fno-") && !strlist_has(below, flag_opposite(arena, cure)))
            strlist_add_unique(arena, &parts, flag_opposite(arena, cure));
    }
    /* A cost model is what most often tells one level's vectorizer from another's. */
    for (int valued = 1; valued >= 0; valued--)
        for (size_t i = 0; i < above.count; i++)
            if (!strlist_has(below, above.items[i]) &&
                text_starts(above.items[i], "-fvect-cost-model=") == valued)
                strlist_add_unique(arena, &parts, above.items[i]);
    return parts;
}

static void open_level(struct opening *opening)
{
    struct strlist levels =
        strlist_words(opening->inquiry->arena, opening->inquiry->repertoire->levels);
    size_t level = levels.count;

    while (level && !text_equal(levels.items[level - 1], opening->flags.items[opening->index]))
        level--;
    /* `level` now counts the levels up to this one. No flag turns optimization on at the lowest. */
    while (level > 2 && replace_if_failing(opening, STRLIST(levels.items[level - 2])))
        level--;
    if (level > 2)
        open_into(opening, STRLIST(levels.items[level - 2]),
                  level_parts(opening->inquiry, levels.items[level - 1], levels.items[level - 2]));
}

static void open_target(struct opening *opening)
{
    static const char *const likeliest[] = {"fma", "avx2", "avx512vl", "avx512bw", "avx512dq"};
    struct inquiry *inquiry = opening->inquiry;
    struct arena *arena = inquiry->arena;
    const struct resolved_flags *target = resolved(inquiry, opening->flags);
    struct strlist parts = {0};

    opening->base = (struct strlist){0};
    struct strlist baseline = resolved(inquiry, replaced(opening, parts))->isa;
    for (size_t i = 0; i < COUNT_OF(likeliest); i++)
        if (strlist_has(target->isa, likeliest[i]))
            strlist_add(arena, &parts, arena_printf(arena, "-m%s", likeliest[i]));
    if (target->march && !text_starts(target->march, "x86-64"))
        strlist_add(arena, &parts, arena_printf(arena, "-mtune=%s", target->march));
    for (size_t i = 0; i < target->isa.count; i++)
        if (!strlist_has(baseline, target->isa.items[i]))
            strlist_add_unique(arena, &parts, arena_printf(arena, "-m%s", target->isa.items[i]));
    open_into(opening, opening->base, parts);
}

static void open_flag(struct opening *opening)
{
    const struct inquiry *inquiry = opening->inquiry;
    const char *flag = opening->flags.items[opening->index];

    if (text_equal(flag, inquiry->repertoire->fast_math))
        open_into(opening, (struct strlist){0},
                  strlist_words(inquiry->arena, inquiry->repertoire->fast_math_parts));
    else if (text_starts(flag, "-march=") &&
             text_equal(inquiry->lab->fingerprint.machine.arch, "x86_64"))
        open_target(opening);
    else if (text_starts(flag, "-O"))
        open_level(opening);
}

void reduce_flags(struct inquiry *inquiry)
{
    struct opening opening = {inquiry, inquiry->trial.recipe.flags};

    /* Each pass goes backwards, so that a replacement moves only what it has already seen. */
    for (opening.index = opening.flags.count; opening.index-- > 0;)
        if (text_equal(opening.flags.items[opening.index], "-Ofast"))
            replace_if_failing(&opening, STRLIST("-O3", "-ffast-math"));
    for (opening.index = opening.flags.count; opening.index-- > 0;)
        if (!flag_defines_program(opening.flags.items[opening.index]))
            replace_if_failing(&opening, (struct strlist){0});
    /* Each failing run of a program that hangs costs its whole time limit, twice. */
    if (inquiry->failing->got.result.outcome != OUTCOME_TIMEOUT)
        for (opening.index = opening.flags.count; opening.index-- > 0;)
            open_flag(&opening);
    inquiry_with(inquiry, opening.flags, "flags", "the smallest list of flags that still fails");
    inquiry->diagnosis->minimal_flags = strlist_clone(inquiry->arena, opening.flags);
}
