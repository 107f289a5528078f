#include "agent/try/project_output.h"

#include <stdio.h>

#include "agent/reporting/table.h"
#include "agent/runner/includes.h"
#include "common/base/log.h"

enum { NAMES_SHOWN_MAX = 12 };

static const char *names_of(struct arena *arena, struct strlist names)
{
    size_t more = names.count > NAMES_SHOWN_MAX ? names.count - NAMES_SHOWN_MAX : 0;

    names.count -= more;
    return arena_printf(arena, "%s%s", strlist_join(arena, names, ", "),
                        more ? arena_printf(arena, " and %zu more", more) : "");
}

size_t tests_that_ran(struct test_results tests)
{
    size_t count = 0;

    for (size_t i = 0; i < tests.all.count; i++)
        count += tests.all.items[i].outcome != OUTCOME_SKIPPED;
    return count;
}

const char *unstarted_tests(struct arena *arena, const struct project *project)
{
    struct test_results tests = project->first.tests;
    struct strlist names = {0};

    for (size_t i = 0; i < tests.all.count; i++)
        if (tests.all.items[i].cannot_start)
            strlist_add(arena, &names, tests.all.items[i].name);
    return names.count ? names_of(arena, names) : NULL;
}

struct strlist project_all_failing(struct arena *arena, const struct project *project)
{
    return strlist_concat(arena, project->failing,
                          strlist_without(arena, project->set_aside, project->failing));
}

const char *configuration_name(struct arena *arena, const struct configuration *tried)
{
    return arena_printf(arena, "%s with %s", tried->project.toolchain->label,
                        flags_text(arena, tried->project.asked));
}

const char *configuration_outcome(struct arena *arena, const struct configuration *tried)
{
    const struct project *project = &tried->project;
    const struct result *result = &tried->got.result;
    struct strlist failing = project_all_failing(arena, project);
    size_t ran = tests_that_ran(project->first.tests);
    const char *when = result->outcome == OUTCOME_FLAKY ? " only sometimes"
                       : project->blinded.count == failing.count
                           ? " once the tests are built strictly"
                           : "";

    if (result->reason)
        return result->reason;
    if (project->request->script)
        return result->outcome == OUTCOME_PASS ? "the script passes"
                                               : arena_printf(arena, "the script fails%s", when);
    if (result->outcome == OUTCOME_PASS)
        return ran == 1 ? "its test passes" : arena_printf(arena, "all %zu tests pass", ran);
    if (ran == 1)
        return arena_printf(arena, "its test fails%s: %s", when, names_of(arena, failing));
    return arena_printf(arena, "%zu of %s fail%s%s: %s", failing.count,
                        count_of(arena, ran, "test"), failing.count == 1 ? "s" : "", when,
                        names_of(arena, failing));
}

static const char *override_words(struct arena *arena, const struct project *project,
                                  const struct flag_override *override)
{
    const char *where = override->units.count == project->units.count
                            ? "every file"
                            : arena_printf(arena, "%zu of %s (%s)", override->units.count,
                                           count_of(arena, project->units.count, "file"),
                                           names_of(arena, override->units));

    return override->by
               ? arena_printf(arena, "The project adds %s after %s, which overrides it, for %s.",
                              override->by, override->asked, where)
               : arena_printf(arena, "The project leaves %s out, or overrides it, for %s.",
                              override->asked, where);
}

/* The files of the places that only the build makes, where an edit would not last. */
static struct strlist generated_files(struct arena *arena, const struct configuration *tried)
{
    const struct diagnosis *diagnosis = &tried->explained.diagnosis;
    const struct project_request *request = tried->project.request;
    struct strlist files = {0};

    for (size_t i = 0; i < diagnosis->locations.count && !request->script; i++) {
        const char *file = diagnosis->locations.items[i].file;

        if (file && map_get(&tried->project.units_by_name, file) &&
            !path_real(arena, path_from(arena, request->folder, file)))
            strlist_add_unique(arena, &files, file);
    }
    return files;
}

struct strlist configuration_remarks(struct arena *arena, const struct configuration *tried)
{
    const struct project *project = &tried->project;
    struct strlist own = strlist_without(arena, project->trial.recipe.flags, project->asked);
    size_t skipped = project->first.tests.all.count - tests_that_ran(project->first.tests);
    const char *unstarted = unstarted_tests(arena, project);
    struct strlist generated = generated_files(arena, tried), remarks = {0};

