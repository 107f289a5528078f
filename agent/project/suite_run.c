/* Builds a project and runs its tests once, and reads what the shim and the tests have recorded. */
#include <string.h>

#include "agent/project/run_steps.h"
#include "agent/runner/includes.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum {
    TIMEOUT_MS_MIN = 10 * 1000,
    TARGET_TIMEOUT_MS_MIN = 2 * 60 * 1000,
    SLOWDOWN_MAX = 10,
    UNOPTIMIZED_SLOWDOWN_MAX = 100
};

struct suite_run project_in_trouble(struct project *project, const char *what)
{
    struct project_request *request = project->request;

    if (!request->is_broken)
        error_set(&request->trouble, "%s%s", what,
                  request->script ? "; the same command goes on from here" : "");
    request->is_broken = true;
    return (struct suite_run){OUTCOME_SKIPPED, request->trouble.message};
}

const char *project_log_end(struct project *project)
{
    const struct buffer *log = &project->tree.log;
    const char *start = log->size > LOG_BYTES_MAX ? log->data + log->size - LOG_BYTES_MAX : NULL;

    if (start && strchr(start, '\n') && strchr(start, '\n')[1])
        start = strchr(start, '\n') + 1;
    return log->size ? text_from_output(project->arena, start ? start : log->data, LOG_BYTES_MAX)
                     : NULL;
}

static bool is_known(const struct project *project, const struct compiler_call *call)
{
    const struct project_unit *unit =
        call->unit ? map_get(&project->units_by_name, call->unit) : NULL;

    /* A script may build in a new folder each time. */
    for (size_t i = 0; unit && i < unit->calls.all.count; i++)
        if (text_equal(unit->calls.all.items[i].output, call->output) ||
            (project->request->script && project->costs.builds > 1))
            return true;
    return !call->unit && map_get(&project->links_by_output, call->output);
}

static const char *moved(struct arena *arena, const char *text, const char *from, const char *to)
{
    const char *at = strstr(text, from);

    return at ? arena_printf(arena, "%.*s%s%s", (int)(at - text), text, to, at + strlen(from))
              : text;
}

/* The call as it would be in the project's own folder, since the copy may be gone. */
static struct compiler_call moved_home(struct project *project, struct compiler_call call)
{
    struct arena *arena = project->arena;
    const char *from = call.copy_root, *to = project->tree.source;

    if (!from || !project->request->script)
        return call;
    call.folder = moved(arena, call.folder, from, to);
    call.source.path = path_from(arena, to, call.unit);
    for (size_t i = 0; i < call.options.count; i++)
        call.options.items[i] = moved(arena, call.options.items[i], from, to);
    return call;
}

static void learn_calls(struct project *project, const struct shim_plan *plan,
                        struct compiler_calls calls)
{
    struct arena *arena = project->arena;

    for (size_t i = 0; i < calls.all.count; i++) {
        const struct compiler_call *call = &calls.all.items[i];

        project->costs.reused += call->unit && call->is_reused;
        project->costs.compiled += call->unit && !call->is_reused;
        /* A script that stops at a failure compiles more once it passes. What it compiles outside
         * its folder may have another name each time. */
        bool is_passing_name = project->request->script && project->costs.builds > 1 &&
                               (!call->unit || call->unit[0] == '/');
        if (is_known(project, call) || is_passing_name ||
            (call->failure.outcome && call->failure.outcome != OUTCOME_COMPILER_CRASH))
            continue;
        *LIST_PUSH(arena, &project->calls.all) = *call;
        if (!call->unit) {
            map_put(arena, &project->links_by_output, call->output, project);
            continue;
        }
        struct project_unit *unit =
            MAP_ENTRY(arena, &project->units_by_name, call->unit, struct project_unit);
        if (!unit->name)
            *LIST_PUSH(arena, &project->units) = unit;
        unit->name = call->unit;
        unit->built_for = unit_build_digest(project, plan, unit);
        *LIST_PUSH(arena, &unit->calls.all) = moved_home(project, *call);
    }
}

