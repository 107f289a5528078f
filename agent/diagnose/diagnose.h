/* Finds the cause of a failure by experiment. docs/diagnosis.md describes the method. */
#ifndef CULPRIT_DIAGNOSE_DIAGNOSE_H
#define CULPRIT_DIAGNOSE_DIAGNOSE_H

#include "agent/runner/trial.h"
#include "common/protocol/diagnosis.h"

struct failure {
    int64_t seq;
    const struct trial *trial;
    enum outcome outcome;
};

struct failure_list {
    LIST(struct failure) all;
};

struct diagnosis_options {
    struct toolchain_list peers; /* to compare with; may include the failing one */
    int64_t deadline_ms;
    /* Whether a manifest says which permits excuse which value. If not, experiments decide. */
    bool has_manifest;
    /* Whether the expected output is only another compiler's word against this one's. */
    bool reference_disputed;
    /* The sources with the headers that they include, where the variant does not hold those. */
    struct file_set texts;
};

struct explanation {
    const struct failure *failure;
    struct diagnosis diagnosis;
    permit_set permits;       /* that account for it, if any do */
    LIST(int64_t) also_cured; /* the `seq` of each other failure that it stands for */
};

struct explanation_list {
    LIST(struct explanation) all;
};

/* Returns false if the deadline or Ctrl-C cut it short. Safe from any number of threads. */
bool diagnose(struct lab *lab, struct arena *arena, const struct diagnosis_options *options,
              const struct failure *failure, struct explanation *explanation);

/* Splits the failures into those of one variant and toolchain, the worst outcomes first. */
struct failure_groups {
    LIST(struct failure_list *) all;
};
struct failure_groups failures_group(struct arena *arena, struct failure_list failures);

/* Diagnoses each distinct failure of one group. Those that one workaround cures are one. */
struct explanation_list diagnose_distinct(struct lab *lab, struct arena *arena,
                                          const struct diagnosis_options *options,
                                          struct failure_list group);

#endif
