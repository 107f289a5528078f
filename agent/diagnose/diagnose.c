/* The order of the experiments, and when to stop. */
#include "agent/diagnose/diagnose.h"

#include "agent/diagnose/assembly.h"
#include "agent/diagnose/experiments.h"
#include "agent/diagnose/instruments/instruments.h"
#include "agent/diagnose/locate/locate.h"
#include "agent/diagnose/suite_test.h"
#include "agent/diagnose/wording.h"
#include "agent/diagnose/workarounds.h"
#include "agent/runner/own_options.h"
#include "common/base/log.h"

enum {
    /* How often a program must pass before a failure that varies counts as gone. */
    RUNS_WITH_THREADS = 3,
    RUNS_WHEN_FLAKY = 10,
};

/* Sets of verdicts. */
enum {
    A_LIMIT = 1 << CAUSE_UNDETERMINED,
    A_FAULT = 1 << CAUSE_NONPORTABLE_CODE,
    A_PERMIT = 1 << CAUSE_PERMITTED_OPTIMIZATION | 1 << CAUSE_TEST_TOO_STRICT,
    A_BUG = 1 << CAUSE_TOOLCHAIN_BUG,
    A_FAULT_WITH_NO_LINE = 1 << CAUSE_COUNT,
};

/* Every experiment suits a failure of a program's files. Some suit these too. A project is any
 * build whose units are known. */
enum {
    PROJECTS = 1 << 0,
    SCRIPTS_WITHOUT_UNITS = 1 << 1,
    SCRIPTS = PROJECTS | SCRIPTS_WITHOUT_UNITS,
    EXCUSED_VALUES = 1 << 2,
};

/* The cheap and decisive come first. */
static const struct {
    void (*run)(struct diagnoser *diagnoser);
    unsigned could_change; /* the verdicts that it could change even where they are sure */
    unsigned also_for;
} experiments[] = {
    {raise_limits},
    {call_scalar_math, A_PERMIT, EXCUSED_VALUES},
    {make_math_strict, A_BUG | A_FAULT | A_PERMIT, SCRIPTS | EXCUSED_VALUES},
    {remove_permitting_pragmas, A_BUG | A_FAULT, PROJECTS},
    {change_level, A_BUG, SCRIPTS},
    {restore_old_behaviour, A_BUG, SCRIPTS},
    {sanitize_with_suspect, A_BUG | A_PERMIT | A_LIMIT, PROJECTS},
    {sanitize_with_witnesses, A_BUG | A_PERMIT | A_LIMIT, PROJECTS},
    {look_for_kernel_faults, A_BUG | A_PERMIT | A_LIMIT},
    {look_for_races, A_BUG | A_PERMIT},
    {test_evaluation_order, A_BUG},
    {look_for_unset_memory, A_BUG, PROJECTS},
    {remove_promises, A_BUG, PROJECTS},
    {tolerate_faults_by_flags, A_BUG | A_FAULT, SCRIPTS},
    {check_type_aliasing, A_BUG | A_FAULT_WITH_NO_LINE},
    {swap_libm, A_BUG},
    {leave_out_openmp, A_BUG},
    {leave_math_to_library, A_BUG},
    {use_one_thread, A_BUG | A_FAULT},
    {swap_assembler, A_BUG},
    {swap_cubin_and_ptx, A_BUG},
    {lower_ptxas_level, A_BUG},
    {swap_compiler, A_BUG, SCRIPTS},
    {collect_warnings, A_BUG | A_FAULT_WITH_NO_LINE},
    {test_link_order, A_BUG},
    {test_copy_elision, A_BUG},
    {look_for_repeated_arguments, A_BUG},
    {look_for_padding},
    {compare_addresses},
    {read_constructs, A_BUG, PROJECTS},
    {swap_runtimes, A_BUG},
    {swap_linker, A_BUG},
    {turn_off_vectorizer, 0, PROJECTS},
};

