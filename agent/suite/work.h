/* Runs the tests of suites and diagnoses their failures, for `check` and `run`.
 *
 * Each test is loaded only for its trial, and built in a temporary runner. So neither memory, the
 * build folder nor the build cache grows with what has been run. */
#ifndef CULPRIT_SUITE_WORK_H
#define CULPRIT_SUITE_WORK_H

#include "agent/reporting/progress.h"
#include "agent/runner/plan.h"
#include "agent/suite/journal.h"
#include "agent/suite/order.h"

/* One trial of a suite's test, and what has come of it. */
struct suite_trial {
    const struct trial *trial; /* its variant may be abridged */
    struct suite_setup *setup;
    int64_t seq;
    bool is_due, needs_diagnosis;
    bool is_left_out; /* an earlier run has done it */
    bool has_result;
    bool is_recalled;     /* the result is an earlier run's */
    bool is_settled;      /* it would give the same again, so a later run need not try it */
    bool machine_trouble; /* see `struct trial_result` */
    enum outcome outcome;
    const char *reason;
    int64_t cpu_ms;
    const struct diagnosis *diagnosis; /* or NULL */
};

/* One suite, with one toolchain and flag list. */
struct suite_setup {
    const char *suite;
    const struct toolchain *toolchain;
    struct strlist flags;
    struct journal journal;
    LIST(struct suite_trial *) trials;
};

/* What earlier runs have done of a trial. */
enum trial_past {
    PAST_IGNORED,     /* it is run anew */
    PAST_FORGOTTEN,   /* the same, and if this run does not reach it, a later one will */
    PAST_IN_JOURNAL,  /* as much as the journal has */
    PAST_UNDIAGNOSED, /* it failed, and is still to be diagnosed */
    PAST_DONE,
};

/* The last two are called from any thread, for a recalled result too, and return false to stop. */
struct suite_listener {
    void *context;
    enum trial_past (*past_of)(void *context, struct arena *arena, const struct trial *trial);
    bool (*take_result)(void *context, struct arena *arena, const struct suite_trial *trial,
                        const struct trial_result *got);
    bool (*take_diagnosis)(void *context, struct arena *arena, const struct suite_trial *trial);
};

struct suite_work {
    struct runner *runner;
    const struct trial_plan *plan;
    struct suite_listener listener;
    bool diagnoses;

    /* The calls below set the rest. Read it only between them. */
    struct suite_trial *trials; /* one for each of the plan's */
    LIST(struct suite_setup *) setups;
    size_t due, undiagnosed;

    pthread_mutex_t lock;
    struct arena arena;
    struct map reasons;
    struct test_order *order;
    LIST(struct suite_trial *) waiting; /* for a diagnosis */
    int diagnosing;
    struct progress progress, diagnosis_progress;
    int64_t deadline_ms, diagnoses_from_ms;
    atomic_bool is_stopped;
};

/* It fails only for a journal of a newer format. */
bool suite_work_open(struct suite_work *work, struct error *error);
/* Numbers the trials, and takes in what earlier runs have done. */
void suite_work_recall(struct suite_work *work, int64_t first_seq);
void suite_work_free(struct suite_work *work);

/* When the curated reproducers, which go first, must make way for the suites: halfway to the
 * deadline, if there is one. */
int64_t suite_work_turn_ms(const struct suite_work *work, int64_t deadline_ms);

/* Works until all is done, or the deadline, which is INT64_MAX for none. Diagnoses get up to two
 * fifths of the time, and more only if no trial is left. */
void suite_work_do(struct suite_work *work, int64_t deadline_ms);

/* Whether a suite's test passes once the flags are added. It records nothing. */
bool suite_trial_passes_with(const struct runner *runner, struct arena *arena, struct trial trial,
                             struct strlist more);

#endif
