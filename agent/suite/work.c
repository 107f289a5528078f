#include "agent/suite/work.h"

#include "agent/diagnose/diagnose.h"
#include "agent/diagnose/reproducer_trial.h"
#include "agent/privacy/scrub.h"
#include "agent/process/thread_pool.h"
#include "agent/reporting/table.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/protocol/abridged.h"

/* The first minute of trials finds most failures, and only a diagnosis makes a bug of one. */
enum { DIAGNOSIS_PERCENT = 40 };

static bool is_failure(enum outcome outcome)
{
    return outcome_misbehaves(outcome) && outcome != OUTCOME_DIFFERS;
}

/* Thousands of tests are skipped for a few reasons. */
static const char *shared_reason(struct suite_work *work, const char *reason)
{
    if (reason && !map_get(&work->reasons, reason))
        map_put(&work->arena, &work->reasons, reason, arena_strdup(&work->arena, reason));
    return reason ? map_get(&work->reasons, reason) : NULL;
}

static void note_result(struct suite_work *work, struct suite_trial *test,
                        const struct result *result, int64_t cpu_ms)
{
    pthread_mutex_lock(&work->lock);
    test->has_result = true;
    test->outcome = result->outcome;
    test->reason = shared_reason(work, result->reason);
    test->cpu_ms = cpu_ms;
    test->needs_diagnosis &= outcome_misbehaves(result->outcome);
    work->undiagnosed += test->needs_diagnosis;
    if (test->is_settled)
        order_learn(work->order, (size_t)(test - work->trials), is_failure(test->outcome), cpu_ms);
    pthread_mutex_unlock(&work->lock);
}

static void note_diagnosis(struct suite_work *work, struct suite_trial *test,
                           const struct diagnosis *diagnosis)
{
    pthread_mutex_lock(&work->lock);
    struct diagnosis *kept = ARENA_NEW(&work->arena, struct diagnosis);

    *kept = diagnosis_clone(&work->arena, diagnosis);
    kept->result = test->seq;
    test->diagnosis = kept;
    work->undiagnosed -= test->needs_diagnosis;
    test->needs_diagnosis = false;
    pthread_mutex_unlock(&work->lock);
}

static void queue_if_undiagnosed(struct suite_work *work, struct suite_trial *test)
{
    if (!test->needs_diagnosis)
        return;
    pthread_mutex_lock(&work->lock);
    *LIST_PUSH(&work->arena, &work->waiting) = test;
    if (work->diagnosis_progress.noun)
        progress_add(&work->diagnosis_progress);
    pthread_mutex_unlock(&work->lock);
}

struct recall {
    struct suite_trial *test;
    enum trial_past past;
};

static void recall_one(void *context, struct arena *arena, void *value,
                       const struct journal_entry *entry)
{
    struct suite_work *work = context;
    const struct recall *recall = value;
    struct suite_trial *test = recall->test;
    const struct recipe *recipe = &test->trial->recipe;
    struct trial_result got = {
        entry->result,
        toolchain_resolve(recipe->toolchain, recipe->variant->language, recipe->flags)->info};

    /* Another command has run it since, and it did not fail then. */
    if (recall->past == PAST_UNDIAGNOSED && !outcome_misbehaves(got.result.outcome))
        return;
    test->is_due = false;
    test->is_recalled = test->is_settled = true;
    note_result(work, test, &got.result, entry->cpu_ms);
    work->listener.take_result(work->listener.context, arena, test, &got);
    if (entry->diagnosis) {
        note_diagnosis(work, test, entry->diagnosis);
        work->listener.take_diagnosis(work->listener.context, arena, test);
    }
    queue_if_undiagnosed(work, test);
}

static void recall_setup(struct suite_work *work, struct suite_setup *setup)
{
    struct strlist forgotten = {0};
    struct arena arena = {0};
    struct map wanted = {0};

    for (size_t i = 0; i < setup->trials.count; i++) {
        struct suite_trial *test = setup->trials.items[i];
        struct arena scratch = {0};
        enum trial_past past =
            work->listener.past_of(work->listener.context, &scratch, test->trial);
        const char *key = journal_key(&scratch, test->trial);

        test->is_left_out = past == PAST_DONE;
        test->is_due = !test->is_left_out;
        test->needs_diagnosis = work->diagnoses && !test->is_left_out;
        if (past == PAST_FORGOTTEN)
            strlist_add(&arena, &forgotten, arena_strdup(&arena, key));
        else if (past != PAST_IGNORED)
            *MAP_ENTRY(&arena, &wanted, key, struct recall) = (struct recall){test, past};
        arena_free(&scratch);
    }
    if (forgotten.count)
        journal_forget(&setup->journal, forgotten);
    journal_read(&setup->journal, &wanted, recall_one, work);
    arena_free(&arena);
}

static struct suite_setup *setup_of(struct suite_work *work, const struct recipe *recipe)
{
    const char *suite = recipe->variant->reproducer->origin.suite;

