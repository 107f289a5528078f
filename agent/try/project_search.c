#include "agent/try/project_search.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agent/diagnose/experiment_flags.h"
#include "agent/reporting/table.h"
#include "agent/try/project_output.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { REPEATS_DEFAULT = 3, REPEATS_MAX = 100 };

const struct command_option project_options[] = {
    {"project", "DIR", "in place of files: build and test a copy of this project, unconfined"},
    {"build-system", "NAME", "cmake, meson, autotools or make, if the project has several"},
    {"setup-arg", "ARG", "give this to cmake, meson setup, configure or make", true},
    {"test", "NAME", "run only this test, or for plain Make this target", true},
    {"script", "PATH", "in place of files: run this script, unconfined, with CC and CFLAGS set"},
    {"repeats", "N", "how often a project's failure and its workaround must be seen (default: 3)"},
    {"fresh", NULL, "with --script or --reduce, do not go on with earlier work"},
    {"junit", "FILE", "also write a project's tests as JUnit XML; with -, print only that"},
    {0},
};

/* How the configurations are chosen, and what the earlier ones have shown. */
struct search_rules {
    bool has_flags; /* the user gave them */
    bool is_open;   /* it looks for a configuration that fails */
    bool ignores_flags;
    int repeats;
    const char *revision;
};

static bool prints_text(const struct settings *settings)
{
    return !setting_switch(settings, "json") && !setting_switch(settings, "markdown") &&
           !text_equal(setting_text(settings, "junit"), "-");
}

static bool read_request(struct project_search *search, struct search_rules *rules,
                         struct error *error)
{
    const struct settings *settings = search->settings;
    struct project_request *request = &search->request;
    struct arena *arena = settings->arena;
    const char *folder = setting_text(settings, "project");
    struct strlist tests = setting_list(settings, "test");
    int64_t repeats = REPEATS_DEFAULT;

    if (!setting_number(settings, "repeats", 1, REPEATS_MAX, &repeats, error) ||
        !setting_duration(settings, "timeout", &request->timeout_ms, error))
        return false;
    rules->repeats = (int)repeats;
    request->setup_arguments = setting_list(settings, "setup-arg");
    request->rebuilds_all = setting_switch(settings, "no-cache");
    for (size_t i = 0; i < tests.count; i++)
        strlist_add_unique(arena, &request->tests, text_trim(arena, tests.items[i]));
    if (!(request->folder = path_real(arena, folder ? folder : ".")))
        return error_set_errno(error, "%s", folder ? folder : "the current folder");
    if (!folder) {
        request->system = &script_system;
        request->script = setting_text(settings, "script");
        return (rules->revision = script_check(arena, request->script, error)) &&
               notes_open(arena, rules->revision, request->folder,
                          setting_switch(settings, "fresh"), &request->notes, error);
    }
    rules->revision = hash_of(arena, request->folder, strlen(request->folder));
    request->system =
        build_system_find(arena, folder, setting_text(settings, "build-system"), error);
    if (request->system)
        log_note("This runs the project's own build and tests (%s), unconfined, in a copy of %s.",
                 request->system->title, folder);
    return request->system != NULL;
}

/* From the mildest: the usual level, then the highest for this CPU, and then fast math too. */
static struct flag_matrix flags_to_search(struct arena *arena, const struct toolchain *toolchain)
{
    const struct experiment_flags *table = experiment_flags_of(toolchain);
    const struct matrix_rules *rules = toolchain->family->matrix;
    struct strlist targets = strlist_words(arena, text_starts(toolchain->info.target, "aarch64")
                                                      ? rules->aarch64_march
                                                      : rules->axes[AXIS_MARCH]);
    struct strlist tuned = strlist_words(arena, "-O3");
    struct flag_matrix flags = {0};

    if (targets.count)
        strlist_add(arena, &tuned, targets.items[0]);
    *LIST_PUSH(arena, &flags.sets) = strlist_words(arena, "-O2");
    *LIST_PUSH(arena, &flags.sets) = tuned;
    if (table->fast_math)
        *LIST_PUSH(arena, &flags.sets) = strlist_concat(arena, tuned, STRLIST(table->fast_math));
    return flags;
}

