/* culprit-agent run: the catalogue on this machine's toolchains. */
#include <stdio.h>

#include "agent/commands.h"
#include "agent/diagnose/diagnose.h"
#include "agent/directed/requests.h"
#include "agent/process/pool.h"
#include "agent/process/sandbox.h"
#include "agent/reporting/progress.h"
#include "agent/reporting/summary.h"
#include "agent/reporting/table.h"
#include "agent/runner/history.h"
#include "agent/runner/premises.h"
#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/log.h"

/* The part of a budget that is kept for diagnoses, once something has failed. */
enum { DIAGNOSIS_PERCENT = 25 };

struct survey {
    const struct settings *settings;
    struct lab *lab;
    struct plan plan;
    struct journal journal;
    struct history history;
    struct progress progress;
    int64_t deadline_ms; /* INT64_MAX without a budget */
    int64_t diagnosis_ms;
    bool only_new;
    enum outcome *outcomes; /* for each trial; OUTCOME_PASS until it has run */
    atomic_bool has_failures;
    struct failure_groups failures;
};

static void leave_out_what_is_known(struct survey *survey)
{
    struct plan *plan = &survey->plan;
    struct arena arena = {0};
    size_t kept = 0;

    for (size_t i = 0; i < plan->trials.count; i++)
        if (!history_has(&survey->history,
                         history_key(survey->lab, &arena, &plan->trials.items[i])))
            plan->trials.items[kept++] = plan->trials.items[i];
    if (kept < plan->trials.count)
        log_note("Leaving out %s that earlier runs have; --again repeats them.",
                 count_of(&arena, plan->trials.count - kept, "result"));
    plan->trials.count = kept;
    arena_free(&arena);
}

/* What gave no evidence is tried again each time, since its cause may have been mended. It is news
 * only if its reason has changed. */
static bool remember(struct survey *survey, struct arena *arena, const struct trial *trial,
                     const struct result *result)
{
    struct hash hash;
    const char *key = history_key(survey->lab, arena, trial);

    if (outcome_is_evidence(result->outcome))
        return history_add(&survey->history, key);
    hash_start(&hash);
    hash_add_list(&hash, STRLIST(key, result->reason));
    return history_add(&survey->history, hash_finish(&hash, arena));
}

static bool run_trial(void *context, struct arena *arena, size_t index)
{
    struct survey *survey = context;
    const struct trial *trial = &survey->plan.trials.items[index];

    if (clock_ms() >= survey->deadline_ms - (survey->has_failures ? survey->diagnosis_ms : 0))
        return false;
    struct trial_result outcome = trial_run_within_premises(survey->lab, arena, trial);
    if (process_cancelled())
        return false;
    survey->outcomes[index] = outcome.result.outcome;
    if (outcome_misbehaves(outcome.result.outcome))
        survey->has_failures = true;
    progress_step(&survey->progress, outcome_misbehaves(outcome.result.outcome));
    if (!remember(survey, arena, trial, &outcome.result) && survey->only_new)
        return true;
    return journal_add_result(&survey->journal, (int64_t)index, trial, &outcome);
}

static void run_trials(struct survey *survey)
{
    struct arena *arena = survey->settings->arena;
    const struct lab *lab = survey->lab;
    size_t total = survey->plan.trials.count;
    struct strlist labels = {0};

    for (size_t i = 0; i < lab->toolchains.all.count; i++)
        strlist_add(arena, &labels, lab->toolchains.all.items[i]->label);
    log_note("Trying %s with %s.", count_of(arena, total, "combination"),
             strlist_join(arena, labels, "; "));
    survey->outcomes = ARENA_ARRAY(arena, enum outcome, total);
    progress_start(&survey->progress, "results", total, survey->deadline_ms);
    pool_run(lab->workers, total, run_trial, survey);
    progress_finish(&survey->progress);
    if (survey->progress.done < total && clock_ms() >= survey->deadline_ms - survey->diagnosis_ms)
        log_note("The budget is spent. The next run with a budget goes on with the other %zu.",
                 total - survey->progress.done);
}

