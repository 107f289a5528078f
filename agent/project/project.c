#include "agent/project/project.h"

#include <unistd.h>

#include "agent/diagnose/units.h"
#include "agent/process/scratch.h"
#include "agent/project/build_progress.h"
#include "agent/project/run_steps.h"
#include "agent/project/source_copy.h"
#include "agent/reporting/table.h"
#include "agent/runner/includes.h"
#include "agent/toolchain/paths.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { FLAGS_SHOWN_MAX = 8 };

/* The notes hold this if the script's compiles go through the shim. */
#define HAS_UNITS_KEY "has_units"

#define HEX "[0-9a-f]"

enum language first_language(const struct toolchain *toolchain)
{
    return toolchain->drivers[LANGUAGE_C].count ? LANGUAGE_C : LANGUAGE_FORTRAN;
}

bool project_open(struct project *project)
{
    struct project_request *request = project->request;
    struct arena *arena = project->arena;
    struct build_tree *tree = &project->tree;
    struct shim_plan plan;
    struct error error;

    project->trial =
        (struct trial){{.toolchain = project->toolchain, .flags = project->asked}, .gpu = NO_GPU};
    project->language = first_language(project->toolchain);
    project->first =
        (struct suite_run){OUTCOME_SKIPPED, project_obstacle(project, &project->trial)};
    if (project->first.reason)
        return false;
    const char *scratch = scratch_make(arena, &error);
    project->scratch = scratch ? path_real(arena, scratch) : NULL;
    project->shim_folder = arena_printf(arena, "%s/shim", scratch ? project->scratch : "");
    *tree = (struct build_tree){arena,
                                request->script || !scratch
                                    ? request->folder
                                    : arena_printf(arena, "%s/source", project->scratch),
                                arena_printf(arena, "%s/build", scratch ? project->scratch : ""),
                                request->script,
                                request->setup_arguments,
                                .jobs = request->runner->jobs};
    if (!scratch || !directory_make(project->shim_folder, &error) ||
        (!request->script && !source_copy(request->folder, tree->source, &error))) {
        project->first = project_in_trouble(project, error.message);
        return false;
    }
    project->roots = strlist_clone(arena, STRLIST(tree->source, project->scratch));
    if (request->script)
        return true;
    log_note("Configuring for %s with %s.", project->toolchain->label,
             flags_text(arena, project->asked));
    if (!project_prepare(project, &project->trial, &plan, &error)) {
        project->first = project_in_trouble(project, error.message);
        return false;
    }
    if (request->system->configure(tree))
        return true;
    project->first = tree->trouble
                         ? project_in_trouble(project, tree->trouble)
                         : (struct suite_run){OUTCOME_BUILD_ERROR, "it does not configure",
                                              project_log_end(project)};
    return false;
}

/* An edited copy of a Fortran source defines a module (see strict_copy.c), and a script builds in
 * the user's own folders. */
static void remove_own_modules(struct project *project)
{
    struct arena arena = {0};
    struct strlist folders = {0};

    for (size_t i = 0; i < project->calls.all.count; i++) {
        const struct compiler_call *call = &project->calls.all.items[i];

        if (call->unit && call->driver == LANGUAGE_FORTRAN)
            strlist_add_unique(&arena, &folders,
                               path_from(&arena, call->folder, module_folder(&arena, call)));
    }
    for (size_t i = 0; i < folders.count; i++) {
        struct strlist modules = path_matches(&arena, folders.items[i],
                                              "/culprit_" HEX HEX HEX HEX HEX HEX HEX HEX ".mod");

        for (size_t m = 0; m < modules.count; m++)
            unlink(modules.items[m]);
    }
    arena_free(&arena);
}

void project_close(struct project *project)
{
    if (project->request->script)
        remove_own_modules(project);
    if (project->scratch)
        scratch_remove(project->scratch);
    buffer_free(&project->tree.log);
}

const char *project_obstacle(struct project *project, const struct trial *trial)
{
    const struct toolchain *toolchain = trial->recipe.toolchain;

    for (size_t i = 0; i < project->units.count; i++) {
        const struct project_unit *unit = project->units.items[i];
        enum language language = unit->calls.all.items[0].driver;

        if (!unit->is_idle && !trial_unit(trial, unit->name).toolchain->drivers[language].count)
            return arena_printf(project->arena, "%s does not compile %s", toolchain->label,
                                language_names[language]);
    }
    const struct resolved_flags *resolved =
        toolchain_resolve(toolchain, project->language, trial->recipe.flags);
    const char *missing =
        isa_first_missing(resolved->isa, &project->request->runner->fingerprint.machine.cpu);
    return resolved->refusal || !missing
               ? resolved->refusal
               : arena_printf(project->arena, "this CPU lacks %s", missing);
}

static const char *run_key(struct project *project, const struct trial *trial)
{
    struct arena *arena = project->arena;
    const struct toolchain *toolchain = trial->recipe.toolchain;
    struct trial plain = {trial->recipe, .launcher = trial->launcher};
    bool is_first = toolchain == project->toolchain &&
                    strlist_equal(trial->recipe.flags, project->trial.recipe.flags);
    struct hash hash;

    /* A script's notes outlast an upgrade, so this key must stay as it is. */
    hash_start(&hash);
    hash_add_list(&hash, STRLIST(toolchain->compiler_key, toolchain->binutils_key));
    hash_add_list(&hash, project_flags_given(project, trial));
    if (trial->repeat)
        hash_add_number(&hash, (uint64_t)trial->repeat);
    if (project->units.count)
        hash_add_text(&hash,
                      arena_printf(arena, "%s %d %d", trial_key(arena, &plain),
                                   project->puts_asked_last, project->is_narrowed && !is_first));
    return hash_finish(&hash, arena);
}

