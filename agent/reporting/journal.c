#include "agent/reporting/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "agent/client/scrub.h"
#include "common/base/clock.h"
#include "common/base/hash.h"

enum {
    BATCH_EVERY_MS = 2000,
    /* Even with the longest logs and diffs, these stay below BATCH_BYTES_MAX. */
    BATCH_RESULTS = 200,
    BATCH_DIAGNOSES = 20,
    /* So that a job that is killed outright has still left most of its results. */
    WRITE_EVERY_MS = 30 * 1000,
};

void journal_start(struct journal *journal, const struct machine *machine)
{
    *journal = (struct journal){.report = {.agent = CULPRIT_VERSION, .machine = *machine},
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .passed_on_ms = clock_ms(),
                                .written_ms = clock_ms()};
    journal->report.id = random_id(&journal->arena);
}

void journal_free(struct journal *journal)
{
    arena_free(&journal->arena);
}

bool journal_continue(struct journal *journal, struct error *error)
{
    if (!out_file_continue(&journal->arena, &journal->out, &journal->report.machine, error))
        return false;
    if (journal->out.earlier.id)
        journal->report.id = journal->out.earlier.id;
    return true;
}

static bool write_out(struct journal *journal, struct error *error)
{
    bool ok = out_file_write(&journal->out, journal->report, error);

    journal->written_ms = clock_ms();
    return ok;
}

/* Scrubs what is new, and hands it to the delivery. */
static void pass_on(struct journal *journal)
{
    struct report *report = &journal->report, batch = *report;
    struct arena arena = {0};
    struct error error;

    batch.results.count -= journal->results_passed_on;
    batch.diagnoses.count -= journal->diagnoses_passed_on;
    if (batch.results.count)
        batch.results.items += journal->results_passed_on;
    if (batch.diagnoses.count)
        batch.diagnoses.items += journal->diagnoses_passed_on;
    if (journal->delivery && batch.results.count + batch.diagnoses.count) {
        report_scrub(&arena, &batch);
        if (!delivery_add(journal->delivery, &batch, &error) && !journal->trouble.message[0])
            journal->trouble = error;
    }
    arena_free(&arena);
    journal->results_passed_on = report->results.count;
    journal->diagnoses_passed_on = report->diagnoses.count;
    journal->passed_on_ms = clock_ms();
}

static bool unlock_after_adding(struct journal *journal)
{
    struct error ignored; /* the last write reports it */

    if (clock_ms() - journal->passed_on_ms >= BATCH_EVERY_MS ||
        journal->report.results.count - journal->results_passed_on >= BATCH_RESULTS ||
        journal->report.diagnoses.count - journal->diagnoses_passed_on >= BATCH_DIAGNOSES) {
        pass_on(journal);
        if (journal->out.path && out_file_is_replaceable(journal->out.path) &&
            clock_ms() - journal->written_ms >= WRITE_EVERY_MS)
            write_out(journal, &ignored);
    }
    bool ok = !journal->trouble.message[0];
    pthread_mutex_unlock(&journal->lock);
    return ok;
}

static size_t toolchain_index(struct journal *journal, const struct toolchain_info *info,
                              const char *label)
{
    json_t *json = toolchain_info_encode(info);
    struct arena scratch = {0};
    const char *key = json_to_text(&scratch, json, JSON_COMPACT);
    size_t *index = map_get(&journal->toolchain_indexes, key);

    if (!index) {
        index = ARENA_NEW(&journal->arena, size_t);
        *index = journal->report.toolchains.count;
        map_put(&journal->arena, &journal->toolchain_indexes, key, index);
        *LIST_PUSH(&journal->arena, &journal->report.toolchains) = *info;
        strlist_add(&journal->arena, &journal->labels, label);
    }
    arena_free(&scratch);
    json_decref(json);
    return *index;
}

