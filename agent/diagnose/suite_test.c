#include "agent/diagnose/suite_test.h"

#include <string.h>

#include "agent/diagnose/experiments.h"
#include "agent/diagnose/instruments/instruments.h"
#include "agent/diagnose/reproducer_trial.h"
#include "agent/diagnose/suite_text.h"
#include "agent/diagnose/wording.h"
#include "agent/diagnose/workarounds.h"
#include "agent/runner/own_options.h"
#include "common/base/text.h"

/* Flags under which every valid program means what it did. */
#define ONLY_STEERS_CODE                                                                           \
    "-O* -march=* -mtune=* -mcpu=* -mavx* -msse* -mssse3 -mfma -mbmi* -mf16c -mpopcnt -mlzcnt "    \
    "-mprefer-* -msve-vector-bits=* -ftree-* -fipa-* -floop-* -fgraphite* -fvectorize "            \
    "-fslp-vectorize -f*-cost-model=* -funroll* -fpeel-loops -funswitch-loops -fsplit-loops "      \
    "-finline* -fsched* -falign-* -f*omit-frame-pointer -flto* --param=* -ffp-contract=* "         \
    "-f[pP][iI][cCeE] -fno-plt -fstack-protector* -f*-sections -fno-strict-aliasing -fwrapv"

/* With these, a compiler refuses a program of which it would ignore a part. */
#define GCC_IGNORES_NOTHING "-Werror=attributes -Werror=unknown-pragmas"
#define CLANG_IGNORES_NOTHING                                                                      \
    "-Werror=unknown-attributes -Werror=ignored-attributes -Werror=unknown-pragmas "               \
    "-Werror=ignored-pragmas -Werror=ignored-optimization-argument"

#define IGNORED_PART "This compiler ignores one of its attributes, pragmas or options."
#define COMPARE_OUTPUT "Compare what it printed with the test's dg-output."
#define NEWER_FEATURE "It may test a feature that is newer than this compiler."

struct suite_case {
    struct diagnoser *diagnoser;
    const struct trial *given; /* with the user's flags alone */
    const char *release;       /* "gcc 14.2.0", or NULL */
    struct text_signs signs;
};

static const struct observed *observed_kind(const struct diagnoser *diagnoser,
                                            enum observation_kind kind, enum test_answer answer)
{
    for (size_t i = 0; i < diagnoser->seen.all.count; i++)
        if (diagnoser->seen.all.items[i].kind == kind &&
            diagnoser->seen.all.items[i].answer == answer)
            return &diagnoser->seen.all.items[i];
    return NULL;
}

static void summarize(struct diagnoser *diagnoser, const char *kind, const char *detail)
{
    struct arena *arena = diagnoser->arena;

    diagnoser->diagnosis->summary =
        text_from_output(arena, arena_printf(arena, "%s %s", kind, detail), SUMMARY_BYTES_MAX);
}

/* Returns true, for the failure is settled. */
static bool leave_open(const struct suite_case *c, const char *kind, const char *detail,
                       const char *next_step)
{
    summarize(c->diagnoser, kind, detail);
    c->diagnoser->diagnosis->next_step = next_step;
    return true;
}

/* The test under other flags of the user's, with the diagnosis's time limit. */
static enum test_answer answer_under(const struct suite_case *c, struct strlist flags,
                                     const char *text)
{
    struct arena *arena = c->diagnoser->arena;
    struct recipe recipe = c->given->recipe;

    recipe.flags = flags;
    flags = recipe_with_options_inline(arena, recipe).flags;
    if (strlist_equal(flags_canonical(arena, flags),
                      flags_canonical(arena, c->diagnoser->trial.recipe.flags)))
        return ANSWER_FAILS;
    return experiment_with_flags(c->diagnoser, flags, text)->answer;
}

/* Whether it also fails under options that its suite runs it with. */
static bool fails_as_written(const struct suite_case *c)
{
    const char *level = flags_level(c->diagnoser->arena, c->given->recipe.flags);
    struct strlist flags = {0};

    if (level && c->given->recipe.variant->reproducer->origin.every_level)
        strlist_add(c->diagnoser->arena, &flags, text_equal(level, "-Ofast") ? "-O3" : level);
    return answer_under(c, flags, "with the suite's own options") == ANSWER_FAILS;
}

/* Below zero if the compiler is older than the suite's release. False if they do not compare. */
static bool compare_with_release(const struct diagnoser *diagnoser,
                                 const struct toolchain *toolchain, int *order)
{
    const struct suite *suite = diagnoser->options->suite;

    if (!suite || !suite->release || !text_equal(suite->compiler, toolchain->family->name))
        return false;
    *order = version_compare(toolchain->info.compiler.version, suite->release);
    return true;
}

