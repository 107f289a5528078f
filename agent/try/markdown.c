/* The verdict as a bug report. */
#include "agent/try/markdown.h"

#include <stdio.h>
#include <string.h>

#include "agent/privacy/scrub.h"
#include "agent/reporting/table.h"
#include "agent/runner/outputs.h"
#include "agent/try/output.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/protocol/microarch.h"

const char *markdown_text(struct arena *arena, const char *text)
{
    struct buffer escaped = {0};

    for (text = text_for_terminal(arena, text); *text; text++) {
        buffer_add_text(&escaped, strchr("\\`*_[]<>|#@", *text) ? "\\" : "");
        buffer_add(&escaped, text, 1);
    }
    return buffer_finish(&escaped, arena);
}

void markdown_print_block(struct arena *arena, const char *kind, const char *text)
{
    const char *fence = "```";

    while (strstr(text, fence))
        fence = arena_printf(arena, "%s`", fence);
    printf("%s%s\n%s%s%s\n\n", fence, kind, text_for_terminal(arena, text),
           text_ends(text, "\n") ? "" : "\n", fence);
}

static void print_file(struct arena *arena, const struct file *file)
{
    enum language language = language_of_file(file->path);

    printf("%s:\n\n", markdown_text(arena, file->path));
    markdown_print_block(
        arena,
        language == LANGUAGE_NONE || file_is_assembly(file->path) ? "" : language_names[language],
        file->data);
}

static void print_data(struct arena *arena, const struct file *file)
{
    if (file->size <= SOURCE_BYTES_MAX && strcspn(file->data, "\r") == file->size)
        print_file(arena, file);
    else
        printf("%s (%s) cannot be quoted here, and must be attached.\n\n",
               markdown_text(arena, file->path), count_of(arena, file->size, "byte"));
}

static const char *command_of(struct arena *arena, const struct trial *trial,
                              struct strlist compiled)
{
    const struct variant *variant = trial->recipe.variant;
    struct strlist build = {0}, run = {0};

    strlist_add(arena, &run, "./program");
    for (size_t i = 0; i < variant->arguments.count; i++) {
        const char *argument = variant->arguments.items[i];

        strlist_add(arena, &run,
                    redacted_text(arena, strlist_has(variant->outside_folders, argument)
                                             ? path_name(argument)
                                             : argument));
    }
    strlist_add(arena, &build,
                path_name(trial->recipe.toolchain->drivers[variant->language].items[0]));
    strlist_extend(arena, &build, redacted_flags(arena, recipe_flags(arena, &trial->recipe, NULL)));
    strlist_extend(arena, &build, compiled);
    for (size_t i = 0; i < variant->libraries.count; i++)
        strlist_add(arena, &build, arena_printf(arena, "-l%s", variant->libraries.items[i]));
    return arena_printf(arena, "%s -o program\n%s%s%s", text_for_shell(arena, build),
                        trial->threads ? arena_printf(arena, "OMP_NUM_THREADS=%d ", trial->threads)
                                       : "",
                        text_for_shell(arena, run), variant->input ? " < input.txt" : "");
}

static void print_tool(struct arena *arena, const char *role, const struct tool *tool)
{
    if (tool->family)
        printf("| %s | %s%s%s |\n", role, markdown_text(arena, tool_describe(arena, tool)),
               tool->build ? ", " : "", markdown_text(arena, tool->build ? tool->build : ""));
}

void markdown_print_environment(struct arena *arena, const struct report *report)
{
    const struct toolchain_info *toolchain = &report->toolchains.items[0];
    const struct machine *machine = &report->machine;

    printf("## Environment\n\n| Part | Version |\n|---|---|\n");
    print_tool(arena, "Compiler", &toolchain->compiler);
    print_tool(arena, "Host compiler", &toolchain->host_compiler);
    print_tool(arena, "Assembler", &toolchain->assembler);
    print_tool(arena, "Linker", &toolchain->linker);
    print_tool(arena, "C library", &toolchain->libc);
    print_tool(arena, "Target", &(struct tool){toolchain->target});
    print_tool(arena, "CPU",
               &(struct tool){microarch_name(arena, &machine->cpu), NULL, machine->cpu.brand});
    for (size_t i = 0; i < machine->gpus.count; i++)
        print_tool(
            arena, "GPU",
            &(struct tool){machine->gpus.items[i].name, NULL, machine->gpus.items[i].driver});
    print_tool(arena, "System", &(struct tool){machine->os});
    printf("\n");
}

