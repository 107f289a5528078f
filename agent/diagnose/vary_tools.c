/* Experiments that swap the compiler, the assembler or the linker. */
#include "agent/diagnose/assembly.h"
#include "agent/diagnose/experiments.h"
#include "common/base/text.h"

enum { SWAPS_MAX = 3 };

/* Most C++ compilers on Linux use GCC's library, and its templates are compiled into the program.
 */
static const char *library_shared_with(struct diagnoser *diagnoser, const struct toolchain *other)
{
    return diagnoser->variant && other->family != diagnoser->toolchain->family &&
                   experiment_unoptimized(diagnoser)->answer == ANSWER_FAILS &&
                   first_call(diagnoser, LIBSTDCXX_SYMBOLS)
               ? "libstdc++"
               : NULL;
}

static enum test_answer ask_compiler(struct diagnoser *diagnoser, const struct toolchain *other)
{
    struct arena *arena = diagnoser->arena;
    struct trial trial = trial_by(diagnoser, other, NULL);
    const struct experiment_run *run = experiment_try(
        diagnoser, trial, "compiler", arena_printf(arena, "built by %s", other->label));
    enum outcome outcome = run->got.result.outcome;

    /* Where a permit explains the other's failure, two versions are compared without it. */
    if (run->answer == ANSWER_FAILS && answer_with_strict_math(diagnoser, trial) == ANSWER_PASSES) {
        if (other->family != diagnoser->toolchain->family)
            return ANSWER_NONE;
        if (answer_with_strict_math(diagnoser, diagnoser->trial) == ANSWER_FAILS) {
            observe_by(
                diagnoser, other,
                (struct observed){OBSERVED_OTHER_COMPILER, ANSWER_PASSES, .is_strict = true});
            return ANSWER_PASSES;
        }
    }
    if (run->answer == ANSWER_NONE || outcome == OUTCOME_DIFFERS ||
        outcome == OUTCOME_COMPILER_CRASH)
        return ANSWER_NONE;
    observe_by(diagnoser, other,
               (struct observed){OBSERVED_OTHER_COMPILER, run->answer,
                                 .subject = run->answer == ANSWER_FAILS
                                                ? library_shared_with(diagnoser, other)
                                                : NULL});
    return run->answer;
}

static void ask_other_family(struct diagnoser *diagnoser)
{
    struct toolchain_list others = diagnoser_witnesses(diagnoser, WITNESS_OTHER_FAMILY);
    enum test_answer answer = ANSWER_NONE;

    for (size_t i = 0; i < others.all.count && answer == ANSWER_NONE; i++) {
        const struct toolchain *other = others.all.items[i];

        answer = ask_compiler(diagnoser, other);
        if (answer != ANSWER_FAILS)
            continue;
        const struct experiment_run *plain = experiment_try(
            diagnoser, trial_by(diagnoser, other, experiment_flags_of(other)->unoptimized),
            "compiler", arena_printf(diagnoser->arena, "built by %s, unoptimized", other->label));
        observe_by(diagnoser, other, (struct observed){OBSERVED_UNOPTIMIZED, plain->answer});
    }
}

/* Of the later versions only the newest counts: where it fails, an older one's pass was no fix. */
void swap_compiler(struct diagnoser *diagnoser)
{
    struct toolchain_list later = diagnoser_witnesses(diagnoser, WITNESS_LATER_VERSION);
    struct toolchain_list earlier = diagnoser_witnesses(diagnoser, WITNESS_EARLIER_VERSION);
    enum test_answer answer = ANSWER_NONE;

    ask_other_family(diagnoser);
    for (size_t i = 0; i < later.all.count && answer == ANSWER_NONE; i++)
        answer = ask_compiler(diagnoser, later.all.items[i]);
    for (size_t i = 0; i < earlier.all.count && i < SWAPS_MAX && answer != ANSWER_PASSES; i++)
        answer = ask_compiler(diagnoser, earlier.all.items[i]);
}

/* Where a failure comes and goes, a pass after a swap may be luck. */
static bool swaps_binutils(const struct diagnoser *diagnoser)
{
    return diagnoser->flags->swaps_binutils && diagnoser->seen.outcome != OUTCOME_FLAKY;
}

void swap_assembler(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    const struct tool *own = &diagnoser->failing->got.toolchain->assembler;
    struct strlist tried = {0};

    if (!swaps_binutils(diagnoser))
        return;
    const struct toolchain_list *peers = diagnoser_peers(diagnoser);
    for (size_t i = 0; i < peers->all.count && tried.count < SWAPS_MAX; i++) {
        const struct toolchain *peer = peers->all.items[i];
        const char *other = tool_describe(arena, &peer->info.assembler);
        struct trial trial = diagnoser->trial;

        if (!other || !experiment_flags_of(peer)->swaps_binutils ||
            !peer->drivers[LANGUAGE_C].count || tool_equal(own, &peer->info.assembler) ||
            strlist_has(tried, other))
            continue;
        strlist_add(arena, &tried, other);
        trial.recipe.assembler = peer;
        const struct experiment_run *run = experiment_try(
            diagnoser, trial, "assembler",
            arena_printf(arena, "the same assembly through the assembler %s", other));
        if (experiment_passes_steadily(diagnoser, run)) {
            diagnoser->nearest_pass = run;
            observe(diagnoser,
                    (struct observed){OBSERVED_OTHER_ASSEMBLER, ANSWER_PASSES, .subject = other,
                                      .replaced = tool_describe(arena, own)});
        }
        if (run->answer != ANSWER_NONE)
            return;
    }
    observe(diagnoser,
            (struct observed){OBSERVED_OTHER_ASSEMBLER, .replaced = tool_describe(arena, own)});
}

void swap_linker(struct diagnoser *diagnoser)
{
    static const char *const linkers[] = {"bfd", "gold", "lld"};
    struct arena *arena = diagnoser->arena;
    const struct tool *own = &diagnoser->failing->got.toolchain->linker;

    for (size_t i = 0; i < COUNT_OF(linkers) && swaps_binutils(diagnoser); i++) {
        struct strlist flags = STRLIST(arena_printf(arena, "-fuse-ld=%s", linkers[i]));

        if (text_equal(own->family, linkers[i]))
            continue;
        const struct experiment_run *run = experiment_adding_flags(diagnoser, flags, NULL);
        if (run->answer == ANSWER_NONE)
            continue;
        experiment_try(diagnoser, run->trial, "linker",
                       arena_printf(arena, "linked by %s", linkers[i]));
        if (experiment_passes_steadily(diagnoser, run))
            observe(diagnoser,
                    (struct observed){OBSERVED_OTHER_LINKER, ANSWER_PASSES, .subject = linkers[i],
                                      .replaced = tool_describe(arena, own), .flags = flags});
        return;
    }
}
