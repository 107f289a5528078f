/* The first runs of a project: which tests fail, under which flags, and which units they use. */
#include <ctype.h>
#include <string.h>

#include "agent/diagnose/units.h"
#include "agent/project/project.h"
#include "agent/project/symbols.h"
#include "agent/toolchain/paths.h"
#include "common/base/text.h"

/* For a folder's or a file's name, in lower case. */
#define TEST_NAMES "test* *[-_.]test* *tests tst* t check checks check[-_.]* unittest*"

/* Under these a compiler may take `isnan(x)` or `(a + b) - a == b` as known. */
#define BLINDING_PERMITS                                                                           \
    (PERMIT_BIT(PERMIT_FINITE_ONLY) | PERMIT_BIT(PERMIT_REASSOCIATE) |                             \
     PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS))

static bool is_named_as_test(struct arena *arena, const char *unit)
{
    char *name = arena_strdup(arena, unit[0] == '/' ? path_name(unit) : unit);

    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    struct strlist parts = strlist_split(arena, name, "/");
    for (size_t i = 0; i < parts.count; i++)
        if (text_matches(parts.items[i], TEST_NAMES))
            return true;
    return false;
}

static void choose_language(struct project *project)
{
    size_t counts[LANGUAGE_COUNT] = {0};

    for (size_t i = 0; i < project->units.count; i++)
        counts[project->units.items[i]->calls.all.items[0].driver] +=
            !project->units.items[i]->is_idle;
    for (enum language language = 0; language < LANGUAGE_COUNT; language++)
        if (counts[language] > counts[project->language])
            project->language = language;
}

static void find_test_units(struct project *project)
{
    struct arena arena = {0};
    struct symbol_table symbols = symbols_read(&arena, project->calls);

    for (size_t i = 0; i < project->units.count; i++) {
        struct project_unit *unit = project->units.items[i];

        unit->is_test =
            is_named_as_test(&arena, unit->name) || unit_defines(&symbols, unit->name, "main");
    }
    arena_free(&arena);
}

bool project_with_strict_tests(struct project *project, const struct trial *trial,
                               struct trial *strict)
{
    struct arena *arena = project->arena;
    bool has_other = false, is_changed = false;

    *strict = *trial;
    for (size_t i = 0; i < project->units.count; i++) {
        const struct project_unit *unit = project->units.items[i];
        struct unit_override build = trial_unit(trial, unit->name);
        enum language language = unit->calls.all.items[0].driver;

        if (unit->is_idle || !build.toolchain->drivers[language].count)
            continue;
        permit_set permits = toolchain_resolve(build.toolchain, language, build.flags)->permits &
                             ~toolchain_resolve(build.toolchain, language, STRLIST("-O2"))->permits;
        has_other |= !unit->is_test;
        if (!unit->is_test || !(permits & BLINDING_PERMITS))
            continue;
        /* Contraction blinds nothing, and a test may rightly share it with the code under test. */
        const char *unfused = experiment_flags_of(build.toolchain)->no_contraction;
        struct strlist flags = flags_made_strict(arena, build.toolchain, language, build.flags);
        build.flags = strlist_has(build.flags, unfused)
                          ? flags
                          : strlist_without(arena, flags, STRLIST(unfused));
        *strict = trial_overriding(arena, *strict, unit->name, build);
        is_changed = true;
    }
    return is_changed && has_other;
}

struct suite_run project_judge(struct project *project, const struct trial *trial,
                               enum run_scope scope, const char *purpose)
{
    struct trial strict;

    if (!project_with_strict_tests(project, trial, &strict))
        return project_run(project, trial, scope, purpose);
    if (scope == RUN_WHOLE_SUITE || project->blinded.count < project->failing.count) {
        struct suite_run run = project_run(project, trial, scope, purpose);

        if (run.outcome != OUTCOME_PASS || trial->repeat)
            return run;
    }
    return project_run(project, &strict, scope, "with strict tests");
}

