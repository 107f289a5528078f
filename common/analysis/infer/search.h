/* Finds the one rule that gains most: what its failures earn, less what its passes and clauses
 * cost. */
#ifndef CULPRIT_ANALYSIS_SEARCH_H
#define CULPRIT_ANALYSIS_SEARCH_H

#include "common/analysis/infer/fit.h"

struct search {
    struct scale *scale;
    struct fitter *fitter;
    struct prices prices;
    bool last_resorts; /* whether variables of ROLE_LAST_RESORT may be named */
};

/* The rule covers some failure, unless the scale's working weights hold none. */
struct rule search_rule(const struct search *search);

/* Adds, drops and replaces one clause at a time for as long as that gains. */
struct rule search_polish(const struct search *search, struct rule rule);

#endif
