/* The votes on one class of outcomes, weighed: volunteers first, then machines, and never rows.
 *
 * A cell is one profile, toolchain and build. In it a volunteer with n machines weighs 2 - 1/n
 * votes, so two volunteers outweigh any cluster. Where a trusted volunteer has voted, all the
 * untrusted ones together weigh one vote. A machine's reruns are one vote, for the commoner
 * outcome. */
#ifndef CULPRIT_ANALYSIS_BALLOT_H
#define CULPRIT_ANALYSIS_BALLOT_H

#include "common/analysis/infer/cover.h"

/* Weights are whole numbers, so that sums do not depend on their order. */
enum { VOTE = 256 };

struct weight {
    int32_t bad, good;
};

/* The cells of one toolchain and build. */
struct group {
    uint32_t toolchain, build, first, end;
};

struct ballot {
    LIST(struct group) groups;
    size_t cell_count;
    uint32_t *profiles;     /* for each cell */
    struct weight *weights; /* for each cell */
    bool *reproduced;       /* for each cell: whether an agent's experiments bear its failure out */
};

/* Who and what is left out. */
struct exclusions {
    const bool *suspects;        /* for each machine */
    const struct cover *settled; /* records that earlier rules explain */
};

bool record_is_excluded(const struct survey *survey, const struct exclusions *exclusions,
                        const struct record *record);

const struct ballot *ballot_make(struct arena *arena, const struct survey *survey,
                                 enum outcome_class class, const struct exclusions *exclusions);

#endif