    for (size_t i = 0; i < work->setups.count; i++) {
        struct suite_setup *setup = work->setups.items[i];

        if (setup->toolchain == recipe->toolchain && text_equal(setup->suite, suite) &&
            strlist_equal(setup->flags, recipe->flags))
            return setup;
    }
    struct suite_setup *setup = ARENA_NEW(&work->arena, struct suite_setup);
    *setup = (struct suite_setup){suite, recipe->toolchain, recipe->flags};
    *LIST_PUSH(&work->arena, &work->setups) = setup;
    return setup;
}

bool suite_work_open(struct suite_work *work, struct error *error)
{
    const struct trial *trials = work->plan->trials.items;
    size_t count = work->plan->trials.count;

    pthread_mutex_init(&work->lock, NULL);
    work->trials = ARENA_ARRAY(&work->arena, struct suite_trial, count);
    work->order = order_start(&work->arena, trials, count);
    for (size_t i = 0; i < count; i++) {
        struct suite_setup *setup = setup_of(work, &trials[i].recipe);

        work->trials[i] = (struct suite_trial){&trials[i], setup};
        *LIST_PUSH(&work->arena, &setup->trials) = &work->trials[i];
    }
    for (size_t i = 0; i < work->setups.count; i++) {
        struct suite_setup *setup = work->setups.items[i];

        if (!journal_open(&setup->journal, work->runner, &work->arena,
                          &setup->trials.items[0]->trial->recipe, error))
            return false;
    }
    return true;
}

void suite_work_recall(struct suite_work *work, int64_t first_seq)
{
    size_t count = work->plan->trials.count;

    for (size_t i = 0; i < count; i++)
        work->trials[i].seq = first_seq + (int64_t)i;
    for (size_t i = 0; i < work->setups.count; i++)
        recall_setup(work, work->setups.items[i]);
    for (size_t i = 0; i < count; i++)
        if (work->trials[i].is_due)
            work->due++;
        else
            order_remove(work->order, i);
}

void suite_work_free(struct suite_work *work)
{
    arena_free(&work->arena);
}

/* Loads the test's sources, and opens a runner for it. */
static bool open_test(const struct runner *lasting, struct arena *arena, struct trial *trial,
                      struct runner *runner, struct error *error)
{
    trial->count_emitted = false;
    return (trial->recipe.variant = variant_load(arena, trial->recipe.variant, error)) &&
           (runner_open_temporary(lasting, runner) ||
            error_set(error, "there is no room for a folder to build in"));
}

bool suite_trial_passes_with(const struct runner *runner, struct arena *arena, struct trial trial,
                             struct strlist more)
{
    struct runner temporary;
    struct error error;

    trial.recipe.flags = strlist_concat(arena, trial.recipe.flags, more);
    if (!open_test(runner, arena, &trial, &temporary, &error))
        return false;
    bool passes = trial_run(&temporary, arena, &trial).result.outcome == OUTCOME_PASS;
    runner_close_temporary(&temporary);
    return passes;
}

static struct trial_result not_run(struct arena *arena, const struct trial *trial, const char *why)
{
    const struct variant *variant = trial->recipe.variant;

    return (struct trial_result){.result = {.reproducer = variant->reproducer->id,
                                            .variant = variant->name,
                                            .revision = variant->revision,
                                            .flags = trial->recipe.flags,
                                            .threads = trial->threads,
                                            .gpu = trial->gpu,
                                            .outcome = OUTCOME_SKIPPED,
                                            .reason = failure_skip(arena, why).reason},
                                 .toolchain = &trial->recipe.toolchain->info,
                                 .machine_trouble = true};
}

static bool record_result(struct suite_work *work, struct arena *arena, struct suite_trial *test,
                          const struct trial_result *got, int64_t cpu_ms)
{
    if (process_cancelled())
        return false;
    test->machine_trouble = got->machine_trouble;
    /* What was not even built costs nothing to try again, and its cause may have been mended. */
    test->is_settled = !got->machine_trouble && (got->runs || got->program.failure.outcome);
    note_result(work, test, &got->result, cpu_ms);
    if (test->is_settled)
        journal_add_result(&test->setup->journal, journal_key(arena, test->trial), &got->result,
                           cpu_ms);
    progress_step_costing(&work->progress, outcome_misbehaves(test->outcome),
                          order_expected_ms(work->order, (size_t)(test - work->trials)));
    if (!work->listener.take_result(work->listener.context, arena, test, got))
        work->is_stopped = true;
    return !work->is_stopped;
}

static void diagnose_one(struct suite_work *work, struct arena *arena, struct suite_trial *test)
{
    struct diagnosis_options options = {
        work->runner->toolchains, work->deadline_ms, .has_manifest = true,
        .suite = catalogue_suite(work->plan->catalogue, test->setup->suite)};
    struct trial trial = *test->trial;
    struct explanation explanation;
    struct runner runner;
    struct error error;

    if (!open_test(work->runner, arena, &trial, &runner, &error))
        return;
    scrub_declare_public(trial.recipe.variant->reproducer);
    if (diagnose(&runner, arena, &options, &(struct failure){test->seq, &trial, test->outcome},
                 &explanation)) {
        note_diagnosis(work, test, &explanation.diagnosis);
        journal_add_diagnosis(&test->setup->journal, journal_key(arena, test->trial),
                              test->diagnosis);
        if (!work->listener.take_diagnosis(work->listener.context, arena, test))
            work->is_stopped = true;
    }
    runner_close_temporary(&runner);
}