static bool settle_permitted(const struct suite_case *c)
{
    struct diagnoser *diagnoser = c->diagnoser;
    struct arena *arena = diagnoser->arena;
    struct excuse excuse = excuse_find(diagnoser->runner, arena, c->given);
    struct strlist opposites = {0};

    if (!excuse.text)
        return leave_open(c, "It fails only now and then.", "It did so in another way this time.",
                          NULL);
    diagnoser->diagnosis->cause = CAUSE_PERMITTED_OPTIMIZATION;
    diagnoser->diagnosis->confidence = CONFIDENCE_HIGH;
    summarize(diagnoser, arena_printf(arena, "Not a bug: it passes %s.", excuse.text),
              "The test assumes something that these flags take away.");
    for (size_t i = 0; i < excuse.removed.count; i++)
        if (text_matches(excuse.removed.items[i], "-[fm]*"))
            strlist_add(arena, &opposites, flag_opposite(arena, excuse.removed.items[i]));
    struct strlist strict = strlist_concat(arena, opposites, excuse.added);
    struct strlist narrow = flags_without(arena, strict, "-ffp-contract=*");
    bool is_enough = narrow.count &&
                     answer_under(c, strlist_concat(arena, c->given->recipe.flags, narrow), NULL) ==
                         ANSWER_PASSES;
    if (strict.count)
        *LIST_PUSH(arena, &diagnoser->diagnosis->workarounds) = is_enough ? narrow : strict;
    return true;
}

/* For observations that speak for themselves. */
static bool settle_by_weighing(struct diagnoser *diagnoser, const char *remark)
{
    struct weighed_verdict verdict = weigh(diagnoser->arena, &diagnoser->seen);

    verdict_describe(diagnoser->arena, &diagnoser->seen, &verdict, diagnoser->diagnosis);
    if (remark)
        summarize(diagnoser, diagnoser->diagnosis->summary, remark);
    return true;
}

/* Has a compiler at least as new as the suite build it, if one is being tested. */
static enum test_answer ask_release(const struct suite_case *c, const char **witness)
{
    struct diagnoser *diagnoser = c->diagnoser;
    struct toolchain_list later = diagnoser_witnesses(diagnoser, WITNESS_LATER_VERSION);
    const struct toolchain *nearest = NULL;
    int order;

    for (size_t i = 0; i < later.all.count; i++)
        if (compare_with_release(diagnoser, later.all.items[i], &order) && order >= 0)
            nearest = later.all.items[i];
    if (!nearest)
        return ANSWER_NONE;
    *witness = tool_describe(diagnoser->arena, &nearest->info.compiler);
    return experiment_try(diagnoser, trial_by(diagnoser, nearest, NULL), "compiler",
                          arena_printf(diagnoser->arena, "built by %s", nearest->label))
        ->answer;
}

static void add_evidence(const struct suite_case *c, const char *sentence)
{
    strlist_add(c->diagnoser->arena, &c->diagnoser->diagnosis->evidence_for, sentence);
}

/* `witness` is a newer compiler that passes, or NULL. */
static bool accuse(const struct suite_case *c, bool passes_unoptimized, const char *witness)
{
    struct diagnoser *diagnoser = c->diagnoser;
    struct diagnosis *diagnosis = diagnoser->diagnosis;
    struct arena *arena = diagnoser->arena;
    bool in_library = c->signs.is_about_library && !passes_unoptimized;

    diagnosis->cause = CAUSE_TOOLCHAIN_BUG;
    diagnosis->component = in_library ? COMPONENT_RUNTIME : COMPONENT_COMPILER;
    diagnosis->confidence = CONFIDENCE_LOW + passes_unoptimized + (witness != NULL);
    add_evidence(c, arena_printf(arena,
                                 "It is a test of %s, a later release, and fails under the options "
                                 "that the suite gives it.",
                                 c->release));
    if (witness)
        add_evidence(c, arena_printf(arena, "It passes with %s.", witness));
    if (passes_unoptimized)
        add_evidence(c, "It passes unoptimized.");
    if (observed_kind(diagnoser, OBSERVED_NO_FAULT, ANSWER_NONE))
        add_evidence(c, "It draws no report from the sanitizers.");
    if (c->signs.cites_bug)
        add_evidence(c, "It cites a bug report.");
    if (!passes_unoptimized)
        strlist_add(arena, &diagnosis->evidence_against,
                    "It fails unoptimized too, as it would if the report had asked for something "
                    "new. The report says which it was.");
    summarize(diagnoser,
              arena_printf(arena, "Likely a bug in %s%s.", in_library ? "a library of " : "",
                           diagnoser->seen.compiler),
              diagnosis->evidence_for.items[0]);
    if (passes_unoptimized)
        find_workarounds(diagnoser, &(struct weighed_verdict){.cause = CAUSE_TOOLCHAIN_BUG});
    return true;
}

