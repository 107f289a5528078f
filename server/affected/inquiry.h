/* One question to the results: does this revision misbehave with the setup, going by the runs of
 * some versions of its compiler? Private to server/affected/. */
#ifndef CULPRIT_AFFECTED_INQUIRY_H
#define CULPRIT_AFFECTED_INQUIRY_H

#include "server/affected/runs.h"
#include "server/affected/verdicts.h"

/* What an agent established about one of the runs. */
struct diagnosed_run {
    const struct flag_line *line;
    struct flag_line trigger; /* the least flags that still fail; it has no words if not known */
    const struct diagnosis *diagnosis;
    const struct member *environment;
};

struct diagnosed_runs {
    struct diagnosed_run *items;
    size_t count, capacity;
};

/* A factor that the setup names, and how much another value of it adds to a run's distance. */
struct named_factor {
    const struct factor *factor;
    unsigned cost;
};

struct inquiry {
    const struct view *view;
    const struct resolved_setup *setup;
    struct revision_runs *source;
    const struct member *revision;
    struct strlist versions;
    bool trusted_only;
    struct run_list runs;
    LIST(struct named_factor) named;
    struct diagnosed_runs *diagnoses; /* read with inquiry_diagnoses() */

    /* The answer. */
    enum verdict_group group;
    bool exact;               /* the deciding runs had this very setup */
    struct run_list deciding; /* none if there is nothing to go by */
    struct strlist only_if;
    const char *reason; /* NULL where the deciding runs' counts say all */
};

/* nearest.c: fills in the answer. */
void inquiry_decide(struct inquiry *inquiry);

/* verdicts.c: the revision's results with the compiler's family, from those who are heard. */
struct filter inquiry_filter(const struct inquiry *inquiry);

/* other_versions.c: adds the findings, and lowers a verdict that they put in doubt. */
struct setup_verdict verdict_review(const struct setup_evidence *known,
                                    struct setup_verdict verdict);

/* chip_and_tools.c: what each difference adds to a distance. Below PLACE_OTHER it is still the same
 * setup.
 */
enum { OTHER_BUILD = 1, PLACE_OTHER = 2, OTHER_CHIP = 8, OTHER_BLAMED_TOOL = 64 };
/* Fills `named`, which the others need. */
void find_named_factors(struct inquiry *inquiry);
unsigned place_distance(const struct inquiry *inquiry, const struct counted_run *run);
bool is_other_architecture(const struct inquiry *inquiry, const struct counted_run *run);
/* Whether the flags make other code for each CPU, and the setup names none. */
bool leaves_cpu_open(const struct inquiry *inquiry);
/* "-O2 on Zen 3": its flags, and how its chip and tools differ from the setup's. */
const char *describe_run(const struct inquiry *inquiry, const struct counted_run *run);
/* The runs of one line, the first at `*at`, that are nearest to the setup's chip and tools. Where
 * some of those are trusted, only they count. Moves `*at` to the next line. */
struct run_list nearest_of_line(const struct inquiry *inquiry, size_t *at);

/* only_if.c: what tells the failures among some runs from the passes, such as "GNU as 2.31.1".
 * Returns false if nothing does. `settled` says whether the setup names one of those factors. */
bool conditions_that_separate(const struct inquiry *inquiry, struct run_list runs,
                              struct strlist *conditions, bool *settled);
/* Whether the factor tells apart the tool that the manifest blames, unless that is the compiler. */
bool factor_is_blamed(const struct inquiry *inquiry, const struct factor *factor);
/* The flags that the reproducer is always built with, and that the setup lacks. `overridden` gets
 * one of them that a flag of the setup sets otherwise. */
struct strlist missing_flags(const struct inquiry *inquiry, const char **overridden);

/* diagnoses.c */
struct diagnosed_runs inquiry_diagnoses(struct inquiry *inquiry);
/* The flags of the setup, beyond the run's, that a diagnosis or the manifest gives as a workaround.
 */
struct strlist workaround_in_setup(struct inquiry *inquiry, const struct flag_line *run);
/* Whether the setup has all that made the run fail, as far as is known. */
bool setup_has_cause(struct inquiry *inquiry, const struct counted_run *failure);
/* A diagnosis whose trigger the setup has, and the passing line lacks; or NULL. */
const struct diagnosed_run *trigger_beyond(struct inquiry *inquiry, const struct flag_line *pass);
/* The flags that were seen to make the deciding runs pass. */
struct seen_workarounds inquiry_workarounds(struct inquiry *inquiry);

/* untrusted_text.c keeps strangers' words out of ours. */
bool may_quote(const struct inquiry *inquiry, const struct counted_run *run,
               const struct factor *factor);
bool may_quote_flags(struct strlist flags);
/* "-O2 -fPIC", or "no flags". */
const char *quote_flags(struct arena *arena, struct strlist flags, bool trusted);
/* "GNU as 2.31.1" */
const char *quote_value(const struct inquiry *inquiry, const struct counted_run *run,
                        const struct factor *factor);

static inline bool run_fails(const struct counted_run *run)
{
    return run->outcome != OUTCOME_PASS;
}

#endif
