/* A project or a script under one compiler and flag list, and the experiments on it.
 *
 * A project is copied, configured and built once, with the shim (shim.h) as its compiler. For each
 * experiment, only the units whose flags change are made out of date, and the project's own build
 * brings the failing tests up to date again. A script builds everything each time, and the shim
 * hands it the objects that it has made before.
 *
 * project.c makes one run (see run_steps.h), first_runs.c the first ones, project_tester.c those
 * that a diagnosis asks for, and verify_cures.c the last. None is safe from a second thread. */
#ifndef CULPRIT_PROJECT_PROJECT_H
#define CULPRIT_PROJECT_PROJECT_H

#include "agent/diagnose/diagnose.h"
#include "agent/project/build_system.h"
#include "agent/project/own_flags.h"
#include "agent/project/script_checkpoint.h"

/* What is the same under every compiler and flag list. */
struct project_request {
    struct runner *runner;
    const struct build_system *system;
    const char *folder; /* absolute */
    const char *script;
    struct strlist setup_arguments;
    struct strlist tests; /* empty for all */
    int64_t timeout_ms;   /* 0 for the default */
    bool rebuilds_all;    /* every experiment compiles every unit */
    struct notes notes;

    int builds;
    bool is_broken; /* by an interruption or trouble with the machine, which `trouble` names */
    struct error trouble;
};

struct project_unit {
    const char *name;
    struct compiler_calls calls; /* one for each object that is made of it */
    bool is_test;
    bool is_idle;          /* it goes into no failing test, so experiments leave it as it is */
    const char *built_for; /* a digest of how it was last to be built */
};

/* What a build and a run of the tests gave. */
struct suite_run {
    enum outcome outcome;
    const char *reason; /* for an outcome that is no test's */
    const char *log;    /* the end of what was printed; NULL if the answer was remembered */
    struct test_results tests;
};

struct project_costs {
    int builds, test_runs, compiled, reused;
    int64_t first_build_ms;
    int64_t usual_tests_ms; /* the first run, or a script's longest that did not time out */
    bool has_passed;
};

struct project {
    struct project_request *request;
    struct arena *arena;
    const struct toolchain *toolchain;
    struct strlist asked; /* as the user gave them */
    bool puts_asked_last;

    /* What project_survey() finds. */
    struct trial trial; /* with the flags that are in effect */
    enum language language;
    struct flag_overrides overrides;
    struct suite_run first;
    struct strlist failing;   /* the tests that experiments run */
    struct strlist blinded;   /* of those, the ones that fail only if they are built strictly */
    struct strlist set_aside; /* tests that fail unoptimized too */
    struct compiler_calls programs; /* the links of the failing tests, or empty if not known */
    bool runs_every_test;           /* since a failing one needs what another writes */
    bool is_narrowed;               /* some unit is idle */

    struct project_costs costs;
    struct build_tree tree;
    const char *scratch, *shim_folder;
    struct strlist roots; /* of the units' names */
    LIST(struct project_unit *) units;
    struct map units_by_name, links_by_output, runs_by_key;
    struct map output_digests, tests_by_programs; /* see programs_digest() */
    bool tests_compile;          /* so what they run is not known before they are */
    struct compiler_calls calls; /* the first that made each output */
};

/* The language whose driver is asked what flags mean, until the project's own is known. */
enum language first_language(const struct toolchain *toolchain);

/* Copies and configures it. Returns false with the cause in `first`. Call project_close() anyway.
 */
bool project_open(struct project *project);
void project_close(struct project *project);

enum run_scope {
    RUN_FAILING_TESTS, /* until one fails; an equal run is made only once */
    RUN_EACH_FAILING_TEST,
    RUN_WHOLE_SUITE, /* or the tests that the user named; always made anew */
};

/* `purpose` is for the line that shows the progress, and may be NULL. */
struct suite_run project_run(struct project *project, const struct trial *trial,
                             enum run_scope scope, const char *purpose);
/* Gives the answer to later runs of the failing tests with that trial. */
void project_remember(struct project *project, const struct trial *trial, struct suite_run run);

/* How the trial builds the unit, or with NULL how it links. NULL if a copy cannot be written. */
struct unit_build *project_unit_build(struct project *project, const struct trial *trial,
                                      const struct project_unit *unit);

/* Why the trial cannot be made, or NULL. */
const char *project_obstacle(struct project *project, const struct trial *trial);

/* The tests that a run is of, or empty for all. */
struct strlist project_tests(const struct project *project, enum run_scope scope);

struct strlist tests_failing(struct arena *arena, struct test_results tests);

/* Runs the whole suite, and fills in what was found. It may be called again with `puts_asked_last`.
 */
void project_survey(struct project *project);
/* After a failure: sets aside the tests that fail whatever the flags, and the units that go into
 * none of the others. If all fail that way, they stay in `failing` too. */
void project_narrow(struct project *project);

/* Flags such as -ffast-math can fold away a test's own checks. If the trial gives such flags to
 * the tests, this makes one that does not, and returns true. */
bool project_with_strict_tests(struct project *project, const struct trial *trial,
                               struct trial *strict);
/* A run that counts as a pass only if it also passes with strict tests. A repeat of it is spared
 * that. */
struct suite_run project_judge(struct project *project, const struct trial *trial,
                               enum run_scope scope, const char *purpose);

struct tester project_tester(struct project *project);

#endif
