/* culprit-agent try: diagnoses the user's own program, with no manifest and no server. */
#include "agent/commands.h"
#include "agent/process/sandbox.h"
#include "agent/reporting/journal.h"
#include "agent/try/account.h"
#include "agent/try/script.h"
#include "common/base/log.h"

static void print_json(struct arena *arena, const struct investigation *in)
{
    struct journal journal;

    journal_start(&journal, &in->lab->fingerprint.machine);
    for (size_t i = 0; i < in->plan.trials.count; i++)
        journal_add_result(&journal, (int64_t)i, &in->plan.trials.items[i], &in->results[i]);
    for (size_t i = 0; i < in->explanations.all.count; i++)
        journal_add_diagnosis(&journal, &in->explanations.all.items[i].diagnosis);
    journal_print(&journal, json_pack("{s:s}", "verdict", account_headline(arena, in)));
    journal_free(&journal);
}

static enum exit_status report(const struct settings *settings, const struct investigation *in,
                               struct error *error)
{
    const char *folder = setting_text(settings, "save");

    if (setting_switch(settings, "json"))
        print_json(settings->arena, in);
    else if (setting_switch(settings, "markdown"))
        account_print_markdown(settings->arena, in);
    else
        account_print(settings->arena, in);
    if (folder && !in->explanations.all.count)
        log_note("Nothing was saved, since nothing misbehaves.");
    else if (folder && !account_save(settings->arena, in, folder, error))
        return EXIT_TROUBLE;
    else if (folder)
        log_note("Saved as a reproducer in %s. Tell its story in manifest.json.", folder);
    return in->failing ? EXIT_AFFECTED : EXIT_DONE;
}

static bool check_usage(const struct settings *settings, struct error *error)
{
    const char *folder = setting_text(settings, "save");
    bool markdown = setting_switch(settings, "markdown");

    if (markdown && setting_switch(settings, "json"))
        return error_set(error, "--markdown and --json both go to standard output; choose one");
    if (setting_text(settings, "script") && (settings->operands.count || folder || markdown))
        return error_set(error,
                         "--script takes no files, and has no source for --save or --markdown");
    return !folder || account_id_for(settings->arena, folder, error);
}

static enum exit_status try(const struct settings *settings, struct error *error)
{
    enum exit_status status = EXIT_TROUBLE;
    struct investigation investigation = {0};
    const struct subject *subject = NULL;
    struct matrix matrix;
    struct lab *lab;

    if (!check_usage(settings, error) || !matrix_read(settings, &matrix, error) ||
        !(setting_text(settings, "script") || (subject = subject_load(settings, &matrix, error))) ||
        !(lab = lab_open(settings, error)))
        return EXIT_TROUBLE;
    if (!subject)
        status = script_investigate(settings, lab, &matrix, error);
    else if (investigate(&investigation, lab, settings->arena, subject, &matrix, error))
        status = report(settings, &investigation, error);
    investigation_free(&investigation);
    lab_close(lab);
    return status;
}

static const struct command_option options[] = {
    {"json", NULL, "print the report in place of a verdict"},
    {"markdown", NULL, "print a bug report for a compiler's tracker"},
    {"save", "DIR", "make a reproducer of the program in this new folder"},
    {"script", "PATH", "in place of files: run this script, unconfined, with CC and CFLAGS set"},
    {"fresh", NULL, "with --script, do not go on with an interrupted search"},
    {0},
};

const struct command try_command = {
    .name = "try",
    .operands = "FILE...",
    .summary = "diagnose your own program. Exits 1 if it misbehaves",
    .examples = "culprit-agent try sum.c --cc gcc --flags '-O3 -march=native'\n"
                "culprit-agent try solver.f90 --input case.txt --tolerance 1e-12 --markdown\n"
                "culprit-agent try --script ./build-and-test.sh --flags '-O2 -march=znver3'\n",
    .options = {options, subject_options, matrix_options, lab_options, sandbox_options},
    .run = try,
};