void markdown_print_experiments(struct arena *arena, const struct diagnosis *diagnosis)
{
    printf("## Experiments\n\n| Change | Flags | Outcome |\n|---|---|---|\n");
    for (size_t i = 0; i < diagnosis->experiments.count; i++) {
        const struct experiment *experiment = &diagnosis->experiments.items[i];

        printf("| %s | %s | %s |\n", markdown_text(arena, experiment->text),
               markdown_text(arena, flags_text(arena, experiment->flags)),
               outcome_names[experiment->outcome]);
    }
    printf("\n");
    if (diagnosis->assembly_diff) {
        printf("## Assembly, against the nearest passing build\n\n");
        markdown_print_block(arena, "diff", diagnosis->assembly_diff);
    }
}

void verdict_parts_print_markdown(struct arena *arena, struct verdict_parts parts)
{
    FOR_EACH (part, parts.all) {
        printf("- %s:", part->label);
        for (size_t i = 0; i < part->lines.count; i++)
            printf("%s%s", part->lines.count > 1 ? "\n  - " : " ",
                   markdown_text(arena, redacted_text(arena, part->lines.items[i])));
        printf(part->code ? "\n\n" : "\n");
        if (part->code)
            markdown_print_block(arena, "", redacted_text(arena, part->code));
    }
}

void verdict_print_markdown(struct arena *arena, const struct investigation *in)
{
    if (!in->explanations.all.count) {
        printf("%s\n", markdown_text(arena, redacted_text(arena, verdict_headline(arena, in))));
        return;
    }
    const struct explanation *gravest = &in->explanations.all.items[0];
    struct trial trial = *gravest->failure->trial;
    /* It is meant to be posted, so it is scrubbed as a report is. */
    struct report report = {.machine = in->runner->fingerprint.machine};
    *LIST_PUSH(arena, &report.toolchains) = *in->results[gravest->failure->seq].toolchain;
    *LIST_PUSH(arena, &report.diagnoses) = gravest->diagnosis;
    report_redact(arena, &report);
    const struct diagnosis *diagnosis = &report.diagnoses.items[0];

    trial.recipe = trial_recipe(in->runner, arena, &trial);
    printf("# %s with %s: %s\n\n%s\n\n",
           markdown_text(arena, redacted_text(arena, trial.recipe.toolchain->label)),
           markdown_text(arena, flags_text(arena, redacted_flags(arena, trial.recipe.flags))),
           markdown_text(arena, redacted_text(arena, failure_symptom(arena, in, gravest->failure))),
           markdown_text(arena, diagnosis->summary));
    verdict_parts_print_markdown(arena,
                                 verdict_parts(arena, diagnosis, explanation_change(in, gravest)));
    /* A report has no room for all the headers of a large library. */
    struct flat_program flat =
        program_flatten(arena, &in->program->variant, in->program->header_folders, true);
    if (flat.texts.count > SOURCES_MAX)
        flat = in->program->flat;
    printf("\n## To reproduce\n\n");
    markdown_print_block(arena, "sh", command_of(arena, &trial, flat.compiled));
    for (size_t i = 0; i < flat.texts.count; i++)
        print_file(arena, &flat.texts.items[i]);
    if (in->variant->input)
        print_data(arena, in->variant->input);
    for (size_t i = 0; i < in->variant->data.count; i++)
        print_data(arena, &in->variant->data.items[i]);
    if (in->reference.output) {
        struct strlist outputs = in->variant->outputs;

        if (outputs.count == 1)
            printf("It should write this to %s:\n\n",
                   markdown_text(arena, output_words(outputs.items[0])));
        else
            printf("It should print:\n\n");
        markdown_print_block(arena, "", redacted_text(arena, in->reference.output->data));
    }
    markdown_print_environment(arena, &report);
    markdown_print_experiments(arena, diagnosis);
}
