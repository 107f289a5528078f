/* Builds the check harness, once for each toolchain and without the flags under test. */
#ifndef CULPRIT_RUNNER_HARNESS_H
#define CULPRIT_RUNNER_HARNESS_H

#include "agent/runner/stage.h"

struct harness {
    struct setback setback;
    struct artifact_list headers; /* culprit.h and culprit.mod, for compiling */
    struct artifact_list objects; /* for linking */
};

/* Only the parts that the variant's sources mention: a self-checking program gets none. */
struct harness harness_build(struct lab *lab, struct arena *arena,
                             const struct toolchain *toolchain, const struct variant *variant);

#endif
