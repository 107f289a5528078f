/* What the agents' diagnoses say about the failures under one rule. */
#ifndef CULPRIT_ANALYSIS_VERDICT_H
#define CULPRIT_ANALYSIS_VERDICT_H

#include "common/analysis/infer/survey.h"

struct diagnoses {
    const struct survey_diagnosis **items;
    size_t count, capacity;
};

struct verdict {
    enum cause cause;
    enum component component;
    const struct record *example; /* a failure that was diagnosed so; NULL if undetermined */
};

/* The cause and component with most volunteers behind them, the trusted before all others, and
 * then most machines. A tie is undetermined. */
struct verdict verdict_reach(const struct survey *survey, struct diagnoses diagnoses);

/* The workarounds with most behind them, narrowest first among equals, and then the manifest's
 * remedies that fit the finding's compilers and verdict. */
void workarounds_attach(struct arena *arena, const struct survey *survey,
                        struct diagnoses diagnoses, struct strlist compilers,
                        struct finding *finding);

#endif