/* The compile or link that ended the build, or NULL. A test may also compile what must not compile,
 * and a script may ask what the compiler accepts. */
static const struct compiler_call *fatal_call(const struct project *project,
                                              struct compiler_calls calls, bool may_be_any)
{
    const struct compiler_call *last = NULL;

    for (size_t i = 0; i < calls.all.count; i++) {
        const struct compiler_call *call = &calls.all.items[i];

        if (call->failure.outcome && (is_known(project, call) || call->failure.machine_trouble ||
                                      call->failure.outcome == OUTCOME_COMPILER_CRASH))
            return call;
        if (call->failure.outcome && !last)
            last = call;
        else if (!call->failure.outcome && !call->unit)
            last = NULL;
    }
    return may_be_any ? last : NULL;
}

struct suite_run suite_conclude(struct project *project, struct suite_run run, struct strlist names)
{
    struct test_results all = run.tests;
    const char *untested = project->request->script ? "the script skipped it" : "no test was run";

    if (run.reason)
        return run;
    run = (struct suite_run){OUTCOME_SKIPPED, .log = run.log};
    for (size_t i = 0; i < all.all.count; i++) {
        const struct test_result *test = &all.all.items[i];

        if (names.count ? !strlist_has(names, test->name)
                        : strlist_has(project->set_aside, test->name))
            continue;
        *LIST_PUSH(project->arena, &run.tests.all) = *test;
        if (test->outcome != OUTCOME_SKIPPED && !outcome_misbehaves(run.outcome))
            run.outcome = test->outcome;
        if (test->cannot_start)
            untested = "no test could be started";
    }
    if (run.outcome == OUTCOME_SKIPPED)
        run.reason = untested;
    return run;
}

/* Whether a failure cannot be pinned on a program, and so may be one of building it. */
static bool fails_as_a_whole(struct suite_run run)
{
    for (size_t i = 0; i < run.tests.all.count; i++)
        if (outcome_misbehaves(run.tests.all.items[i].outcome) &&
            run.tests.all.items[i].command.count)
            return false;
    return true;
}

/* A script that compiles under other names each time cannot have one unit built in another way. */
static bool has_missed_override(const struct trial *trial, const struct project *project,
                                struct compiler_calls calls, bool passes)
{
    struct arena arena = {0};
    struct map seen = {0};
    bool has_missed = false, has_new_names = false;

    for (size_t i = 0; i < calls.all.count; i++) {
        const char *unit = calls.all.items[i].unit;

        if (unit)
            map_put(&arena, &seen, unit, &seen);
        has_new_names |= unit && !map_get(&project->units_by_name, unit);
    }
    for (size_t i = 0; i < trial->recipe.overrides.capacity; i++)
        has_missed |= trial->recipe.overrides.slots[i].key &&
                      !map_get(&seen, trial->recipe.overrides.slots[i].key);
    arena_free(&arena);
    /* One that fails may have stopped before it came to the unit. */
    return project->request->script && has_missed && (passes || has_new_names);
}

/* An experiment may make a test hang, or only make it slower. A script may stop at its first
 * failure, so only a pass tells how long it needs. */
static int64_t time_limit_ms(const struct project *project, const struct trial *trial)
{
    const struct map *overrides = &trial->recipe.overrides;
    bool is_slow = strlist_has(trial->recipe.flags, "-O0") || trial->launcher.environment.count;

    if (project->request->timeout_ms || project->costs.builds == 1 ||
        (project->request->script && !project->costs.has_passed))
        return project->request->timeout_ms;
    for (size_t i = 0; i < overrides->capacity; i++) {
        const struct unit_override *build = overrides->slots[i].value;

        is_slow |= overrides->slots[i].key && strlist_has(build->flags, "-O0");
    }
    /* A plain target may have stopped at its first failure, long before a pass would end. */
    return (project->request->system != &make_system ? TIMEOUT_MS_MIN : TARGET_TIMEOUT_MS_MIN) +
           (is_slow ? UNOPTIMIZED_SLOWDOWN_MAX : SLOWDOWN_MAX) * project->costs.usual_tests_ms;
}