static bool could_change_verdict(const struct diagnoser *diagnoser, size_t experiment)
{
    struct weighed_verdict verdict = weigh(diagnoser->arena, &diagnoser->seen);
    bool is_sure = verdict.confidence == CONFIDENCE_HIGH ||
                   (verdict.leading == CAUSE_UNDETERMINED && verdict.decisive);
    unsigned situation = (!diagnoser->seen.is_script  ? 0
                          : diagnoser->seen.has_units ? PROJECTS
                                                      : SCRIPTS_WITHOUT_UNITS) |
                         (diagnoser->seen.outcome == OUTCOME_DIFFERS ? EXCUSED_VALUES : 0);

    bool lacks_line = verdict.cause == CAUSE_NONPORTABLE_CODE && !verdict.decisive->location.line;
    unsigned kinds = 1u << verdict.cause | (lacks_line ? A_FAULT_WITH_NO_LINE : 0) |
                     (diagnoser->is_thorough ? A_BUG : 0);

    /* A large program nearly always has some fault that does no harm. */
    if (situation & PROJECTS && is_sure && kinds & A_PERMIT)
        return false;
    return !(situation & ~experiments[experiment].also_for) &&
           (!is_sure || experiments[experiment].could_change & kinds);
}

/* An experiment that was passed over is taken up again if the verdict changes. */
static void collect_observations(struct diagnoser *diagnoser)
{
    bool is_done[COUNT_OF(experiments)] = {0};

    for (size_t i = 0; i < COUNT_OF(experiments) && !diagnoser->cut_short;)
        if (!is_done[i] && could_change_verdict(diagnoser, i)) {
            experiments[i].run(diagnoser);
            is_done[i] = true;
            i = 0;
        } else {
            i++;
        }
}

/* What the failing build shows by itself. */
static void observe_failure(struct diagnoser *diagnoser)
{
    const struct trial_result *got = &diagnoser->failing->got;

    diagnoser->seen.outcome = got->result.outcome;
    diagnoser->seen.relative_change = got->worst ? got->worst->relative_change : 0;
    if (got->result.gpu_jit) {
        const char *version =
            diagnoser->runner->fingerprint.machine.gpus.items[got->result.gpu].driver;

        diagnoser->seen.jit_driver = arena_printf(diagnoser->arena, "the NVIDIA driver%s%s",
                                                  version ? " " : "", version ? version : "");
    }
    if (got->result.outcome == OUTCOME_COMPILER_CRASH)
        observe(diagnoser, (struct observed){OBSERVED_COMPILER_CRASH});
    if (got->result.outcome == OUTCOME_FLAKY)
        observe(diagnoser, (struct observed){OBSERVED_VARYING_RUNS});
    if (got->result.outcome == OUTCOME_DIFFERS)
        observe(diagnoser,
                (struct observed){OBSERVED_EXCUSED, .permits = permits_excusing(diagnoser)});
}

/* Runs a script again with the flags added, until it has been run that often. A search takes the
 * first pass that it meets, which a flaky script gives sooner or later. */
static bool is_repeatable(struct diagnoser *diagnoser, struct strlist more, int times,
                          struct explanation *explanation)
{
    struct trial trial = experiment_adding_flags(diagnoser, more, NULL)->trial;

    for (trial.repeat = 1; trial.repeat < times; trial.repeat++) {
        enum test_answer answer = experiment_try(diagnoser, trial, NULL, NULL)->answer;

        if (!more.count) {
            explanation->runs = trial.repeat + 1;
            explanation->passes += answer == ANSWER_PASSES;
        }
        if (answer != (more.count ? ANSWER_PASSES : ANSWER_FAILS)) {
            observe(diagnoser,
                    (struct observed){OBSERVED_FLAKY_SCRIPT,
                                      .subject = diagnoser->options->tester.noun, .flags = more});
            diagnoser->diagnosis->workarounds.count = 0;
            return false;
        }
    }
    return true;
}

/* The failure is repeated before the search, to spare it, and again after it, since a script may
 * also come right by itself. */
static void search(struct diagnoser *diagnoser, struct explanation *explanation)
{
    const struct diagnosis *diagnosis = diagnoser->diagnosis;
    int repeats = diagnoser->options->repeats;

    if (repeats > 2 && !is_repeatable(diagnoser, (struct strlist){0}, 2, explanation))
        return;
    if (diagnoser->seen.outcome != OUTCOME_COMPILER_CRASH)
        collect_observations(diagnoser);
    struct weighed_verdict verdict = weigh(diagnoser->arena, &diagnoser->seen);
    find_workarounds(diagnoser, &verdict);
    if (is_repeatable(diagnoser, (struct strlist){0}, repeats, explanation) &&
        diagnosis->workarounds.count)
        is_repeatable(diagnoser, diagnosis->workarounds.items[0], repeats, explanation);
}

static void narrow(permit_set *permits, permit_set to)
{
    if (*permits & to)
        *permits &= to;
}

