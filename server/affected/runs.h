/* The results that bear on a setup: those of its compiler's family, read one revision and version
 * at a time. */
#ifndef CULPRIT_AFFECTED_RUNS_H
#define CULPRIT_AFFECTED_RUNS_H

#include "server/affected/line_cache.h"
#include "server/affected/setup.h"

/* Reading a line takes time, so only this many words of strangers' lines are read for a setup. The
 * one that was asked about is always read. */
enum { UNTRUSTED_WORDS_MAX = 8000 };

/* The results of one toolchain and build, on one kind of chip, that had one outcome. */
struct counted_run {
    const struct member *members[DIMENSION_OUTCOME]; /* an environment stands for its whole chip */
    /* One for all builds that have the same canonical form and target. */
    const struct flag_line *line;
    unsigned distance; /* of that line from the setup's */
    enum outcome outcome;
    uint32_t count;
    bool trusted; /* if not, it counts everyone's results */
};

struct run_list {
    struct counted_run *items;
    size_t count, capacity;
};

/* What is known of the family's other versions, for one revision. Each may be NULL. */
struct other_versions {
    const char *below, *above; /* the nearest that were run */
    const char *last_failing;
    const char *first_fixed; /* the first after that one, and after the setup's, that passed */
    bool family_tried;       /* some version has been given the revision */
    bool misbehaves;         /* with some version */
    bool not_built;          /* the setup's own version was given it, and could not build it */
};

/* What all revisions share. It keeps what it reads in the view's arena. */
struct run_source *run_source_open(const struct view *view, struct bounded_map *cache,
                                   const struct resolved_setup *setup);

/* One revision's results. It keeps what it reads in `arena`. */
struct revision_runs *revision_runs_open(struct arena *arena, struct run_source *source,
                                         uint32_t revision);

/* The runs with some versions of the compiler, by line. Trusted volunteers' are always among them.
 */
struct run_list runs_of(struct revision_runs *revision, struct strlist versions, bool trusted_only);

const struct other_versions *other_versions_of(struct revision_runs *revision, bool trusted_only);

/* A result's flags, with "native" as it was where it ran. NULL if a stranger's are too many. */
const struct flag_line *line_of_build(struct revision_runs *revision, const struct member *build,
                                      const struct member *environment);

/* The results with these versions of the setup's compiler. */
struct filter setup_filter(struct arena *arena, const struct resolved_setup *setup,
                           struct strlist versions);

/* What "native" stands for on a machine, going by its design. */
struct target design_target(const struct view *view, const struct member *environment);

/* The value of a factor that has one, or "". */
const char *run_value(const struct view *view, const struct counted_run *run,
                      const struct factor *factor);

#endif
