/* Collects a report as its results come in from any thread, and passes it on in batches. */
#ifndef CULPRIT_REPORTING_JOURNAL_H
#define CULPRIT_REPORTING_JOURNAL_H

#include "agent/client/delivery.h"
#include "agent/reporting/out_file.h"
#include "agent/runner/trial.h"

struct journal {
    /* Read these only once every thread is done. */
    struct report report;
    struct strlist labels; /* for each of the report's toolchains */

    /* Set these, if wanted, before the first result. */
    struct delivery *delivery;
    struct out_file out;

    pthread_mutex_t lock;
    struct arena arena;
    struct map toolchain_indexes, isa_lists, held;
    size_t results_passed_on, diagnoses_passed_on;
    int64_t passed_on_ms, written_ms;
    struct error trouble; /* the first failure to store a batch */
};

void journal_start(struct journal *journal, const struct machine *machine);
void journal_free(struct journal *journal);

/* Goes on with the report in `out`, if there is one. Each `seq` given below is then moved past it.
 */
bool journal_continue(struct journal *journal, struct error *error);

/* Lists the trials' toolchains ahead, so that their order does not depend on which thread is first.
 */
void journal_expect(struct journal *journal, const struct trial *trials, size_t count);

/* These copy what they are given. They return false once results can no longer be kept safe. */
bool journal_add_result(struct journal *journal, int64_t seq, const struct trial *trial,
                        const struct trial_result *outcome);
bool journal_add_diagnosis(struct journal *journal, const struct diagnosis *diagnosis);
/* For a result that an earlier run has reported: it is added only if a diagnosis of it is. */
void journal_hold_result(struct journal *journal, int64_t seq, const struct trial *trial,
                         const struct trial_result *outcome);

/* Passes on the rest, sorts the results by `seq`, and writes the file. */
bool journal_finish(struct journal *journal, struct error *error);

/* Prints the finished report on standard output. `extra` is as for report_print(). */
void journal_print(const struct journal *journal, json_t *extra);

#endif