static struct flag_matrix flags_to_try(struct arena *arena, const struct search_rules *rules,
                                       const struct matrix *matrix,
                                       const struct toolchain *toolchain)
{
    struct strlist own = strlist_words(arena, getenv("CFLAGS"));
    struct flag_matrix flags = {0};

    if (rules->has_flags)
        return matrix->flags;
    if (own.count || !rules->is_open)
        *LIST_PUSH(arena, &flags.sets) = own.count ? own : strlist_words(arena, "-O2");
    struct flag_matrix more =
        rules->is_open ? flags_to_search(arena, toolchain) : (struct flag_matrix){0};
    for (size_t i = 0; i < more.sets.count; i++)
        if (!strlist_equal(more.sets.items[i], own))
            *LIST_PUSH(arena, &flags.sets) = more.sets.items[i];
    return flags;
}

/* Each costs whole builds. So without --cc it takes the first compiler, or in an open search the
 * first of each family. */
static struct toolchain_list toolchains_to_try(struct arena *arena, const struct runner *runner,
                                               const struct search_rules *rules)
{
    struct toolchain_list chosen = {0};
    struct strlist families = {0};

    for (size_t i = 0; i < runner->toolchains.all.count; i++) {
        const struct toolchain *toolchain = runner->toolchains.all.items[i];
        bool is_first =
            rules->is_open ? !strlist_has(families, toolchain->family->name) : !families.count;

        if (toolchain->drivers[first_language(toolchain)].count &&
            (runner->toolchains_were_named || is_first)) {
            *LIST_PUSH(arena, &chosen.all) = toolchain;
            strlist_add(arena, &families, toolchain->family->name);
        }
    }
    return chosen;
}

/* Whether the toolchain has a driver for each language that the first configuration compiled. */
static bool suits_project(const struct project_search *search, const struct toolchain *toolchain)
{
    const struct project *first = search->tried.count ? &search->tried.items[0]->project : NULL;

    for (size_t i = 0; first && i < first->units.count; i++)
        if (!toolchain->drivers[first->units.items[i]->calls.all.items[0].driver].count)
            return false;
    return true;
}

/* Whether one of the flags is lost in most units, so that a pass says nothing of it. */
static bool loses_flags(const struct project *project, bool only_if_ignored)
{
    for (size_t i = 0; i < project->overrides.all.count; i++) {
        const struct flag_override *override = &project->overrides.all.items[i];

        if (2 * override->units.count > project->units.count && !(only_if_ignored && override->by))
            return true;
    }
    return false;
}

static const char *save_log(struct arena *arena, const struct project *project)
{
    const char *state = xdg_directory(arena, XDG_STATE);
    const struct buffer *log = &project->tree.log;

    if (!state || !log->size)
        return NULL;
    const char *key =
        hash_of_texts(arena, STRLIST(project->request->folder, project->toolchain->label,
                                     flags_text(arena, project->asked)));
    const char *path = arena_printf(arena, "%s/logs/%.12s.log", state, key);
    return directory_make(path_parent(arena, path), NULL) &&
                   file_write(path, log->data, log->size, 0600, NULL)
               ? path
               : NULL;
}

static void explain(struct project_search *search, const struct search_rules *rules,
                    struct configuration *tried)
{
    struct project *project = &tried->project;
    struct arena *arena = project->arena;
    struct result *result = &tried->got.result;
    struct failure *failure = ARENA_NEW(arena, struct failure);
    struct diagnosis_options options = {
        .deadline_ms = INT64_MAX, .tester = project_tester(project), .repeats = rules->repeats};

