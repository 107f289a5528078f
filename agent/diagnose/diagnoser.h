/* One diagnosis in progress: the failure, the builds so far, and what they have shown.
 *
 * An experiment is a function `void NAME(struct diagnoser *)`, with a row in the table of
 * diagnose.c. It returns at once if it does not apply. Otherwise it makes builds through
 * experiment_try(), and adds what it saw through observe(). It never decides on a cause. */
#ifndef CULPRIT_DIAGNOSE_DIAGNOSER_H
#define CULPRIT_DIAGNOSE_DIAGNOSER_H

#include "agent/diagnose/diagnose.h"
#include "agent/diagnose/experiment_flags.h"
#include "agent/diagnose/observation.h"

struct experiment_run {
    enum test_answer answer;
    struct trial trial;
    struct trial_result got;
    bool is_listed; /* among the diagnosis's experiments */
};

struct diagnoser {
    struct runner *runner;
    struct arena *arena;
    const struct diagnosis_options *options;

    /* The failure. */
    struct trial trial;
    const struct experiment_run *failing;
    const struct variant *variant; /* NULL for a script */
    enum language language;
    const struct toolchain *toolchain;
    const struct experiment_flags *flags; /* those of that toolchain */

    struct observations seen;
    const struct experiment_run *nearest_pass; /* for the assembly diff */
    /* Of the listed builds of the unedited program that pass: the first, and the last that is by
     * another compiler. */
    const struct trial *first_pass, *other_compilers_pass;
    struct diagnosis *diagnosis;
    struct map runs_by_key, calls_by_key, code_by_compiler;
    const struct map *lines_that_ran; /* NULL until a warning needs it */
    bool has_sanitizers;              /* some compiler has built the program with them */
    bool is_thorough;                 /* it looks for faults whatever the verdict */
    bool cut_short;
};

/* Whether the failure is in a GPU's code, which the host's instruments cannot see. */
bool is_on_gpu(const struct diagnoser *diagnoser);

/* Adds an observation of the suspect's build. The flags are copied, and all text must last as long
 * as the arena. */
void observe(struct diagnoser *diagnoser, struct observed observed);
/* The same for what another compiler's build, or the suspect's, has shown. */
void observe_by(struct diagnoser *diagnoser, const struct toolchain *witness,
                struct observed observed);

/* Runs the trial, unless it has been already. With `text` it is also listed in the diagnosis, as
 * a `struct experiment` with that `change`. */
const struct experiment_run *experiment_try(struct diagnoser *diagnoser, struct trial trial,
                                            const char *change, const char *text);
/* The failing trial with other flags, with more flags, or without optimization. */
const struct experiment_run *experiment_with_flags(struct diagnoser *diagnoser,
                                                   struct strlist flags, const char *text);
const struct experiment_run *experiment_adding_flags(struct diagnoser *diagnoser,
                                                     struct strlist more, const char *text);
const struct experiment_run *experiment_unoptimized(struct diagnoser *diagnoser);

/* A compiler that fails the trial and passes this has only used its permits in its own way. */
enum test_answer answer_with_strict_math(struct diagnoser *diagnoser, struct trial trial);

/* Whether a build that passed does so ten times. A race or a random seed can fail three times and
 * then pass once, whatever was changed. */
bool experiment_passes_steadily(struct diagnoser *diagnoser, const struct experiment_run *run);

/* The failing trial as that compiler would build it: without the flags that it refuses, and then
 * with `more`, which are separated by spaces and may be NULL. */
struct trial trial_by(struct diagnoser *diagnoser, const struct toolchain *toolchain,
                      const char *more);

/* A program that ends within a second when it is right need not be waited for longer than this. */
enum { HANG_TIMEOUT_S = 2 };

struct trial trial_with_time_limit(struct arena *arena, struct trial trial, int timeout_s);

/* A copy of the variant with three times its time limit, for a build that is slower. */
const struct variant *variant_with_more_time(struct diagnoser *diagnoser);

/* The permits by which the manifest excuses the values that the failing build gets wrong. */
permit_set permits_excusing(const struct diagnoser *diagnoser);

/* All toolchains to compare with. They may include the failing one. The first call can be slow. */
const struct toolchain_list *diagnoser_peers(const struct diagnoser *diagnoser);

/* Those that stand to the suspect in that way and can build the program: one for each version,
 * the newest first. */
struct toolchain_list diagnoser_witnesses(const struct diagnoser *diagnoser, enum witness witness);

#endif
