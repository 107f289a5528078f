/* The runs that would teach most about one revision: for one agent, and in words for anyone.
 * Both read only the findings, which they do not change, and take well under a second.
 * infer/study.h says what a run is worth. */
#ifndef CULPRIT_ANALYSIS_DIRECTED_H
#define CULPRIT_ANALYSIS_DIRECTED_H

#include "common/analysis/findings.h"

enum aim { AIM_SEPARATE, AIM_SETTLE, AIM_CONFIRM, AIM_NARROW, AIM_COVER, AIM_COUNT };
extern const char *const aim_names[AIM_COUNT];

/* What one agent can do. */
struct offer {
    struct evidence_host host;
    struct strlist isa; /* its CPU's usable features */
    /* Those that can build this variant. A compiler with another of the machine's assemblers is
     * asked for only if it is listed as a toolchain of its own. */
    const struct terms *toolchains;
    size_t toolchain_count;
    /* Optional. The findings of other revisions. A run's build is one that anyone has run with the
     * same compiler family and architecture: for this revision, or for one that is built alike. */
    const struct findings *const *others;
    size_t other_count;
    /* Optional. Rules out a run, such as one that this agent has skipped before. */
    bool (*refuses)(void *context, size_t toolchain, const char *flags, int threads);
    void *context;
};

struct directed_run {
    size_t toolchain;     /* an index into the offer's */
    struct strlist flags; /* they pass flags_allowed() */
    int threads;          /* 0 without OpenMP */
    enum aim aim;
    const char *finding; /* the id of the one that it bears on, or NULL */
    const char *reason;  /* "Tells the assembler from the compiler" */
    double worth;        /* for merging the lists of several revisions */
};

struct directed_runs {
    struct directed_run *items;
    size_t count, capacity;
};

/* At most `max` runs, the best first. Each is chosen as if those before it had been done, and a run
 * that would teach nothing is never asked for. */
struct directed_runs directed_rank(struct arena *arena, const struct findings *findings,
                                   const struct offer *offer, size_t max);

struct question {
    enum aim aim;
    const char *finding;  /* its id */
    const char *text;     /* "Needs GNU as older than 2.31.1, with -O3, to find where it began." */
    struct strlist flags; /* of a run that misbehaved, to try again; empty if none is allowed */
};

struct questions {
    struct question *items;
    size_t count, capacity;
};

/* The open questions, in the order of their aims. */
struct questions questions_list(struct arena *arena, const struct findings *findings);

/* {"reproducer", "variant", "revision", "finding", "aim", "text", "flags"} */
json_t *question_encode(const struct variant *variant, const struct question *question);

#endif
