/* The set of rules for one class of outcomes.
 *
 * A beam search finds the rule that gains most, its failures are set aside, and the search
 * repeats. A rule has at most six parts. Each has a price in bits (traits.c), so of equal rules
 * the simplest and most plausible wins. CPU brand, microcode, system and virtualization can be a
 * part only when two of their values are each on two machines. A rule is claimed on one of three
 * grounds:
 *
 * - It beats chance: it saves 10 bits more than it costs, allowing for 2% false results.
 * - It is exact: it covers no pass, and the rules together are short. It covers one failure seen
 *   on two machines, or else at least three, and at least as many as it has parts. Among at most
 *   40 settings, a tenth of which fail, one failure is enough.
 * - An agent reproduced it: it covers no pass, and a failure whose diagnosis found a cause or a
 *   workaround.
 *
 * Other failures are unexplained. So is a fault that shows in under half the runs of a setting,
 * unless an agent's own repeats catch it as `flaky`. Where diagnoses blame the compiler,
 * assembler, linker or GPU driver, the rule names its version, and whatever only stood in for it
 * drops out. */
#ifndef CULPRIT_ANALYSIS_LEARN_H
#define CULPRIT_ANALYSIS_LEARN_H

#include "common/analysis/infer/search.h"

struct rule_set {
    struct rule rules[FINDINGS_OF_CLASS_MAX];
    size_t count;
};

struct rule_set learn_rules(const struct survey *survey, struct scale *scale);

#endif
