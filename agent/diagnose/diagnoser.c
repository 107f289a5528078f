#include "agent/diagnose/diagnoser.h"

#include "agent/diagnose/peers.h"
#include "common/base/clock.h"
#include "common/base/text.h"

enum { RUNS_TO_RULE_OUT_LUCK = 10, TIME_LIMIT_FACTOR = 3 };

static enum witness witness_of(const struct diagnoser *diagnoser, const struct toolchain *other)
{
    const struct toolchain *own = diagnoser->toolchain;

    if (other->family != own->family)
        return other->family->dialect == own->family->dialect ? WITNESS_EARLIER_VERSION
                                                              : WITNESS_OTHER_FAMILY;
    int order = version_compare(other->info.compiler.version, own->info.compiler.version);
    return order > 0   ? WITNESS_LATER_VERSION
           : order < 0 ? WITNESS_EARLIER_VERSION
                       : WITNESS_SUSPECT;
}

void observe_by(struct diagnoser *diagnoser, const struct toolchain *witness,
                struct observed observed)
{
    observed.witness = witness_of(diagnoser, witness);
    observed.compiler = tool_describe(diagnoser->arena, &witness->info.compiler);
    observed.flags = strlist_clone(diagnoser->arena, observed.flags);
    *LIST_PUSH(diagnoser->arena, &diagnoser->seen.all) = observed;
}

void observe(struct diagnoser *diagnoser, struct observed observed)
{
    observe_by(diagnoser, diagnoser->toolchain, observed);
}

static struct experiment_run *run_anew(struct diagnoser *diagnoser, struct trial trial)
{
    struct arena *arena = diagnoser->arena;
    const struct tester *tester = &diagnoser->options->tester;
    struct experiment_run *run = ARENA_NEW(arena, struct experiment_run);

    run->trial = trial;
    run->trial.recipe.flags = strlist_clone(arena, trial.recipe.flags);
    run->got.result.outcome = OUTCOME_SKIPPED;
    diagnoser->cut_short |= clock_ms() >= diagnoser->options->deadline_ms;
    if (diagnoser->cut_short)
        return run;
    run->got = tester->run ? tester->run(tester->context, arena, &run->trial)
                           : trial_run(diagnoser->runner, arena, &run->trial);
    diagnoser->cut_short |= process_cancelled() != 0;
    diagnoser->diagnosis->builds++;
    if (outcome_is_evidence(run->got.result.outcome))
        run->answer = run->got.result.outcome == OUTCOME_PASS ? ANSWER_PASSES : ANSWER_FAILS;
    return run;
}

const struct experiment_run *experiment_try(struct diagnoser *diagnoser, struct trial trial,
                                            const char *change, const char *text)
{
    struct arena *arena = diagnoser->arena;
    struct diagnosis *diagnosis = diagnoser->diagnosis;
    const char *key = trial_key(arena, &trial);
    struct experiment_run *run = map_get(&diagnoser->runs_by_key, key);

    if (!run) {
        run = run_anew(diagnoser, trial);
        map_put(arena, &diagnoser->runs_by_key, key, run);
    }
    if (text && run->answer == ANSWER_PASSES &&
        trial.recipe.variant == diagnoser->trial.recipe.variant) {
        diagnoser->first_pass = diagnoser->first_pass ? diagnoser->first_pass : &run->trial;
        if (text_equal(change, "compiler"))
            diagnoser->other_compilers_pass = &run->trial;
    }
    if (text && !run->is_listed && trial.recipe.flags.count <= FLAGS_MAX &&
        diagnosis->experiments.count < EXPERIMENTS_MAX) {
        run->is_listed = true;
        *LIST_PUSH(arena, &diagnosis->experiments) =
            (struct experiment){change, text_from_output(arena, text, EXPERIMENT_TEXT_BYTES_MAX),
                                run->trial.recipe.flags, run->got.result.outcome};
    }
    return run;
}

const struct experiment_run *experiment_with_flags(struct diagnoser *diagnoser,
                                                   struct strlist flags, const char *text)
{
    struct trial trial = diagnoser->trial;

    trial.recipe.flags = flags;
    return experiment_try(diagnoser, trial, "flags", text);
}

const struct experiment_run *experiment_adding_flags(struct diagnoser *diagnoser,
                                                     struct strlist more, const char *text)
{
    return experiment_with_flags(
        diagnoser, strlist_concat(diagnoser->arena, diagnoser->trial.recipe.flags, more), text);
}

const struct experiment_run *experiment_unoptimized(struct diagnoser *diagnoser)
{
    return experiment_adding_flags(
        diagnoser, strlist_words(diagnoser->arena, diagnoser->flags->unoptimized), "unoptimized");
}

enum test_answer answer_with_strict_math(struct diagnoser *diagnoser, struct trial trial)
{
    trial.recipe.flags = flags_made_strict(diagnoser->arena, trial.recipe.toolchain,
                                           diagnoser->language, trial.recipe.flags);
    return experiment_try(diagnoser, trial, NULL, NULL)->answer;
}

bool experiment_passes_steadily(struct diagnoser *diagnoser, const struct experiment_run *run)
{
    struct trial trial = run->trial;

    trial.runs_min = RUNS_TO_RULE_OUT_LUCK;
    return run->answer == ANSWER_PASSES &&
           experiment_try(diagnoser, trial, NULL, NULL)->answer == ANSWER_PASSES;
}

