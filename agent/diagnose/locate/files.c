/* Finds the units that matter, by mixing those of the failing build with those of a passing one.
 *
 * It looks for the fewest units that fail while all others are cured, sets them aside, and starts
 * again until the rest pass. So it finds units that fail each by itself, and units that fail only
 * together. Every mix is linked with the failing flags. */
#include "agent/diagnose/locate/locator.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

enum { PARTNERS_MAX = 4 };

static struct trial trial_curing(const struct locator *locator, struct strlist units)
{
    struct trial trial = locator->diagnoser->trial;

    trial.recipe.overrides = (struct map){0};
    for (size_t i = 0; i < units.count; i++)
        *MAP_ENTRY(locator->arena, &trial.recipe.overrides, units.items[i], struct unit_override) =
            locator->cure;
    return trial;
}

static enum test_answer answer_curing(const struct locator *locator, struct strlist units)
{
    return experiment_try(locator->diagnoser, trial_curing(locator, units), NULL, NULL)->answer;
}

static struct strlist paths_of(const struct locator *locator, struct subset subset)
{
    struct strlist paths = {0};

    for (size_t i = 0; i < subset.all.count; i++)
        strlist_add(locator->arena, &paths, locator->units.items[subset.all.items[i]]);
    return paths;
}

static bool fails_by_itself(void *context, struct subset uncured)
{
    const struct locator *locator = context;
    struct subset all = subset_all(locator->arena, locator->units.count);

    return answer_curing(locator, paths_of(locator, subset_without(locator->arena, all,
                                                                   uncured))) == ANSWER_FAILS;
}

static bool cures_by_flags(struct locator *locator, struct strlist more)
{
    const struct recipe *recipe = &locator->diagnoser->trial.recipe;
    struct arena *arena = locator->arena;

    locator->workaround = strlist_clone(arena, more);
    locator->cure =
        (struct unit_override){recipe->toolchain, strlist_concat(arena, recipe->flags, more)};
    locator->cure_words = arena_printf(arena, "with %s", strlist_join(arena, more, " "));
    return answer_curing(locator, locator->units) == ANSWER_PASSES;
}

static bool choose_flags(struct locator *locator, struct strlist workaround)
{
    struct strlist flags = locator->diagnoser->trial.recipe.flags;
    bool has_lto = flags_have(locator->arena, flags, LTO_FLAGS);

    /* Some compilers forget a unit's own flags when they optimize at link time. */
    if (cures_by_flags(locator, workaround) ||
        (has_lto &&
         cures_by_flags(locator, strlist_concat(locator->arena, workaround, STRLIST("-fno-lto")))))
        return true;
    if (answer_curing(locator, locator->units) == ANSWER_FAILS)
        locator->note = arena_printf(
            locator->arena,
            "No source file is the culprit. It still fails with every file compiled with %s, and "
            "passes only once the program is linked that way too.",
            strlist_join(locator->arena, workaround, " "));
    return false;
}

/* The nearest compiler that passes: its code mixes best with the suspect's, and differs least. */
static const struct toolchain *passing_compiler(struct diagnoser *diagnoser)
{
    static const enum witness witnesses[] = {WITNESS_LATER_VERSION, WITNESS_EARLIER_VERSION,
                                             WITNESS_OTHER_FAMILY};

    for (size_t w = 0; w < COUNT_OF(witnesses); w++)
        for (size_t i = 0; i < diagnoser->seen.all.count; i++) {
            const struct observed *seen = &diagnoser->seen.all.items[i];

            if (seen->kind != OBSERVED_OTHER_COMPILER || seen->answer != ANSWER_PASSES ||
                seen->witness != witnesses[w])
                continue;
            struct toolchain_list peers = diagnoser_witnesses(diagnoser, seen->witness);
            for (size_t p = 0; p < peers.all.count; p++) {
                const struct toolchain *nearest =
                    peers.all.items[seen->witness == WITNESS_LATER_VERSION ? peers.all.count - 1 - p
                                                                           : p];

                if (experiment_try(diagnoser, trial_by(diagnoser, nearest, NULL), NULL, NULL)
                        ->answer == ANSWER_PASSES)
                    return nearest;
            }
        }
    return NULL;
}

static bool choose_compiler(struct locator *locator)
{
    const struct toolchain *other = passing_compiler(locator->diagnoser);

    if (!other)
        return false;
    locator->cure =
        (struct unit_override){other, trial_by(locator->diagnoser, other, NULL).recipe.flags};
    locator->cure_words =
        arena_printf(locator->arena, "by %s", tool_describe(locator->arena, &other->info.compiler));
    return answer_curing(locator, locator->units) == ANSWER_PASSES;
}

void find_culprit_units(struct locator *locator)
{
    const struct diagnosis *diagnosis = locator->diagnoser->diagnosis;
    struct arena *arena = locator->arena;
    struct subset rest = subset_all(arena, locator->units.count);
    struct strlist found = {0};

    if (diagnosis->workarounds.count ? !choose_flags(locator, diagnosis->workarounds.items[0])
                                     : !choose_compiler(locator))
        return;
    while (answer_curing(locator, found) != ANSWER_PASSES) {
        struct bisected together =
            bisect(arena, (struct bisection){fails_by_itself, locator, PARTNERS_MAX}, rest);
        struct strlist paths = paths_of(locator, together.found);

        if (!paths.count || found.count + paths.count > LOCATIONS_MAX) {
            /* Otherwise the mix could not be built. */
            if (paths.count || together.is_too_many)
                locator->note = arena_printf(
                    arena,
                    "There is no single culprit. It takes many files compiled %s to pass%s%s.",
                    locator->cure_words, found.count ? ", among them " : "",
                    text_from_output(arena, strlist_join(arena, found, ", "),
                                     SUMMARY_BYTES_MAX / 2));
            locator->culprits.count = 0;
            return;
        }
        for (size_t i = 0; i < paths.count; i++)
            *LIST_PUSH(arena, &locator->culprits) = (struct culprit_unit){
                paths.items[i], strlist_without(arena, paths, STRLIST(paths.items[i]))};
        strlist_extend(arena, &found, paths);
        rest = subset_without(arena, rest, together.found);
    }
}

struct trial trial_isolating(const struct locator *locator, const struct culprit_unit *culprit)
{
    struct strlist cured = {0};

    for (size_t i = 0; i < locator->culprits.count; i++) {
        const char *path = locator->culprits.items[i].path;

        if (!text_equal(path, culprit->path) && !strlist_has(culprit->partners, path))
            strlist_add(locator->arena, &cured, path);
    }
    return trial_curing(locator, cured);
}