    /* Each other compiler would cost a script whose units are not known a whole build. */
    if (!project->units.count)
        options.peers = toolchains_to_try(arena, search->request.runner, rules);
    *failure = (struct failure){(int64_t)search->tried.count - 1, &project->trial, result->outcome};
    diagnose(search->request.runner, arena, &options, failure, &tried->explained);
    tried->cure = project_find_cure(project, &tried->explained);
    /* Half of the evidence may point the wrong way. */
    if (search->request.is_broken || process_cancelled()) {
        tried->explained = (struct explanation){0};
        return;
    }
    tried->explained.diagnosis.builds = project->costs.builds;
    result->runs = tried->explained.runs;
    result->passes = tried->explained.passes;
    if (result->passes)
        result->outcome = OUTCOME_FLAKY;
    else if (tried->explained.permits && result->outcome == OUTCOME_WRONG)
        result->outcome = OUTCOME_DIFFERS;
}

static void fill_result(const struct search_rules *rules, struct configuration *tried)
{
    const struct project *project = &tried->project;
    const struct suite_run *first = &project->first;
    const struct resolved_flags *resolved =
        toolchain_resolve(project->toolchain, project->language, project->trial.recipe.flags);

    tried->got = (struct trial_result){
        {.reproducer = project->request->script ? "your-script" : "your-project",
         .variant = "host",
         .revision = rules->revision,
         .flags = project->asked,
         .gpu = NO_GPU,
         .permits = resolved->permits,
         .march = resolved->march,
         .isa = resolved->isa,
         .outcome = first->outcome,
         .runs = outcome_is_evidence(first->outcome),
         .passes = first->outcome == OUTCOME_PASS,
         .reason = first->reason ? text_from_output(project->arena, first->reason, REASON_BYTES_MAX)
                                 : NULL,
         .log = first->outcome == OUTCOME_PASS ? NULL : first->log},
        &project->toolchain->info};
}

/* A test that the user named and that did not run must not count as a pass. */
static void check_test_names(struct project *project)
{
    struct strlist missing = project->request->tests;
    struct test_results ran = project->first.tests;

    for (size_t i = 0; i < ran.all.count; i++)
        missing = strlist_without(project->arena, missing, STRLIST(ran.all.items[i].name));
    if (missing.count && (!project->first.reason || project->first.outcome == OUTCOME_SKIPPED) &&
        project->costs.test_runs && !project->request->is_broken)
        project->first = (struct suite_run){
            OUTCOME_SKIPPED, arena_printf(project->arena, "it has no test named %s",
                                          strlist_join(project->arena, missing, " or "))};
}

/* Returns whether a test fails that does not fail under any flags at all. */
static bool try_configuration(struct project_search *search, struct search_rules *rules,
                              const struct toolchain *toolchain, struct strlist flags)
{
    struct arena *arena = search->settings->arena;
    struct configuration *tried = *LIST_PUSH(arena, &search->tried) =
        ARENA_NEW(arena, struct configuration);
    struct project *project = &tried->project;
    int64_t started_ms = clock_ms();

    tried->asked = (struct trial){{.toolchain = toolchain, .flags = flags}, .gpu = NO_GPU};
    *project = (struct project){&search->request, arena, toolchain, flags, rules->ignores_flags};
    if (project_open(project)) {
        project_survey(project);
        /* A search of our own leaves a project the flags with which it guards itself. */
        if (project->first.outcome == OUTCOME_PASS && (rules->has_flags || rules->is_open) &&
            loses_flags(project, rules->is_open)) {
            project->puts_asked_last = true;
            rules->ignores_flags = rules->is_open;
            project_survey(project);
        }
        check_test_names(project);
    }
    if (project->first.outcome == OUTCOME_BUILD_ERROR || unstarted_tests(arena, project))
        tried->log_path = save_log(arena, project);
    fill_result(rules, tried);
    bool fails = outcome_misbehaves(project->first.outcome);
    if (fails) {
        if (!search->request.script && project->failing.count)
            log_note("%s: %s", project->failing.count > 1 ? "These tests fail" : "This test fails",
                     strlist_join(arena, project->failing, ", "));
        project_narrow(project);
        fails = !rules->is_open || !project->failing.count ||
                strlist_without(arena, project->failing, project->set_aside).count;
    }
    if (fails)
        explain(search, rules, tried);
    project_close(project);
    tried->elapsed_ms = clock_ms() - started_ms;
    if (!search->request.is_broken && !process_cancelled() && prints_text(search->settings))
        configuration_print(arena, tried);
    return fails;
}

