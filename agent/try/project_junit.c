/* What was found in a project, for CI. */
#include "agent/reporting/junit.h"
#include "agent/try/project_output.h"

static const char *junit_details(struct arena *arena, const struct configuration *tried)
{
    struct verdict_parts parts[] = {project_verdict_parts(arena, &tried->explained.diagnosis),
                                    configuration_cures(arena, tried)};
    struct strlist lines = configuration_remarks(arena, tried);

    for (size_t p = 0; p < COUNT_OF(parts); p++)
        for (size_t i = 0; i < parts[p].all.count; i++) {
            const struct verdict_part *part = &parts[p].all.items[i];

            strlist_add(
                arena, &lines,
                arena_printf(arena, "%s: %s", part->label, strlist_join(arena, part->lines, "; ")));
            if (part->code)
                strlist_add(arena, &lines, part->code);
        }
    return strlist_join(arena, lines, "\n");
}

static void add_junit_cases(struct arena *arena, const struct configuration *tried,
                            struct junit_cases *cases)
{
    const struct project *project = &tried->project;
    const char *summary = tried->explained.diagnosis.summary,
               *group = configuration_name(arena, tried);
    const char *details = summary ? junit_details(arena, tried) : tried->got.result.log;
    const char *remarks = strlist_join(arena, configuration_remarks(arena, tried), " ");

    if (tried->got.result.reason) {
        *LIST_PUSH(arena, &cases->all) =
            (struct junit_case){group, "build", summary ? JUNIT_FAILURE : JUNIT_ERROR,
                                tried->got.result.reason, details};
        return;
    }
    for (size_t i = 0; i < project->first.tests.all.count; i++) {
        const struct test_result *test = &project->first.tests.all.items[i];
        struct junit_case *added = LIST_PUSH(arena, &cases->all);

        *added = (struct junit_case){group, test->name, .message = *remarks ? remarks : NULL};
        if (summary && strlist_has(project->failing, test->name))
            *added = (struct junit_case){group, test->name, JUNIT_FAILURE, summary, details};
        else if (strlist_has(project->set_aside, test->name))
            *added =
                (struct junit_case){group, test->name, JUNIT_FAILURE, "It fails unoptimized too."};
        else if (strlist_has(project->failing, test->name))
            *added = (struct junit_case){group, test->name, JUNIT_FAILURE, "It was not diagnosed.",
                                         details};
        else if (test->cannot_start)
            *added =
                (struct junit_case){group, test->name, JUNIT_ERROR, "It could not be started."};
        else if (test->outcome == OUTCOME_SKIPPED)
            *added = (struct junit_case){group, test->name, JUNIT_SKIPPED, "It did not run."};
    }
}

const char *project_junit(struct arena *arena, const struct project_search *search)
{
    struct junit_cases cases = {0};

    for (size_t i = 0; i < search->tried.count; i++)
        add_junit_cases(arena, search->tried.items[i], &cases);
    if (search->request.is_broken)
        *LIST_PUSH(arena, &cases.all) =
            (struct junit_case){"culprit", "search", JUNIT_ERROR, search->request.trouble.message};
    return junit_document(arena, cases);
}