/* `built` are the compiler's calls before the tests. A run with a sanitizer is made for what it
 * prints, and a repeat to see the answer again. */
static struct test_results run_tests(struct project *project, const struct trial *trial,
                                     enum run_scope scope, struct compiler_calls built)
{
    const struct project_request *request = project->request;
    const char *programs = request->rebuilds_all || request->script || project->tests_compile
                               ? NULL
                               : programs_digest(project, trial, built);
    const struct test_results *known =
        programs ? map_get(&project->tests_by_programs, programs) : NULL;

    if (known && scope == RUN_FAILING_TESTS && !trial->repeat && !trial->launcher.environment.count)
        return *known;
    project->tree.test_timeout_ms = time_limit_ms(project, trial);
    project->tree.stops_at_failure = scope == RUN_FAILING_TESTS && !project->runs_every_test;
    project->costs.test_runs++;
    struct test_results tests =
        request->system->test(&project->tree, project_tests(project, scope));
    if (programs)
        *MAP_ENTRY(project->arena, &project->tests_by_programs, programs, struct test_results) =
            tests;
    return tests;
}

struct suite_run suite_build_and_test(struct project *project, const struct trial *trial,
                                      const struct shim_plan *plan, enum run_scope scope)
{
    const struct build_system *system = project->request->system;
    struct build_tree *tree = &project->tree;
    struct strlist names = project_tests(project, scope);
    struct compiler_calls none = {0};
    struct suite_run run = {0};
    int64_t started_ms = clock_ms();
    bool is_built =
        !system->build || system->build(tree, scope == RUN_WHOLE_SUITE ? none : project->programs);

    if (project->costs.builds == 1)
        project->costs.first_build_ms = clock_ms() - started_ms;
    struct compiler_calls built = compiler_calls_read(project->arena, project->shim_folder);
    /* A makefile's first target may run the tests too. */
    if (!is_built && !tree->trouble && !system->tracks_dependencies)
        is_built = built.all.count && !fatal_call(project, built, true);
    started_ms = clock_ms();
    if (is_built && !tree->trouble)
        run.tests = run_tests(project, trial, scope, built);
    int64_t tests_ms = clock_ms() - started_ms;
    struct compiler_calls calls = compiler_calls_read(project->arena, project->shim_folder);
    project->tests_compile |= calls.all.count > built.all.count;
    run.log = project_log_end(project);
    struct suite_run judged = suite_conclude(project, run, names);
    const struct compiler_call *fatal =
        judged.outcome == OUTCOME_PASS
            ? NULL
            : fatal_call(project, calls, project->costs.builds == 1 && fails_as_a_whole(judged));

    if (project->costs.builds == 1 ||
        (project->request->script && judged.outcome != OUTCOME_TIMEOUT &&
         tests_ms > project->costs.usual_tests_ms))
        project->costs.usual_tests_ms = tests_ms;
    project->costs.has_passed |= judged.outcome == OUTCOME_PASS;
    learn_calls(project, plan, calls);
    if (tree->trouble && tree->script && !process_cancelled())
        log_note("Its output ended with:\n%s", run.log);
    if (tree->trouble || (fatal && fatal->failure.machine_trouble))
        return project_in_trouble(project, tree->trouble ? tree->trouble : fatal->failure.reason);
    if (fatal)
        return (struct suite_run){project->costs.builds == 1 ||
                                          project->first.outcome == OUTCOME_COMPILER_CRASH
                                      ? fatal->failure.outcome
                                      : OUTCOME_BUILD_ERROR,
                                  arena_printf(project->arena, "%s does not build: %s",
                                               fatal->unit ? fatal->unit : path_name(fatal->output),
                                               fatal->failure.reason),
                                  run.log};
    if (!is_built)
        return (struct suite_run){OUTCOME_BUILD_ERROR, "it does not build", run.log};
    if (has_missed_override(trial, project, calls, judged.outcome == OUTCOME_PASS))
        return (struct suite_run){OUTCOME_SKIPPED, "the script did not compile the same files"};
    return run;
}
