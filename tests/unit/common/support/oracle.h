/* How few runs could reach a fleet's cause, for one who already knows it, has no false results and
 * can use any machine at once. No ranking has those advantages, so none can expect to do better. */
#ifndef CULPRIT_TESTS_ORACLE_H
#define CULPRIT_TESTS_ORACLE_H

#include "tests/unit/common/support/fleet.h"

/* The fewest lies between the two. */
struct oracle_runs {
    /* A rule lists only values that were seen to fail, so each that it cannot spare takes a run. */
    size_t at_least;
    size_t found; /* the shortest list of runs that a search found to do, or SIZE_MAX */
};

/* Counts from the fleet's evidence, which it leaves as it was. */
struct oracle_runs oracle_count(struct fleet *fleet);

#endif
