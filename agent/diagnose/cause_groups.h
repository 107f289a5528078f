/* Sorts a suite's failures by kind and cure, and joins those that have one cause. Pure. */
#ifndef CULPRIT_DIAGNOSE_CAUSE_GROUPS_H
#define CULPRIT_DIAGNOSE_CAUSE_GROUPS_H

#include "common/protocol/diagnosis.h"
#include "common/protocol/manifest.h"

struct suite_failure {
    const struct reproducer *test; /* its sources are not read */
    enum outcome outcome;
    const struct diagnosis *diagnosis; /* NULL if it has none yet */
};

/* A toolchain bug's group is one bug: tests that cite one report, or crash the compiler in one
 * place. Any other group is all the failures of one kind and cure. */
struct cause_group {
    enum cause cause;
    const char *kind;     /* a heading, such as "Wrong code from the optimizer" */
    bool is_doubtful;     /* a toolchain bug, of low confidence */
    struct strlist cure;  /* flags that each of its tests was seen to pass with; may be empty */
    const char *link;     /* to the bug's report, or NULL */
    LIST(size_t) members; /* indexes into the failures */
};

struct cause_groups {
    LIST(struct cause_group) all;
};

/* What a failure counts as. With no diagnosis that is undetermined, unless the outcome says it. */
enum cause suite_failure_cause(const struct suite_failure *failure);

/* The failures are of one toolchain and flag list. Toolchain bugs come first and the undetermined
 * last, and groups of one kind are together, and within it those of one cure. */
struct cause_groups cause_groups_of(struct arena *arena, const struct suite_failure *failures,
                                    size_t count);

#endif
