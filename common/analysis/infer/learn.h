/* The set of rules for one class of outcomes. docs/findings.md gives the method. */
#ifndef CULPRIT_ANALYSIS_LEARN_H
#define CULPRIT_ANALYSIS_LEARN_H

#include "common/analysis/infer/search.h"

struct rule_set {
    struct rule rules[FINDINGS_OF_CLASS_MAX];
    size_t count;
};

struct rule_set learn_rules(const struct survey *survey, struct scale *scale);

#endif