static bool diagnose_group(void *context, struct arena *arena, size_t index)
{
    struct survey *survey = context;
    struct diagnosis_options options = {survey->lab->toolchains, survey->deadline_ms,
                                        .has_manifest = true};
    struct explanation_list found =
        diagnose_distinct(survey->lab, arena, &options, *survey->failures.all.items[index]);

    for (size_t i = 0; i < found.all.count; i++)
        if (!journal_add_diagnosis(&survey->journal, &found.all.items[i].diagnosis))
            return false;
    progress_step(&survey->progress, false);
    return clock_ms() < survey->deadline_ms;
}

static void diagnose_failures(struct survey *survey)
{
    struct arena *arena = survey->settings->arena;
    struct failure_list failures = {0};

    for (size_t i = 0; i < survey->plan.trials.count; i++)
        if (outcome_misbehaves(survey->outcomes[i]))
            *LIST_PUSH(arena, &failures.all) =
                (struct failure){(int64_t)i, &survey->plan.trials.items[i], survey->outcomes[i]};
    if (!failures.all.count || process_cancelled())
        return;
    log_note("Looking for the causes of %s.", count_of(arena, failures.all.count, "failure"));
    survey->failures = failures_group(arena, failures);
    progress_start(&survey->progress, "diagnoses", survey->failures.all.count, survey->deadline_ms);
    pool_run(survey->lab->workers, survey->failures.all.count, diagnose_group, survey);
    progress_finish(&survey->progress);
}

static bool prepare(struct survey *survey, const struct catalogue *whole,
                    const struct catalogue *selected, const struct matrix *matrix,
                    struct error *error)
{
    const struct settings *settings = survey->settings;
    struct machine *machine = &survey->lab->fingerprint.machine;
    const char *server = setting_text(settings, "server");

    if (!plan_make(survey->lab, settings->arena, selected, matrix, &survey->plan, error) ||
        !machine_identify(settings, machine, error) ||
        !history_open(&survey->history, machine->id, server, error))
        return false;
    if (survey->only_new)
        leave_out_what_is_known(survey);
    journal_start(&survey->journal, machine);
    survey->journal.out_path = setting_text(settings, "out");
    if (delivery_wanted(settings) &&
        !(survey->journal.delivery = delivery_start(settings, whole, machine, error)))
        return false;
    if (server && !setting_switch(settings, "dry-run") && !setting_switch(settings, "no-requests"))
        requests_take(
            settings, survey->lab,
            &(struct request_scope){selected, matrix, survey->only_new ? &survey->history : NULL},
            &survey->plan);
    journal_expect(&survey->journal, survey->plan.trials.items, survey->plan.trials.count);
    return true;
}

static bool conclude(struct survey *survey, struct error *error)
{
    const struct settings *settings = survey->settings;
    struct journal *journal = &survey->journal;
    bool as_json = setting_switch(settings, "json"), dry_run = setting_switch(settings, "dry-run");
    bool kept = journal_finish(journal, error);
    const char *permalink = NULL;
    struct error unsaved;

    if (kept && !dry_run && !history_save(&survey->history, &unsaved))
        log_error("%s", unsaved.message);
    if (journal->delivery)
        permalink = delivery_finish(journal->delivery, settings->arena, journal->report.id);
    /* In a dry run the delivery has printed what it would send. */
    if (as_json && !dry_run)
        journal_print(journal, NULL);
    else if (!dry_run)
        summary_print(settings->arena, journal, &survey->plan);
    if (permalink && as_json)
        log_note("Report: %s", permalink);
    else if (permalink)
        printf("\nReport: %s\n", permalink);
    return kept &&
           (!process_cancelled() || error_set(error, "interrupted; the results so far are kept"));
}