static bool passes_adding(struct diagnoser *diagnoser, const char *flags)
{
    return experiment_adding_flags(diagnoser, strlist_words(diagnoser->arena, flags),
                                   arena_printf(diagnoser->arena, "adding %s", flags))
               ->answer == ANSWER_PASSES;
}

/* Where the workaround takes back many permits at once. */
static void tell_permits_apart(struct diagnoser *diagnoser, permit_set *permits)
{
    const permit_set of_vectors = PERMIT_BIT(PERMIT_REASSOCIATE) | PERMIT_BIT(PERMIT_APPROXIMATE);
    const struct experiment_flags *table = diagnoser->flags;
    struct flag_list telling =
        flags_parse(diagnoser->arena, strlist_words(diagnoser->arena, table->telling_flags));

    if (!telling.count || !diagnoser->variant)
        return;
    FOR_EACH (flag, telling)
        if (*permits & flag->revokes && *permits & ~flag->revokes &&
            passes_adding(diagnoser, flag->text))
            *permits &= flag->revokes;
    if (*permits & of_vectors && *permits & ~of_vectors &&
        passes_adding(diagnoser, table->no_loop_vectorizer))
        *permits &= of_vectors;
}

/* Of the permits that strict floating point took away, keeps those that can be the one at work. */
static void narrow_permits(struct diagnoser *diagnoser, permit_set *permits)
{
    const struct diagnosis *diagnosis = diagnoser->diagnosis;

    for (size_t i = 0; i < diagnoser->seen.all.count; i++)
        if (diagnoser->seen.all.items[i].answer == ANSWER_PASSES)
            narrow(permits, diagnoser->seen.all.items[i].permits);
    if (diagnosis->workarounds.count)
        narrow(permits, permits_revoked_by(diagnoser->toolchain, diagnosis->workarounds.items[0]));
    narrow(permits,
           experiment_with_flags(diagnoser, diagnosis->minimal_flags, NULL)->got.result.permits);
    narrow(permits, permits_excusing(diagnoser));
    tell_permits_apart(diagnoser, permits);
}

static bool is_suite_test(const struct variant *variant)
{
    return variant && variant->reproducer->origin.suite;
}

static struct trial first_trial(struct arena *arena, const struct failure *failure)
{
    struct trial trial = *failure->trial;
    const struct variant *variant = trial.recipe.variant;

    trial.count_emitted = false;
    trial.runs_min = failure->outcome == OUTCOME_FLAKY ? RUNS_WHEN_FLAKY
                     : trial.threads > 1               ? RUNS_WITH_THREADS
                                                       : 0;
    if (is_suite_test(variant))
        trial.recipe = recipe_with_options_inline(arena, trial.recipe);
    /* Catalogue programs end within milliseconds, and so do nearly all of a suite's. */
    if (failure->outcome == OUTCOME_TIMEOUT && variant &&
        (variant->reproducer->built_in || is_suite_test(variant)))
        return trial_with_time_limit(arena, trial, HANG_TIMEOUT_S);
    return trial;
}

static struct diagnoser diagnoser_for(struct runner *runner, struct arena *arena,
                                      const struct diagnosis_options *options, struct trial trial)
{
    const struct toolchain *toolchain = trial.recipe.toolchain;
    const struct variant *variant = trial.recipe.variant;
    enum language language = variant ? variant->language : options->tester.language;

    return (struct diagnoser){
        .runner = runner,
        .arena = arena,
        .options = options,
        .trial = trial,
        .variant = variant,
        .language = language,
        .toolchain = toolchain,
        .flags = experiment_flags_of(toolchain),
        .seen = {.language = language,
                 .compiler = tool_describe(arena, &toolchain->info.compiler),
                 .family = toolchain->family->name,
                 .is_script = !variant,
                 .has_units = options->tester.units != NULL,
                 .has_manifest = options->has_manifest && !is_suite_test(variant),
                 .is_suite_test = is_suite_test(variant),
                 .has_test = options->has_test || !variant || !variant->expected_output}};
}

static void conclude(struct diagnoser *diagnoser, struct explanation *explanation)
{
    struct weighed_verdict verdict = weigh(diagnoser->arena, &diagnoser->seen);

    narrow_permits(diagnoser, &verdict.permits);
    verdict_describe(diagnoser->arena, &diagnoser->seen, &verdict, diagnoser->diagnosis);
    explanation->permits = verdict.permits;
}

