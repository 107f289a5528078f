/* Keeps a finding's id and dates as the evidence grows. */
#ifndef CULPRIT_ANALYSIS_IDENTITY_H
#define CULPRIT_ANALYSIS_IDENTITY_H

#include "common/analysis/infer/tally.h"

/* Gives each finding the id of the earlier one of its class that covers most nearly the same of
 * today's failures, or else a new id. Unchanged conditions have the first claim, and then findings
 * that trusted witnesses support, so that nobody else can take an id from them. */
void identify_findings(struct arena *arena, const struct survey *survey,
                       const struct class_findings *findings,
                       const struct findings_options *options);

#endif
