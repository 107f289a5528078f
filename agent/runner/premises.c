#include "agent/runner/premises.h"

#include "common/base/text.h"

#define REDEFINING_PREFIXES                                                                        \
    "-fdefault- -freal- -finteger- -r8 -i8 -fsingle-precision-constant -funsigned- -fsigned-char " \
    "-fshort- -fpack- -malign-double -mlong-double- -m32 -mx32 -ff2c -fno-automatic -fconvert= "   \
    "-fno-sign-zero -ftrapv -ffpe-trap= -fsanitize= -fcheck="

static bool starts_with_any(const char *flag, struct strlist prefixes)
{
    for (size_t i = 0; i < prefixes.count; i++)
        if (text_starts(flag, prefixes.items[i]))
            return true;
    return false;
}

static bool program_fails(enum outcome outcome)
{
    return outcome_misbehaves(outcome) && outcome != OUTCOME_DIFFERS &&
           outcome != OUTCOME_COMPILER_CRASH;
}

struct trial_result trial_run_within_premises(struct lab *lab, struct arena *arena,
                                              const struct trial *trial)
{
    struct trial_result got = trial_run(lab, arena, trial);

    if (!program_fails(got.result.outcome))
        return got;
    struct strlist prefixes = strlist_words(arena, REDEFINING_PREFIXES), redefining = {0};
    struct strlist flags = trial->recipe.flags;
    struct trial usual = *trial;

    usual.recipe.flags = (struct strlist){0};
    for (size_t i = 0; i < flags.count; i++)
        strlist_add(arena,
                    starts_with_any(flags.items[i], prefixes) ? &redefining : &usual.recipe.flags,
                    flags.items[i]);
    if (!redefining.count || program_fails(trial_run(lab, arena, &usual).result.outcome))
        return got;
    got.result.outcome = OUTCOME_SKIPPED;
    got.result.checks.count = 0;
    got.result.reason =
        setback_skip(arena,
                     arena_printf(arena, "it fails only with %s, for which it was not written",
                                  strlist_join(arena, redefining, " ")))
            .reason;
    return got;
}
