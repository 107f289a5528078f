/* What was found in a project, as a bug report. */
#include <stdio.h>

#include "agent/privacy/scrub.h"
#include "agent/try/markdown.h"
#include "agent/try/project_output.h"
#include "common/base/text.h"

static const char *reproducing_commands(struct arena *arena, const struct project *project)
{
    static const char *const variables[][2] = {[LANGUAGE_C] = {"CC", "CFLAGS"},
                                               [LANGUAGE_CXX] = {"CXX", "CXXFLAGS"},
                                               [LANGUAGE_FORTRAN] = {"FC", "FFLAGS"}};
    const struct project_request *request = project->request;
    const char *flags = text_for_shell(
        arena, STRLIST(strlist_join(arena, redacted_flags(arena, project->asked), " ")));
    struct buffer text = {0};

    for (size_t language = 0; language < COUNT_OF(variables); language++) {
        bool is_used = language == project->language;

        for (size_t i = 0; i < project->units.count; i++)
            is_used |= project->units.items[i]->calls.all.items[0].driver == language;
        if (is_used)
            buffer_printf(&text, "export %s=%s %s=%s\n", variables[language][0],
                          path_name(project->toolchain->drivers[language].items[0]),
                          variables[language][1], flags);
    }
    buffer_printf(&text, "export LDFLAGS=%s\n", flags);
    if (request->script) {
        buffer_add_text(
            &text, text_for_shell(
                       arena, STRLIST(arena_printf(arena, "./%s", path_name(request->script)))));
        return buffer_finish(&text, arena);
    }
    const char *arguments = redacted_text(arena, text_for_shell(arena, request->setup_arguments));
    buffer_printf(&text, "%s %s\n%s", request->system->setup_command, arguments,
                  request->system->test_commands);
    if (request->system == &make_system)
        buffer_printf(&text, " %s %s", text_for_shell(arena, project->failing), arguments);
    return buffer_finish(&text, arena);
}

static void print_markdown(struct arena *arena, const struct configuration *tried)
{
    const struct project *project = &tried->project;
    struct strlist remarks = configuration_remarks(arena, tried);
    /* It is meant to be posted, so it is scrubbed as a report is. */
    struct report report = {.machine = project->request->runner->fingerprint.machine};

    *LIST_PUSH(arena, &report.toolchains) = project->toolchain->info;
    *LIST_PUSH(arena, &report.diagnoses) = tried->explained.diagnosis;
    printf("# %s: %s\n\n",
           markdown_text(arena, redacted_text(arena, configuration_name(arena, tried))),
           markdown_text(arena, redacted_text(arena, configuration_outcome(arena, tried))));
    for (size_t i = 0; i < remarks.count; i++)
        printf("%s\n\n", markdown_text(arena, redacted_text(arena, remarks.items[i])));
    if (tried->explained.diagnosis.summary) {
        report_redact(arena, &report);
        printf("%s\n\n", markdown_text(arena, report.diagnoses.items[0].summary));
        verdict_parts_print_markdown(arena,
                                     project_verdict_parts(arena, &report.diagnoses.items[0]));
        verdict_parts_print_markdown(arena, configuration_cures(arena, tried));
        printf("\n## To reproduce\n\n");
        markdown_print_block(arena, "sh", reproducing_commands(arena, project));
    }
    if (tried->got.result.log) {
        printf("Its output ended with:\n\n");
        markdown_print_block(arena, "", redacted_text(arena, tried->got.result.log));
    }
    if (tried->explained.diagnosis.summary) {
        markdown_print_environment(arena, &report);
        markdown_print_experiments(arena, &report.diagnoses.items[0]);
    }
}

void project_print_markdown(struct arena *arena, const struct project_search *search)
{
    for (int diagnosed = 1; diagnosed >= 0; diagnosed--)
        for (size_t i = 0; i < search->tried.count; i++)
            if ((search->tried.items[i]->explained.diagnosis.summary != NULL) == diagnosed)
                print_markdown(arena, search->tried.items[i]);
}