static bool ignores_a_part(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    enum dialect dialect = diagnoser->toolchain->family->dialect;
    struct strlist flags = flags_without(arena, diagnoser->trial.recipe.flags, "-w");

    if (language_is_fortran(diagnoser->language) ||
        (dialect != DIALECT_GCC && dialect != DIALECT_CLANG))
        return false;
    strlist_extend(
        arena, &flags,
        strlist_words(arena, dialect == DIALECT_GCC ? GCC_IGNORES_NOTHING : CLANG_IGNORES_NOTHING));
    return experiment_with_flags(diagnoser, flags, NULL)->answer == ANSWER_NONE;
}

/* Whether the compiler's own suite had the test already. GCC N is branched in April of 2010 + N. */
static bool predates_compiler(const struct diagnoser *diagnoser)
{
    const char *added = diagnoser->variant->reproducer->origin.added;
    long major = strtol(diagnoser->toolchain->info.compiler.version, NULL, 10);

    return added && strcmp(added, arena_printf(diagnoser->arena, "%ld-04", 2010 + major)) < 0;
}

static bool only_prints_otherwise(const struct diagnoser *diagnoser)
{
    const struct check_value *status =
        result_check(&diagnoser->failing->got.result, EXIT_CHECK_NAME);

    return diagnoser->variant->output_pattern && status && !status->got;
}

/* The compiler is older than the suite, and fails the test as it was written. */
static bool settle_older(const struct suite_case *c)
{
    struct diagnoser *diagnoser = c->diagnoser;
    struct arena *arena = diagnoser->arena;
    const char *witness = NULL, *read_test = "Read the test, and the report that it cites.";
    enum test_answer newer = ask_release(c, &witness);

    if (newer == ANSWER_FAILS)
        return leave_open(c, "A compiler as new as the suite fails it too.",
                          arena_printf(arena, "That is %s.", witness),
                          "Look for something that the test needs and this machine lacks.");
    witness = newer == ANSWER_PASSES ? witness : NULL;
    if (experiment_unoptimized(diagnoser)->answer == ANSWER_PASSES) {
        if (predates_compiler(diagnoser) && !witness)
            return false;
        sanitize_with_suspect(diagnoser);
        return !observed_kind(diagnoser, OBSERVED_FAULT, ANSWER_NONE) && accuse(c, true, witness);
    }
    if (diagnoser->seen.outcome == OUTCOME_TIMEOUT && !witness)
        return leave_open(c, "It may only be slow.", "No build of it ends in time.",
                          arena_printf(arena, "Name %s or later too, with --cc.", c->release));
    if (only_prints_otherwise(diagnoser))
        return leave_open(c, "It may expect a message that this compiler words in another way.",
                          "It ends well, and only what it prints differs, unoptimized too.",
                          COMPARE_OUTPUT);
    if (c->signs.needs_machine && !witness)
        return leave_open(c, "It may need something that this machine or the sandbox lacks.",
                          arena_printf(arena, "It uses %s.", c->signs.needs_machine),
                          arena_printf(arena, "Name %s or later too, with --cc.", c->release));
    if (c->signs.new_rule || !c->signs.cites_bug)
        return leave_open(c, NEWER_FEATURE,
                          c->signs.new_rule
                              ? arena_printf(arena, "It cites %s.", c->signs.new_rule)
                              : "It fails unoptimized too, and cites no bug report for that.",
                          read_test);
    if (predates_compiler(diagnoser) && !c->signs.is_one_case)
        return leave_open(
            c, "It may have been changed to expect something new.",
            "It is older than this compiler, whose own release passed it in an earlier form.",
            read_test);
    if (!c->signs.is_about_library && ignores_a_part(diagnoser))
        return leave_open(c, NEWER_FEATURE, IGNORED_PART, read_test);
    /* A bug in gfortran or in a library is itself what a sanitizer would report. */
    if (!language_is_fortran(diagnoser->language) && !c->signs.is_about_library)
        sanitize_with_suspect(diagnoser);
    if (observed_kind(diagnoser, OBSERVED_FAULT, ANSWER_NONE))
        return leave_open(c, "It may hold undefined behaviour on purpose.",
                          "It draws a report from this compiler's own sanitizers.", read_test);
    return accuse(c, false, witness);
}

/* The user's flags that might change what the test means, and without which it passes. */
static struct strlist doubtful_flags(const struct suite_case *c)
{
    struct arena *arena = c->diagnoser->arena;
    struct flag_list flags = flags_parse(arena, c->given->recipe.flags);
    struct strlist doubtful = {0}, plain = {0};