static enum exit_status run(const struct settings *settings, struct error *error)
{
    struct survey survey = {.settings = settings};
    const char *out = setting_text(settings, "out");
    bool diagnoses = !setting_switch(settings, "no-diagnose");
    struct catalogue whole, selected;
    struct matrix matrix;
    int64_t budget_ms = 0;

    if (!setting_duration(settings, "budget", &budget_ms, error) ||
        !matrix_read(settings, &matrix, error) ||
        !selection_read(settings, &whole, &selected, error) ||
        (out && !journal_can_write(settings->arena, out, error)))
        return EXIT_TROUBLE;
    survey.deadline_ms = budget_ms ? clock_ms() + budget_ms : INT64_MAX;
    survey.diagnosis_ms = diagnoses ? budget_ms * DIAGNOSIS_PERCENT / 100 : 0;
    survey.only_new = budget_ms && !setting_switch(settings, "again");
    if (!(survey.lab = lab_open(settings, error)))
        return EXIT_TROUBLE;
    bool ok = prepare(&survey, &whole, &selected, &matrix, error);
    if (ok) {
        run_trials(&survey);
        if (diagnoses)
            diagnose_failures(&survey);
        ok = conclude(&survey, error);
    }
    journal_free(&survey.journal);
    history_free(&survey.history);
    lab_close(survey.lab);
    return ok ? EXIT_DONE : EXIT_TROUBLE;
}

static const struct command_option options[] = {
    {"out", "FILE", "write the report to this file"},
    {"json", NULL, "print the report in place of a summary"},
    {"budget", "TIME", "stop after this long, and leave out what earlier runs have tried"},
    {"again", NULL, "with --budget, also repeat what earlier runs have tried"},
    {"no-diagnose", NULL, "do not look for the causes of failures"},
    {"no-requests", NULL, "do not ask the server which runs it needs most"},
    {0},
};

static const char details[] =
    "Every reproducer's most telling flag list runs before any one's second, so a short run\n"
    "still sees the whole catalogue. Ctrl-C or SIGTERM keeps the results so far. The agent\n"
    "keeps to its CPU affinity and its cgroup's quota.\n"
    "\n"
    "Diagnoses take about as long as the rest, and a quarter of a --budget is kept for them. A\n"
    "budget leaves out what was tried for the same server and has not changed since.\n"
    "\n"
    "With --server, the run starts with at most 48 runs that the server asks for, if it answers\n"
    "within five seconds. They stay within --only, --cc, --module, --flags and --threads, and\n"
    "never come from --reproducers. A GCC may be paired with any other's assembler. Without\n"
    "--flags they have at most 32 allow-listed flags and no -D or -U, and without --threads the\n"
    "manifest's count or up to 16.\n"
    "\n"
    "CUDA reproducers run on each GPU that CUDA_VISIBLE_DEVICES shows, built for that card.\n"
    "With no GPU they are skipped, but the instructions that a manifest asks about are still\n"
    "counted, for nvcc's oldest and newest target. PTX counts need only nvcc, and SASS counts\n"
    "nvdisasm.\n"
    "\n"
    "Build products and compilers' answers are kept in ~/.cache/culprit, which holds at most\n"
    "512 MiB and is safe to delete. A cached binary is always run again. For a reproducer id, a\n"
    "folder in --reproducers wins over the signed catalogue, and that over the built-in one. A\n"
    "signed reproducer that this agent cannot load is skipped, with the reason.\n"
    "\n"
    "'info --help' says how compilers are found, and 'submit --help' how results are sent.\n";

const struct command run_command = {
    .name = "run",
    .summary = "run the catalogue on this machine's compilers",
    .examples = "culprit-agent run --server https://culprit.example --budget 5m\n"
                "culprit-agent run --only qr-rank-fma --cc gcc-12 --flags '-O2 -march=native'\n"
                "culprit-agent run --module 'gcc/12 cuda/12' --out report.json\n",
    .details = details,
    .options = {options, selection_options, matrix_options, lab_options, delivery_options,
                identity_options, sandbox_options},
    .run = run,
};