static bool run_one(struct suite_work *work, struct arena *arena, struct suite_trial *test)
{
    struct trial trial = *test->trial;
    struct runner runner;
    struct error error;

    if (!open_test(work->runner, arena, &trial, &runner, &error)) {
        struct trial_result skipped = not_run(arena, test->trial, error.message);

        return record_result(work, arena, test, &skipped, 0);
    }
    struct trial_result got = trial_run_reproducer(&runner, arena, &trial);
    if (outcome_misbehaves(got.result.outcome))
        scrub_declare_public(trial.recipe.variant->reproducer);
    bool goes_on = record_result(work, arena, test, &got, runner.cpu_ms);
    runner_close_temporary(&runner);
    /* A crash is counted as a bug at once, so a server must get that diagnosis too. It takes one
     * build. */
    if (goes_on && test->needs_diagnosis && test->outcome == OUTCOME_COMPILER_CRASH)
        diagnose_one(work, arena, test);
    else
        queue_if_undiagnosed(work, test);
    return goes_on;
}

/* A permitted difference has its verdict already. A hang may never fit into a budget, and must
 * hold up no other. */
static int lateness(enum outcome outcome)
{
    return outcome == OUTCOME_TIMEOUT ? 2 : outcome == OUTCOME_DIFFERS;
}

static int most_urgent_last(const void *a, const void *b)
{
    const struct suite_trial *left = *(struct suite_trial *const *)a;
    const struct suite_trial *right = *(struct suite_trial *const *)b;

    if (lateness(left->outcome) != lateness(right->outcome))
        return lateness(right->outcome) - lateness(left->outcome);
    if (left->cpu_ms != right->cpu_ms)
        return left->cpu_ms < right->cpu_ms ? 1 : -1;
    return left < right ? 1 : -1;
}

static struct suite_trial *take_failure(struct suite_work *work, struct arena *arena)
{
    if (!work->diagnosis_progress.noun) {
        log_note("Looking for the causes of the suite's %s.",
                 count_of(arena, work->waiting.count, "failure"));
        progress_start(&work->diagnosis_progress, "diagnoses", work->waiting.count,
                       work->deadline_ms);
    }
    LIST_SORT(&work->waiting, most_urgent_last);
    work->diagnosing++;
    return work->waiting.items[--work->waiting.count];
}

/* A failure to diagnose, or else a test with no result yet, or NULL. No worker waits for another,
 * whose test may hang. Spare workers would only leave more diagnoses unfinished at the deadline. */
static struct suite_trial *take_next(struct suite_work *work, struct arena *arena)
{
    int64_t now_ms = clock_ms();

    if (work->is_stopped || process_cancelled() || now_ms >= work->deadline_ms)
        return NULL;
    if (work->waiting.count && (!work->due || now_ms >= work->diagnoses_from_ms))
        return work->diagnosing < work->runner->jobs ? take_failure(work, arena) : NULL;
    if (!work->due)
        return NULL;
    struct suite_trial *test = &work->trials[order_next(work->order)];
    test->is_due = false;
    work->due--;
    return test;
}

static bool work_until_done(void *context, struct arena *unused, size_t worker)
{
    struct suite_work *work = context;
    bool has_diagnosed = false;

    (void)unused;
    (void)worker;
    for (bool goes_on = true; goes_on;) {
        struct arena arena = {0};

        pthread_mutex_lock(&work->lock);
        work->diagnosing -= has_diagnosed;
        struct suite_trial *test = take_next(work, &arena);
        pthread_mutex_unlock(&work->lock);
        has_diagnosed = test && test->has_result;
        if (has_diagnosed) {
            diagnose_one(work, &arena, test);
            progress_step(&work->diagnosis_progress, false);
        } else {
            goes_on = test && run_one(work, &arena, test);
        }
        arena_free(&arena);
    }
    return true;
}

int64_t suite_work_turn_ms(const struct suite_work *work, int64_t deadline_ms)
{
    if (deadline_ms == INT64_MAX || !(work->due || work->undiagnosed))
        return deadline_ms;
    return (clock_ms() + deadline_ms) / 2;
}

void suite_work_do(struct suite_work *work, int64_t deadline_ms)
{
    work->deadline_ms = deadline_ms;
    work->diagnoses_from_ms = deadline_ms - (deadline_ms - clock_ms()) / 100 * DIAGNOSIS_PERCENT;
    progress_start(&work->progress, "tests", work->due, deadline_ms);
    work->progress.total_cost = 0;
    for (size_t i = 0; i < work->plan->trials.count; i++)
        if (work->trials[i].is_due)
            work->progress.total_cost += order_expected_ms(work->order, i);
    pool_run(work->runner->workers, (size_t)work->runner->workers, work_until_done, work);
    progress_finish(&work->progress);
}