/* A vendor's flag that says what the program means must reach a witness too. */
static struct strlist in_own_words(struct arena *arena, const struct toolchain *toolchain,
                                   const struct flag *flag)
{
    static const char *const from_intel[][2] = {
        {"-r8 -real-size=64", "-fdefault-real-8 -fdefault-double-8"},
        {"-i8 -integer-size=64", "-fdefault-integer-8"},
        {"-fpp", "-cpp"},
        {"-fixed", "-ffixed-form"},
        {"-132 -extend-source", "-ffixed-line-length-132"},
        {"-qopenmp-simd", "-fopenmp-simd"},
    };

    if (text_matches(flag->text, OPENMP_FLAGS) && !text_starts(flag->text, "-fopenmp"))
        return strlist_words(arena, toolchain->family->openmp_flags);
    for (size_t i = 0; i < COUNT_OF(from_intel) && toolchain->family->dialect != DIALECT_IFX; i++)
        if (text_matches(flag->text, from_intel[i][0]))
            return strlist_words(arena, from_intel[i][1]);
    return flag->words;
}

struct trial trial_by(struct diagnoser *diagnoser, const struct toolchain *toolchain,
                      const char *more)
{
    struct arena *arena = diagnoser->arena;
    struct trial trial = diagnoser->trial;

    if (toolchain_resolve(toolchain, diagnoser->language, trial.recipe.flags)->refusal) {
        struct flag_list flags = flags_parse(arena, trial.recipe.flags);

        trial.recipe.flags = (struct strlist){0};
        for (size_t i = 0; i < flags.count; i++) {
            struct strlist words = in_own_words(arena, toolchain, &flags.items[i]);

            if (!toolchain_resolve(toolchain, diagnoser->language, words)->refusal)
                strlist_extend(arena, &trial.recipe.flags, words);
        }
    }
    /* A witness must optimize where the suspect does so unasked. */
    if (!experiment_flags_of(toolchain)->default_level)
        trial.recipe.flags = strlist_concat(
            arena, unstated_level(arena, diagnoser->toolchain, diagnoser->trial.recipe.flags),
            trial.recipe.flags);
    trial.recipe.toolchain = toolchain;
    trial.recipe.flags = strlist_concat(arena, trial.recipe.flags, strlist_words(arena, more));
    return trial;
}

struct trial trial_with_time_limit(struct arena *arena, struct trial trial, int timeout_s)
{
    struct variant *variant = ARENA_NEW(arena, struct variant);

    *variant = *trial.recipe.variant;
    variant->timeout_s = timeout_s;
    trial.recipe.variant = variant;
    return trial;
}

const struct variant *variant_with_more_time(struct diagnoser *diagnoser)
{
    struct variant *patient = ARENA_NEW(diagnoser->arena, struct variant);

    if (!diagnoser->variant)
        return NULL;
    *patient = *diagnoser->variant;
    patient->timeout_s *= TIME_LIMIT_FACTOR;
    return patient;
}

permit_set permits_excusing(const struct diagnoser *diagnoser)
{
    const struct result *result = &diagnoser->failing->got.result;
    permit_set permits = 0;

    for (size_t i = 0; diagnoser->variant && i < diagnoser->variant->checks.count; i++) {
        const struct check *check = &diagnoser->variant->checks.items[i];

        if (check_judge(check, result_check(result, check->name), result->permits) != OUTCOME_PASS)
            permits |= check->excused_by;
    }
    return permits & (result->permits | PERMIT_BIT(PERMIT_IMPLEMENTATION));
}

const struct toolchain_list *diagnoser_peers(const struct diagnoser *diagnoser)
{
    return diagnoser->options->peers.all.count ? &diagnoser->options->peers
                                               : peers_find(diagnoser->runner->lasting);
}

struct toolchain_list diagnoser_witnesses(const struct diagnoser *diagnoser, enum witness witness)
{
    struct arena *arena = diagnoser->arena;
    struct toolchain_list found = {0};
    struct strlist names = {0};

    if (witness == WITNESS_SUSPECT) {
        *LIST_PUSH(arena, &found.all) = diagnoser->toolchain;
        return found;
    }
    const struct toolchain_list *peers = diagnoser_peers(diagnoser);
    for (size_t i = 0; i < peers->all.count; i++) {
        const struct toolchain *peer = peers->all.items[i];
        const char *name = tool_describe(arena, &peer->info.compiler);

        if (witness_of(diagnoser, peer) != witness || strlist_has(names, name) ||
            !(diagnoser->variant ? toolchain_can_build(peer, diagnoser->variant)
                                 : peer->drivers[diagnoser->language].count > 0))
            continue;
        strlist_add(arena, &names, name);
        (void)LIST_PUSH(arena, &found.all);
        size_t at = found.all.count - 1;
        for (; at && version_compare(found.all.items[at - 1]->info.compiler.version,
                                     peer->info.compiler.version) < 0;
             at--)
            found.all.items[at] = found.all.items[at - 1];
        found.all.items[at] = peer;
    }
    return found;
}

bool is_on_gpu(const struct diagnoser *diagnoser)
{
    return diagnoser->variant && variant_needs_gpu(diagnoser->variant);
}