void project_remember(struct project *project, const struct trial *trial, struct suite_run run)
{
    *MAP_ENTRY(project->arena, &project->runs_by_key, run_key(project, trial), struct suite_run) =
        run;
}

/* A script's first run is also what finds its units, so the notes cannot stand in for that. */
static bool recall(struct project *project, const struct trial *trial, struct suite_run *run)
{
    const struct notes *notes = &project->request->notes;
    enum outcome outcome;

    if ((!project->costs.builds && notes_get(notes, HAS_UNITS_KEY, &outcome)) ||
        trial->launcher.environment.count || !notes_get(notes, run_key(project, trial), &outcome))
        return false;
    *run = (struct suite_run){0};
    *LIST_PUSH(project->arena, &run->tests.all) =
        (struct test_result){project->request->script, outcome};
    return true;
}

static const char *name_overridden(struct arena *arena, const struct trial *trial)
{
    const struct map *overrides = &trial->recipe.overrides;

    for (size_t i = 0; overrides->count == 1 && i < overrides->capacity; i++)
        if (overrides->slots[i].key)
            return text_for_terminal(arena, overrides->slots[i].key);
    return count_of(arena, overrides->count, "file");
}

static void announce(struct project *project, const struct trial *trial, const char *purpose)
{
    struct arena *arena = project->arena;
    bool is_first_with_asked_last = project->puts_asked_last && !trial->recipe.flags.count;
    struct strlist flags = is_first_with_asked_last ? project->asked : trial->recipe.flags;
    struct strlist shown = flags;
    size_t others = trial->recipe.overrides.count;

    shown.count = flags.count > FLAGS_SHOWN_MAX ? FLAGS_SHOWN_MAX : flags.count;
    purpose = purpose ? purpose : trial->repeat ? "to be sure" : NULL;
    log_note("Build %d%s%s: %s with %s%s%s", project->request->builds, purpose ? ", " : "",
             purpose ? purpose : "", trial->recipe.toolchain->label, flags_text(arena, shown),
             shown.count < flags.count
                 ? arena_printf(arena, " and %zu more", flags.count - shown.count)
                 : "",
             others ? arena_printf(arena, ", but for %s", name_overridden(arena, trial)) : "");
}

static struct suite_run run_anew(struct project *project, const struct trial *trial,
                                 enum run_scope scope, const char *purpose)
{
    struct project_request *request = project->request;
    struct project_costs before = project->costs;
    struct build_progress progress;
    struct shim_plan plan;
    struct error error;

    request->builds++;
    project->costs.builds++;
    announce(project, trial, purpose);
    if (project->costs.builds > 1 || request->script)
        buffer_free(&project->tree.log);
    if (!project_prepare(project, trial, &plan, &error))
        return project_in_trouble(project, error.message);
    build_progress_start(&progress, project->shim_folder);
    struct suite_run run = suite_build_and_test(project, trial, &plan, scope);
    double seconds = build_progress_finish(&progress);
    enum outcome outcome = suite_conclude(project, run, project_tests(project, scope)).outcome;

    if (request->is_broken)
        return run;
    log_note("  %s%s (%d compiled, %d reused, %.1f s)",
             outcome == OUTCOME_PASS          ? "passes"
             : outcome == OUTCOME_BUILD_ERROR ? "does not build"
             : outcome == OUTCOME_SKIPPED     ? "skipped"
                                              : "fails",
             project->costs.test_runs == before.test_runs && run.tests.all.count
                 ? ", as the same programs did before"
                 : "",
             project->costs.compiled - before.compiled, project->costs.reused - before.reused,
             seconds);
    if (project->units.count && project->costs.builds == 1)
        notes_put(&request->notes, HAS_UNITS_KEY, OUTCOME_PASS);
    if (!run.reason)
        notes_put(&request->notes, run_key(project, trial), outcome);
    return run;
}

struct suite_run project_run(struct project *project, const struct trial *trial,
                             enum run_scope scope, const char *purpose)
{
    const struct project_request *request = project->request;
    bool is_remembered = scope == RUN_FAILING_TESTS || request->script;
    const struct suite_run *known =
        is_remembered ? map_get(&project->runs_by_key, run_key(project, trial)) : NULL;
    struct suite_run run = {OUTCOME_SKIPPED, project_obstacle(project, trial)};

    if (request->is_broken)
        return project_in_trouble(project, NULL);
    if (known)
        run = *known;
    else if (!run.reason && !recall(project, trial, &run))
        run = run_anew(project, trial, scope, purpose);
    if (is_remembered)
        project_remember(project, trial, run);
    return suite_conclude(project, run, project_tests(project, scope));
}

struct strlist project_tests(const struct project *project, enum run_scope scope)
{
    if (scope == RUN_WHOLE_SUITE)
        return project->request->tests;
    return project->runs_every_test
               ? strlist_without(project->arena, project->request->tests, project->set_aside)
               : project->failing;
}

struct strlist tests_failing(struct arena *arena, struct test_results tests)
{
    struct strlist names = {0};

    for (size_t i = 0; i < tests.all.count; i++)
        if (outcome_misbehaves(tests.all.items[i].outcome))
            strlist_add_unique(arena, &names, tests.all.items[i].name);
    return names;
}
