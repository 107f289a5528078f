/* Fast-math grants many permits at once. Where they only ever came together, and neither the
 * manifest nor a cure tells them apart, a rule that named just one would be a guess. */
#ifndef CULPRIT_ANALYSIS_PERMITS_H
#define CULPRIT_ANALYSIS_PERMITS_H

#include "common/analysis/infer/rule.h"

/* Puts the flag that grants them in such a permit's place, or if no one flag was always there,
 * returns the other permits, which the conditions must name too. The rule covers what it did. */
struct strlist permits_name_fairly(struct scale *scale, struct rule *rule);

#endif
