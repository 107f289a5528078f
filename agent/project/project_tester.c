/* A project as a diagnosis sees it: see tester.h. */
#include <string.h>
#include <unistd.h>

#include "agent/process/scratch.h"
#include "agent/project/project.h"
#include "agent/runner/includes.h"
#include "agent/toolchain/paths.h"
#include "common/base/text.h"

enum { FILE_BYTES_MAX = 256 * 1024 * 1024, MESSAGES_BYTES_MAX = 16 * 1024 * 1024 };

static struct trial_result run(void *context, struct arena *arena, const struct trial *trial)
{
    struct project *project = context;
    const struct toolchain *toolchain = trial->recipe.toolchain;
    struct suite_run got = project_judge(project, trial, RUN_FAILING_TESTS, NULL);
    const struct resolved_flags *resolved =
        toolchain_resolve(toolchain, project->language, trial->recipe.flags);

    (void)arena;
    return (struct trial_result){{.flags = trial->recipe.flags,
                                  .gpu = NO_GPU,
                                  .permits = resolved->permits,
                                  .march = resolved->march,
                                  .isa = resolved->isa,
                                  .outcome = got.outcome,
                                  .reason = got.reason,
                                  .log = got.log},
                                 &toolchain->info,
                                 .machine_trouble = project->request->is_broken};
}

/* Frames stay on the stack: elsewhere GCC misaligns them, and cannot run their trampolines. */
#define SUITE_OPTIONS "halt_on_error=1:detect_stack_use_after_return=0"

/* The reports go to files, since a script or a test may keep what a program prints to itself. */
static struct instrumented_test run_instrumented(void *context, struct arena *arena,
                                                 const struct trial *trial)
{
    struct project *project = context;
    struct strlist variables = trial->launcher.environment;
    const char *reports = scratch_make(arena, NULL);
    struct trial halting = *trial;
    struct buffer printed = {0};
    struct file file;

    if (!reports)
        return (struct instrumented_test){OUTCOME_SKIPPED, ""};
    halting.launcher.environment = (struct strlist){0};
    for (size_t i = 0; i < variables.count; i++)
        strlist_add(arena, &halting.launcher.environment,
                    text_matches(variables.items[i], "*SAN_OPTIONS=*")
                        ? arena_printf(arena, "%s:" SUITE_OPTIONS ":log_path=%s/report",
                                       variables.items[i], reports)
                        : variables.items[i]);
    int builds_before = project->costs.builds;
    struct suite_run got = project_run(project, &halting, RUN_FAILING_TESTS, NULL);
    struct strlist paths = directory_paths(arena, reports);

    for (size_t i = 0; i < paths.count; i++)
        if (file_read(arena, paths.items[i], MESSAGES_BYTES_MAX, &file, NULL))
            buffer_add_text(&printed, file.data);
    if (project->costs.builds > builds_before && project->tree.log.size)
        buffer_add_text(&printed, project->tree.log.data);
    scratch_remove(reports);
    return (struct instrumented_test){got.outcome, buffer_finish(&printed, arena)};
}

static struct strlist units(void *context, struct arena *arena)
{
    const struct project *project = context;
    struct strlist names = {0};

    for (size_t i = 0; i < project->units.count; i++)
        if (!project->units.items[i]->is_idle)
            strlist_add(arena, &names, project->units.items[i]->name);
    return names;
}

/* A script may have removed the folder that it built in. */
static struct listing listing(void *context, struct arena *arena, const struct trial *trial,
                              const char *name, enum listing_kind kind)
{
    struct project *project = context;
    const struct project_unit *unit = map_get(&project->units_by_name, name);
    const struct compiler_call *call = &unit->calls.all.items[0];
    const struct unit_build *build = project_unit_build(project, trial, unit);
    const char *output = arena_printf(arena, "%s/listing", project->shim_folder);
    struct compiler_call listed = *call;
    struct file file;

    if (!build)
        return (struct listing){NULL, ""};
    if (project->puts_asked_last)
        listed.options = strlist_concat(arena, listed.options, project->asked);
    struct strlist command = unit_build_compile(arena, build, &listed);
    strlist_extend(arena, &command, STRLIST(kind == LISTING_ASSEMBLY ? "-S" : "-E", "-o", output));
    struct process_result ended = process_run(
        arena, &(struct process_spec){
                   .argv = command,
                   .environment = strlist_concat(arena, environment_current(arena),
                                                 trial->recipe.toolchain->environment),
                   .start_in = access(call->folder, X_OK) == 0 ? call->folder : project->scratch,
                   .output_max = MESSAGES_BYTES_MAX});
    bool is_made =
        process_succeeded(&ended) && file_read(arena, output, FILE_BYTES_MAX, &file, NULL);

    return (struct listing){is_made ? file.data : NULL, ended.err};
}

/* A script may build sources from outside its own folder. */
static bool lies_beside_a_unit(const struct project *project, struct arena *arena, const char *path)
{
    for (size_t i = 0; i < project->units.count; i++) {
        const char *unit = project->units.items[i]->name;

        if (unit[0] == '/' && path_within(path, path_parent(arena, unit)))
            return true;
    }
    return false;
}

static const struct file *read_source(const struct project *project, struct arena *arena,
                                      const char *folder, const char *path)
{
    const char *whole = path_in_real_folder(arena, path_from(arena, folder, path));
    struct file *file = ARENA_NEW(arena, struct file);

    if (!whole || path_within(whole, project->shim_folder))
        return NULL;
    const char *name = path_from_roots(project->roots, whole);
    if ((name == whole && !lies_beside_a_unit(project, arena, whole)) ||
        !file_read(arena, whole, FILE_BYTES_MAX, file, NULL))
        return NULL;
    file->path = name;
    return file;
}

static const struct file *source(void *context, struct arena *arena, const char *name,
                                 const char *path)
{
    const struct project *project = context;
    const struct project_unit *unit = name ? map_get(&project->units_by_name, name) : NULL;
    const struct project_unit *named = map_get(&project->units_by_name, path);
    const struct file *file = NULL;

    if (named && (named == unit || !unit))
        return read_source(project, arena, named->calls.all.items[0].folder,
                           named->calls.all.items[0].source.path);
    for (size_t i = 0; i < project->units.count && !file; i++) {
        const struct compiler_call *call = &project->units.items[i]->calls.all.items[0];

        if (unit             ? unit == project->units.items[i]
            : path[0] == '/' ? i == 0
                             : text_equal(call->source.path, path))
            file = read_source(project, arena, call->folder, path);
    }
    /* A path that this function gave before. */
    return file ? file : read_source(project, arena, project->tree.source, path);
}

struct tester project_tester(struct project *project)
{
    struct tester tester = {run, project, project->language,
                            project->request->script ? "script" : "test suite"};

    if (project->units.count) {
        tester.units = units;
        tester.listing = listing;
        tester.source = source;
        tester.run_instrumented = run_instrumented;
    }
    return tester;
}