static void try_configurations(struct project_search *search, struct search_rules *rules,
                               const struct matrix *matrix)
{
    struct arena *arena = search->settings->arena;
    const struct runner *runner = search->request.runner;
    struct toolchain_list toolchains = toolchains_to_try(arena, runner, rules);

    for (size_t t = 0; t < toolchains.all.count; t++) {
        const struct toolchain *toolchain = toolchains.all.items[t];
        struct flag_matrix flags = flags_to_try(arena, rules, matrix, toolchain);

        if (!runner->toolchains_were_named && !suits_project(search, toolchain))
            continue;
        for (size_t i = 0; i < flags.sets.count && !search->request.is_broken; i++) {
            if (try_configuration(search, rules, toolchain, flags.sets.items[i]) && rules->is_open)
                return;
            /* What cannot be tested at -O2 will not be under bolder flags. */
            if (rules->is_open &&
                !outcome_is_evidence(
                    search->tried.items[search->tried.count - 1]->got.result.outcome))
                break;
        }
    }
}

static bool write_reports(const struct project_search *search, struct error *error)
{
    const struct settings *settings = search->settings;
    const char *path = setting_text(settings, "junit");
    const char *junit = path ? project_junit(settings->arena, search) : NULL;

    if (text_equal(path, "-"))
        return fputs(junit, stdout) >= 0;
    if (!search->request.is_broken && setting_switch(settings, "json"))
        project_print_json(settings->arena, search);
    else if (!search->request.is_broken && setting_switch(settings, "markdown"))
        project_print_markdown(settings->arena, search);
    return !junit || file_write(path, junit, strlen(junit), 0666, error);
}

static enum exit_status status_of(const struct project_search *search, struct error *error)
{
    struct arena *arena = search->settings->arena;
    const struct configuration *untested = NULL;
    bool has_tested = false;

    for (size_t i = 0; i < search->tried.count; i++) {
        enum outcome outcome = search->tried.items[i]->got.result.outcome;

        if (outcome_misbehaves(outcome))
            return EXIT_AFFECTED;
        has_tested |= outcome == OUTCOME_PASS;
        if (!untested &&
            (outcome != OUTCOME_PASS || unstarted_tests(arena, &search->tried.items[i]->project)))
            untested = search->tried.items[i];
    }
    if (has_tested && !untested)
        return EXIT_DONE;
    if (!untested)
        error_set(error, "nothing could be tested: no C, C++ or Fortran compiler was found");
    else
        error_set(error, "%s could be tested: under %s with %s, %s%s%s",
                  has_tested ? "not everything" : "nothing", untested->project.toolchain->label,
                  flags_text(arena, untested->project.asked),
                  untested->got.result.reason
                      ? untested->got.result.reason
                      : arena_printf(arena, "%s could not be started",
                                     unstarted_tests(arena, &untested->project)),
                  untested->log_path ? "; the whole log is in " : "",
                  untested->log_path ? untested->log_path : "");
    return EXIT_TROUBLE;
}

enum exit_status project_investigate(const struct settings *settings, struct runner *runner,
                                     const struct matrix *matrix, struct error *error)
{
    struct project_search search = {settings, {runner}};
    struct search_rules rules = {.has_flags = matrix->flags.sets.count > 0};
    bool is_read = read_request(&search, &rules, error);

    rules.is_open = !rules.has_flags && !search.request.script;
    if (is_read)
        try_configurations(&search, &rules, matrix);
    if (process_cancelled() && !search.request.is_broken) {
        search.request.is_broken = true;
        error_set(&search.request.trouble, "interrupted");
    }
    notes_close(&search.request.notes, is_read && !search.request.is_broken);
    if (!is_read || !write_reports(&search, error))
        return EXIT_TROUBLE;
    if (!search.request.is_broken)
        return status_of(&search, error);
    *error = search.request.trouble;
    return EXIT_TROUBLE;
}