    for (size_t i = 0; i < flags.count; i++)
        strlist_extend(arena,
                       flags.items[i].class == FLAG_NO_EFFECT ||
                               text_matches(flags.items[i].text, ONLY_STEERS_CODE)
                           ? &plain
                           : &doubtful,
                       flags.items[i].words);
    return doubtful.count &&
                   answer_under(c, plain, "with only the flags that steer the code") != ANSWER_FAILS
               ? doubtful
               : (struct strlist){0};
}

/* No release is known to pass the test where this compiler fails it. */
static bool settle_unvouched(const struct suite_case *c)
{
    struct diagnoser *diagnoser = c->diagnoser;
    struct arena *arena = diagnoser->arena;
    const struct suite *suite = diagnoser->options->suite;
    const char *own = suite ? suite->compiler : c->given->recipe.variant->reproducer->origin.suite;
    const char *foreign = arena_printf(arena, "It may rely on what only %s does.", own);
    const char *read_test = "Read the test, and the compiler's manual on what it uses.";
    bool is_foreign = !text_equal(own, diagnoser->toolchain->family->name);
    struct strlist doubtful = doubtful_flags(c);

    diagnoser->seen.is_foreign = is_foreign;
    if (doubtful.count)
        return leave_open(c, "It fails only under flags that it was not written for.",
                          arena_printf(arena, "They are %s.", strlist_join(arena, doubtful, " ")),
                          "Read whether those flags change what the test expects.");
    if (experiment_unoptimized(diagnoser)->answer != ANSWER_PASSES)
        return leave_open(
            c, is_foreign ? foreign : "It may expect what this release or machine does otherwise.",
            "It does not pass unoptimized either.", read_test);
    if (!language_is_fortran(diagnoser->language) &&
        experiment_adding_flags(diagnoser, STRLIST("-fno-builtin"), "with library calls as written")
                ->answer == ANSWER_PASSES)
        return leave_open(c, "It may count on a library call that a compiler may leave out.",
                          "It passes with -fno-builtin.", read_test);
    return is_foreign && ignores_a_part(diagnoser) &&
           leave_open(c, foreign, IGNORED_PART, read_test);
}

bool suite_test_settle(struct diagnoser *diagnoser, const struct failure *failure)
{
    struct arena *arena = diagnoser->arena;
    const struct suite *suite = diagnoser->options->suite;
    const struct result *got = &diagnoser->failing->got.result;
    struct suite_case c = {diagnoser, failure->trial};
    int order;

    if (failure->outcome == OUTCOME_DIFFERS)
        return settle_permitted(&c);
    if (got->outcome == OUTCOME_COMPILER_CRASH)
        return settle_by_weighing(diagnoser, arena_printf(arena, "Here %s", got->reason));
    if (got->outcome == OUTCOME_FLAKY || failure->outcome == OUTCOME_FLAKY)
        return leave_open(&c, "It fails only now and then.", "One binary both passes and fails.",
                          "Give its files to `culprit-agent try`.");
    swap_assembler(diagnoser);
    if (observed_kind(diagnoser, OBSERVED_OTHER_ASSEMBLER, ANSWER_PASSES))
        return settle_by_weighing(diagnoser, NULL);
    if (diagnoser->variant->should_fail)
        return leave_open(&c, "It may expect a check or a message that this compiler lacks.",
                          "The program is faulty on purpose, and is meant to end with an error.",
                          COMPARE_OUTPUT);
    c.signs = text_signs_of(arena, diagnoser->variant, got->log);
    if (c.signs.asks_compiler)
        return leave_open(&c, "It may only expect more of the optimizer than the language does.",
                          arena_printf(arena, "It uses %s.", c.signs.asks_compiler),
                          "Read whether the answer that it got is one that is documented.");
    if (got->outcome == OUTCOME_CRASH)
        raise_limits(diagnoser);
    if (observed_kind(diagnoser, OBSERVED_OUT_OF_STACK, ANSWER_NONE))
        return settle_by_weighing(diagnoser, NULL);
    if (!compare_with_release(diagnoser, diagnoser->toolchain, &order) || order >= 0 ||
        !fails_as_written(&c))
        return settle_unvouched(&c);
    c.release = arena_printf(arena, "%s %s", suite->compiler, suite->release);
    return settle_older(&c);
}

void suite_test_verify_workarounds(struct diagnoser *diagnoser, const struct trial *given)
{
    struct suite_case c = {diagnoser, given};
    struct diagnosis *diagnosis = diagnoser->diagnosis;
    size_t kept = 0;

    for (size_t i = 0; i < diagnosis->workarounds.count; i++) {
        struct strlist workaround = diagnosis->workarounds.items[i];

        if (answer_under(&c, strlist_concat(diagnoser->arena, given->recipe.flags, workaround),
                         NULL) == ANSWER_PASSES)
            diagnosis->workarounds.items[kept++] = workaround;
    }
    diagnosis->workarounds.count = kept;
}
