/* A simulated search for a planted cause in a fleet of 60 machines.
 *
 * It starts from one report: a failure, and seven other runs of that machine. Agents then visit at
 * random. A directed one does the runs that it is asked for, at most four, and none if it is asked
 * for none. An undirected one does four that it has not done yet. The search ends when the cause
 * is recovered, as fleet.h defines that. */
#ifndef CULPRIT_TESTS_CAMPAIGN_H
#define CULPRIT_TESTS_CAMPAIGN_H

#include "tests/unit/common/support/fleet.h"

enum { CAMPAIGN_RUNS_MAX = 3000 };

struct campaign {
    bool reached;
    size_t runs, visits; /* after the first report */
};

struct campaign campaign_run(uint64_t seed, size_t cause_factors, double noise, bool directed);

#endif