/* A makefile may name its compiler by a path, or find its programs up to date. */
static bool insist_on_compilers(struct project *project)
{
    struct build_tree *tree = &project->tree;

    if (project->units.count || project->request->system != &make_system ||
        project->request->is_broken || project->costs.builds > 1)
        return false;
    tree->make_arguments = strlist_concat(project->arena, tree->make_arguments, STRLIST("-B"));
    for (const char *const *name = STRLIST("CC", "CXX", "FC", "F77").items; *name; name++)
        if (environment_get(tree->environment, *name))
            strlist_add(project->arena, &tree->make_arguments,
                        arena_printf(project->arena, "%s=%s", *name,
                                     environment_get(tree->environment, *name)));
    project->costs.builds = 0;
    return true;
}

static void look_for_blinded_tests(struct project *project)
{
    struct arena *arena = project->arena;
    struct trial strict;

    if (project->first.reason || !project_with_strict_tests(project, &project->trial, &strict) ||
        (project->request->script && project->failing.count))
        return;
    struct suite_run run = project_run(project, &strict, RUN_WHOLE_SUITE, "with strict tests");
    project_remember(project, &strict, run);
    project->blinded = strlist_without(arena, tests_failing(arena, run.tests), project->failing);
    if (!project->failing.count && project->blinded.count)
        project->first = run;
    project->failing = strlist_concat(arena, project->failing, project->blinded);
}

/* The calls as they are with the flags last. */
static struct compiler_calls calls_in_effect(struct project *project)
{
    struct compiler_calls calls = {0};

    for (size_t i = 0; i < project->calls.all.count; i++) {
        struct compiler_call *call = LIST_PUSH(project->arena, &calls.all);

        *call = project->calls.all.items[i];
        if (call->unit && project->puts_asked_last)
            call->options = strlist_concat(project->arena, call->options, project->asked);
    }
    return calls;
}

void project_survey(struct project *project)
{
    struct arena *arena = project->arena;
    const char *purpose = project->puts_asked_last ? "with the flags last" : NULL;

    project->first = project_run(project, &project->trial, RUN_WHOLE_SUITE, purpose);
    if (insist_on_compilers(project))
        project->first = project_run(project, &project->trial, RUN_WHOLE_SUITE, purpose);
    if (!project->request->script && !project->units.count && !project->first.reason)
        project->first = (struct suite_run){
            OUTCOME_SKIPPED, "its build compiles nothing with the compiler that it was given; "
                             "take out any line that names a compiler by its path"};
    if (!project->puts_asked_last)
        project->overrides = flags_overridden(arena, project->calls, project->asked);
    project->trial.recipe.flags = flags_in_effect(arena, calls_in_effect(project), project->asked);
    project_remember(project, &project->trial, project->first);
    choose_language(project);
    /* The project's own flags may be for another CPU. */
    const char *obstacle = project_obstacle(project, &project->trial);
    if (obstacle && outcome_misbehaves(project->first.outcome))
        project->first = (struct suite_run){OUTCOME_SKIPPED, obstacle};
    project->failing = tests_failing(arena, project->first.tests);
    find_test_units(project);
    look_for_blinded_tests(project);
}

/* libtool puts a script in a program's place, and the program in .libs. */
static bool runs_program(struct arena *arena, const struct test_result *test, const char *program)
{
    const char *folder = path_parent(arena, program);
    const char *wrapper = text_ends(folder, "/.libs")
                              ? arena_printf(arena, "%s/../%s", folder, path_name(program))
                              : program;

    for (size_t i = 0; i < test->command.count; i++)
        if (path_same_file(test->command.items[i], wrapper) ||
            strstr(test->command.items[i], arena_printf(arena, "=%s", program)))
            return true;
    return false;
}

/* The links of the programs that the failing tests name. If one names none, every program's. */
static struct compiler_calls find_programs(struct project *project, bool *are_named)
{
    struct compiler_calls named = {0}, every = {0};
    struct arena *arena = project->arena;
    struct test_results tests = project->first.tests;
    struct strlist served = {0};