static void explain_suite_test(struct diagnoser *diagnoser, struct explanation *explanation)
{
    const struct trial *given = explanation->failure->trial;

    if (!suite_test_settle(diagnoser, explanation->failure)) {
        search(diagnoser, explanation);
        conclude(diagnoser, explanation);
    }
    suite_test_verify_workarounds(diagnoser, given);
}

bool diagnose(struct runner *runner, struct arena *arena, const struct diagnosis_options *options,
              const struct failure *failure, struct explanation *explanation)
{
    struct diagnoser diagnoser = diagnoser_for(runner, arena, options, first_trial(arena, failure));
    struct diagnosis *diagnosis = diagnoser.diagnosis = &explanation->diagnosis;

    *explanation =
        (struct explanation){.failure = failure,
                             .runs = 1,
                             .diagnosis = {.result = failure->seq,
                                           .confidence = CONFIDENCE_LOW,
                                           .minimal_flags = failure->trial->recipe.flags}};
    diagnoser.failing = experiment_try(&diagnoser, diagnoser.trial, NULL, NULL);
    if (diagnoser.failing->answer != ANSWER_FAILS) {
        diagnosis->summary = "It did not fail again when it was repeated.";
        diagnosis->next_step =
            "Have the program run its test many times, and fail if any run does.";
        return !diagnoser.cut_short;
    }
    observe_failure(&diagnoser);
    if (diagnoser.seen.is_suite_test) {
        explain_suite_test(&diagnoser, explanation);
        return !diagnoser.cut_short && !process_cancelled();
    }
    search(&diagnoser, explanation);
    /* A script's build may take an hour, so it gets no more than the verdict needs. */
    if (diagnoser.variant)
        minimize_flags(&diagnoser);
    conclude(&diagnoser, explanation);
    /* The search for the place may take a project hours more, and be interrupted. */
    if (!diagnoser.variant && !diagnoser.cut_short && diagnosis->workarounds.count)
        log_note("So far: %s Avoid it with %s.", diagnosis->summary,
                 strlist_join(arena, diagnosis->workarounds.items[0], " "));
    locate(&diagnoser, explanation);
    if (diagnoser.variant && !diagnosis->assembly_diff)
        diagnosis->assembly_diff = assembly_diff(&diagnoser);
    for (size_t i = 0;
         i < diagnosis->experiments.count && explanation->permits && !options->has_manifest; i++)
        if (diagnosis->experiments.items[i].outcome == OUTCOME_WRONG)
            diagnosis->experiments.items[i].outcome = OUTCOME_DIFFERS;
    return !diagnoser.cut_short && !process_cancelled();
}

static uint64_t signs_of_faults(const struct observations *seen, const struct weight *weights)
{
    uint64_t faults = 0;

    _Static_assert(FAULT_COUNT <= 64, "a bit for each");
    for (size_t i = 0; i < seen->all.count; i++)
        if (weights[i].cause == CAUSE_NONPORTABLE_CODE && weights[i].points &&
            seen->all.items[i].fault != FAULT_OTHER)
            faults |= UINT64_C(1) << seen->all.items[i].fault;
    return faults;
}

bool diagnose_briefly(struct runner *runner, struct arena *arena,
                      const struct diagnosis_options *options, const struct failure *failure,
                      struct brief_diagnosis *brief)
{
    struct diagnoser diagnoser = diagnoser_for(runner, arena, options, first_trial(arena, failure));

    diagnoser.diagnosis = ARENA_NEW(arena, struct diagnosis);
    diagnoser.is_thorough = true;
    diagnoser.failing = experiment_try(&diagnoser, diagnoser.trial, NULL, NULL);
    if (diagnoser.failing->answer != ANSWER_FAILS)
        return false;
    observe_failure(&diagnoser);
    if (diagnoser.seen.outcome != OUTCOME_COMPILER_CRASH)
        collect_observations(&diagnoser);
    struct weighed_verdict verdict = weigh(arena, &diagnoser.seen);
    *brief = (struct brief_diagnosis){verdict.cause,
                                      verdict.component,
                                      verdict.permits,
                                      verdict.cause != CAUSE_UNDETERMINED &&
                                              verdict.leading == CAUSE_NONPORTABLE_CODE
                                          ? verdict.decisive->fault
                                          : FAULT_OTHER,
                                      signs_of_faults(&diagnoser.seen, verdict.weights),
                                      diagnoser.first_pass,
                                      trial_stopping_at_faults(&diagnoser)};
    return !diagnoser.cut_short;
}
