/* Chooses the probes that get hunches, and the votes that those are drawn from. */
#ifndef CULPRIT_ANALYSIS_SPECULATE_H
#define CULPRIT_ANALYSIS_SPECULATE_H

#include "common/analysis/infer/frontier.h"

/* Sets the `hunches` of some probes. The work is bounded, whatever the size of the survey. */
void speculate(struct arena *arena, const struct survey *survey, const struct space *space,
               const bool *suspects, struct frontier *frontier);

#endif