    for (size_t c = 0; c < project->calls.all.count; c++) {
        const struct compiler_call *call = &project->calls.all.items[c];
        bool is_named = false;

        if (call->unit || call->is_shared)
            continue;
        for (size_t t = 0; t < tests.all.count; t++)
            if (strlist_has(project->failing, tests.all.items[t].name) &&
                runs_program(arena, &tests.all.items[t], call->output)) {
                strlist_add_unique(arena, &served, tests.all.items[t].name);
                is_named = true;
            }
        *LIST_PUSH(arena, &every.all) = *call;
        if (is_named)
            *LIST_PUSH(arena, &named.all) = *call;
    }
    *are_named = served.count == project->failing.count;
    return *are_named ? named : every;
}

static void set_idle_units(struct project *project, bool narrows)
{
    struct arena arena = {0};
    struct map linked = {0};
    bool are_named = false;
    struct compiler_calls programs = find_programs(project, &are_named);

    if (narrows) {
        struct symbol_table symbols = symbols_read(&arena, project->calls);

        linked = units_linked_into(&arena, &symbols, programs);
    }
    project->is_narrowed = linked.count && linked.count < project->units.count;
    project->programs = narrows && are_named ? programs : (struct compiler_calls){0};
    for (size_t i = 0; i < project->units.count; i++)
        project->units.items[i]->is_idle =
            project->is_narrowed && !map_get(&linked, project->units.items[i]->name);
    arena_free(&arena);
}

/* The failing tests that fail unoptimized and with strict floating point too. */
static struct strlist failing_regardless(struct project *project, enum run_scope scope)
{
    struct arena *arena = project->arena;
    const struct experiment_flags *table = experiment_flags_of(project->toolchain);
    struct trial plain = project->trial;

    plain.recipe.flags =
        flags_made_strict(arena, project->toolchain, project->language, plain.recipe.flags);
    strlist_add_unique(arena, &plain.recipe.flags, table->no_contraction);
    strlist_extend(arena, &plain.recipe.flags, strlist_words(arena, table->unoptimized));
    struct strlist failing = tests_failing(arena, project_run(project, &plain, scope, NULL).tests);
    return strlist_without(arena, failing, strlist_without(arena, failing, project->failing));
}

/* The symbols do not show all that a test runs. But a test that passes once the other units are
 * unoptimized has its cause among those. */
void project_narrow(struct project *project)
{
    struct arena *arena = project->arena;
    bool narrows = !project->request->rebuilds_all;

    if (project->first.outcome == OUTCOME_COMPILER_CRASH)
        return;
    set_idle_units(project, narrows);
    if (project->request->script && !project->is_narrowed)
        return;
    struct strlist broken = failing_regardless(project, RUN_EACH_FAILING_TEST);
    if (broken.count && project->is_narrowed) {
        set_idle_units(project, false);
        struct strlist wholly =
            project->request->script ? broken : failing_regardless(project, RUN_EACH_FAILING_TEST);

        narrows = wholly.count == broken.count && wholly.count < project->failing.count;
        broken = wholly;
    }
    /* A test may only check what another has written, which is then still the first run's. */
    if (broken.count && project->first.tests.all.count > project->failing.count) {
        struct strlist among_all = failing_regardless(project, RUN_WHOLE_SUITE);

        if (among_all.count < broken.count) {
            project->runs_every_test = true;
            project->tests_by_programs = (struct map){0};
            narrows = false;
            set_idle_units(project, narrows);
            broken = among_all;
        }
    }
    if (!project->request->script)
        project->set_aside = broken;
    if (broken.count && broken.count < project->failing.count) {
        project->failing = strlist_without(arena, project->failing, broken);
        project->blinded = strlist_without(arena, project->blinded, broken);
        set_idle_units(project, narrows);
    }
    choose_language(project);
}
