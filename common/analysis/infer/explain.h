/* Turns a rule into a finding: what its versions did, what is confounded with it, what experiments
 * say of it, and who vouches for it. */
#ifndef CULPRIT_ANALYSIS_EXPLAIN_H
#define CULPRIT_ANALYSIS_EXPLAIN_H

#include "common/analysis/infer/learn.h"

/* Rules, and what they were learnt from. */
struct lesson {
    const struct survey *survey;
    struct scale *scale;
    struct rule_set set;
    const bool *suspects; /* for each machine */
    bool machines_confirm;
};

/* Fills all but the status, the id and dates, the counts of runs, and the words. */
void explain_rule(struct arena *arena, const struct lesson *lesson, size_t index,
                  struct finding *finding);

#endif