    for (size_t i = 0; i < project->overrides.all.count; i++)
        strlist_add(arena, &remarks,
                    override_words(arena, project, &project->overrides.all.items[i]));
    if (project->puts_asked_last)
        strlist_add(arena, &remarks,
                    project->overrides.all.count
                        ? "Built that way it passes. This result is with your flags put last."
                        : "The project does not pass the flags on, so they were put last.");
    if (own.count && tried->explained.diagnosis.summary)
        strlist_add(
            arena, &remarks,
            arena_printf(arena, "The project's own flags include %s.", flags_text(arena, own)));
    if (project->blinded.count)
        strlist_add(arena, &remarks,
                    arena_printf(arena,
                                 "The flags blind the tests: %s passes with them, but fails when "
                                 "only the tests' own files are built with strict floating point.",
                                 project->request->script
                                     ? "the script"
                                     : arena_printf(arena, "%s%s",
                                                    project->blinded.count > 1 ? "each of " : "",
                                                    names_of(arena, project->blinded))));
    if (project->set_aside.count)
        strlist_add(arena, &remarks,
                    arena_printf(arena, "Unoptimized and with strict floating point, %s %s too.%s",
                                 names_of(arena, project->set_aside),
                                 project->set_aside.count > 1 ? "fail" : "fails",
                                 !tried->explained.diagnosis.summary
                                     ? " To look for the cause anyway, give --flags."
                                 : strlist_has(project->failing, project->set_aside.items[0])
                                     ? ""
                                     : " The diagnosis is of the others."));
    if (skipped && !tried->got.result.reason)
        strlist_add(arena, &remarks,
                    arena_printf(arena, "%s did not run%s%s.",
                                 count_of(arena, skipped, "more test"),
                                 unstarted ? ". What could not be started: " : "",
                                 unstarted ? unstarted : ""));
    if (project->first.outcome == OUTCOME_SKIPPED && project->costs.test_runs &&
        !project->first.tests.all.count && !project->request->tests.count && project->units.count &&
        !project->request->script)
        strlist_add(arena, &remarks,
                    "If an option turns its tests on, give that with --setup-arg. If they are run "
                    "in another way, use --script.");
    if (generated.count)
        strlist_add(
            arena, &remarks,
            arena_printf(arena, "The build generates %s, so make any edit in what that comes from.",
                         names_of(arena, generated)));
    if (project->request->script && !project->units.count && tried->explained.diagnosis.summary)
        strlist_add(arena, &remarks,
                    "The script compiled nothing with $CC, $CXX or $FC, so its files and its own "
                    "flags are not known.");
    return remarks;
}

static const char *suite_words(struct arena *arena, const struct project *project,
                               struct suite_run run)
{
    if (run.reason)
        return arena_printf(arena, "the suite could not be run: %s", run.reason);
    if (project->request->script)
        return run.outcome == OUTCOME_PASS ? "the script passes" : "the script still fails";
    if (run.outcome != OUTCOME_PASS)
        return arena_printf(arena, "the suite still fails, in %s",
                            names_of(arena, tests_failing(arena, run.tests)));
    return arena_printf(arena, "%s (%s%s)",
                        project->request->tests.count ? "the named tests pass"
                                                      : "the whole suite passes",
                        count_of(arena, tests_that_ran(run.tests), "test"),
                        project->set_aside.count ? ", without those that always fail" : "");
}

struct verdict_parts configuration_cures(struct arena *arena, const struct configuration *tried)
{
    const struct project_cure *cure = &tried->cure;
    struct verdict_parts parts = {0};

    if (tried->explained.cured)
        *LIST_PUSH(arena, &parts.all) = (struct verdict_part){
            "In the source",
            strlist_clone(
                arena, STRLIST(arena_printf(arena, "With the narrowest cure, %s.",
                                            suite_words(arena, &tried->project, cure->edited))))};
    if (!cure->units.count)
        return parts;
    if (!tried->explained.cured && tried->explained.diagnosis.cause != CAUSE_NONPORTABLE_CODE)
        *LIST_PUSH(arena, &parts.all) = (struct verdict_part){
            "In the source",
            strlist_clone(arena, STRLIST("No edit that was tried cures all of it."))};
    const char *words = arena_printf(arena, "With %s for %s alone, %s.",
                                     flags_text(arena, cure->flags), names_of(arena, cure->units),
                                     suite_words(arena, &tried->project, cure->per_file));
    *LIST_PUSH(arena, &parts.all) =
        (struct verdict_part){"In the build", strlist_clone(arena, STRLIST(words))};
    if (!cure->edits.count && !tried->project.request->script)
        strlist_add(arena, &parts.all.items[parts.all.count - 1].lines,
                    "No lines for its build files were seen to pass that on to the compiler.");
    for (size_t i = 0; i < cure->edits.count && cure->per_file.outcome == OUTCOME_PASS; i++) {
        const struct build_edit *edit = &cure->edits.items[i];

        words =
            arena_printf(arena,
                         cure->edits_were_tried ? "these lines, which were tried, at the end of %s"
                                                : "lines like these, which were not tried, in %s",
                         edit->file);
        *LIST_PUSH(arena, &parts.all) =
            (struct verdict_part){"Add", strlist_clone(arena, STRLIST(words)), edit->text};
    }
    return parts;
}

void configuration_print(struct arena *arena, const struct configuration *tried)
{
    const struct result *result = &tried->got.result;
    const struct diagnosis *diagnosis = &tried->explained.diagnosis;
    struct strlist remarks = configuration_remarks(arena, tried);

    if (result->log && !diagnosis->workarounds.count && !diagnosis->fix)
        log_note("Its output ended with:\n%s", result->log);
    if (tried->log_path)
        log_note("The whole log is in %s.", tried->log_path);
    paragraph_print(arena,
                    arena_printf(arena, "%s: %s.", configuration_name(arena, tried),
                                 configuration_outcome(arena, tried)),
                    0);
    for (size_t i = 0; i < remarks.count && result->outcome != OUTCOME_FLAKY; i++)
        paragraph_print(arena, remarks.items[i], 2);
    if (result->outcome == OUTCOME_FLAKY) {
        paragraph_print(arena,
                        arena_printf(arena, "%s %s", diagnosis->summary, diagnosis->next_step), 2);
    } else if (diagnosis->summary) {
        diagnosis_print(arena, diagnosis, project_verdict_parts(arena, diagnosis));
        verdict_parts_print(arena, configuration_cures(arena, tried));
    }
    fflush(stdout);
}