void journal_expect(struct journal *journal, const struct trial *trials, size_t count)
{
    struct arena scratch = {0};
    LIST(const struct toolchain *) seen = {0};

    for (size_t i = 0; i < count; i++) {
        const struct toolchain *toolchain = trials[i].recipe.toolchain;
        size_t known = 0;

        while (known < seen.count && seen.items[known] != toolchain)
            known++;
        if (known == seen.count) {
            *LIST_PUSH(&scratch, &seen) = toolchain;
            toolchain_index(journal, &toolchain->info, toolchain->label);
        }
    }
    arena_free(&scratch);
}

/* Thousands of results share a few of these lists, which would be most of their size. */
static struct strlist shared_isa(struct journal *journal, struct strlist isa)
{
    struct arena scratch = {0};
    const char *key = strlist_join(&scratch, isa, " ");
    struct strlist *shared = map_get(&journal->isa_lists, key);

    if (!shared) {
        shared = ARENA_NEW(&journal->arena, struct strlist);
        *shared = strlist_clone(&journal->arena, isa);
        map_put(&journal->arena, &journal->isa_lists, key, shared);
    }
    arena_free(&scratch);
    return *shared;
}

static struct result own_copy(struct journal *journal, int64_t seq, const struct trial *trial,
                              const struct trial_result *outcome)
{
    struct result result = outcome->result;

    result.isa = (struct strlist){0};
    result = result_clone(&journal->arena, &result);
    result.isa = shared_isa(journal, outcome->result.isa);
    result.seq = journal->out.next_seq + seq;
    result.toolchain = toolchain_index(journal, outcome->toolchain, trial->recipe.toolchain->label);
    return result;
}

bool journal_add_result(struct journal *journal, int64_t seq, const struct trial *trial,
                        const struct trial_result *outcome)
{
    pthread_mutex_lock(&journal->lock);
    struct result result = own_copy(journal, seq, trial, outcome);
    *LIST_PUSH(&journal->arena, &journal->report.results) = result;
    return unlock_after_adding(journal);
}

static const char *held_key(struct journal *journal, int64_t seq)
{
    return arena_printf(&journal->arena, "%" PRId64, seq);
}

void journal_hold_result(struct journal *journal, int64_t seq, const struct trial *trial,
                         const struct trial_result *outcome)
{
    pthread_mutex_lock(&journal->lock);
    struct result *result = ARENA_NEW(&journal->arena, struct result);
    *result = own_copy(journal, seq, trial, outcome);
    map_put(&journal->arena, &journal->held, held_key(journal, seq), result);
    pthread_mutex_unlock(&journal->lock);
}

bool journal_add_diagnosis(struct journal *journal, const struct diagnosis *diagnosis)
{
    pthread_mutex_lock(&journal->lock);
    const struct result *held = map_get(&journal->held, held_key(journal, diagnosis->result));
    struct diagnosis copy = diagnosis_clone(&journal->arena, diagnosis);

    if (held)
        *LIST_PUSH(&journal->arena, &journal->report.results) = *held;
    copy.result += journal->out.next_seq;
    *LIST_PUSH(&journal->arena, &journal->report.diagnoses) = copy;
    return unlock_after_adding(journal);
}

/* Results and diagnoses both start with a `seq`. */
static int by_seq(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a, right = *(const int64_t *)b;

    return (left > right) - (left < right);
}

bool journal_finish(struct journal *journal, struct error *error)
{
    struct report *report = &journal->report;

    pass_on(journal);
    if (report->results.count)
        qsort(report->results.items, report->results.count, sizeof(struct result), by_seq);
    if (report->diagnoses.count)
        qsort(report->diagnoses.items, report->diagnoses.count, sizeof(struct diagnosis), by_seq);
    if (journal->out.path && !write_out(journal, error))
        return false;
    return !journal->trouble.message[0] || error_set(error, "%s", journal->trouble.message);
}

void journal_print(const struct journal *journal, json_t *extra)
{
    struct report report = journal->report;
    struct arena arena = {0};
    struct buffer text = {0};

    report_scrub(&arena, &report);
    report_print(&report, extra, &text);
    arena_free(&arena);
    fwrite(text.data, 1, text.size, stdout);
    buffer_free(&text);
}
