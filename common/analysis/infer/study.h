/* What each run that an agent offers would teach about one probe.
 *
 * A run gains from three things:
 * - Questions: it is from a new witness, or it parts the rule from a rival that the finding names.
 * - Hunches: the rules that are still possible disagree about its outcome.
 * - Novelty: inside the rule, it has something that no failure has had; or it differs from the
 *   failures in one demand, in a way that nobody has tried. */
#ifndef CULPRIT_ANALYSIS_STUDY_H
#define CULPRIT_ANALYSIS_STUDY_H

#include "common/analysis/directed.h"
#include "common/analysis/infer/frontier.h"

/* What a run, or one part of it, would teach. The rest describes its largest share. */
struct gain {
    double worth, largest;
    enum aim aim;
    const struct trait *trait;
    const struct confounder *confounder;
    const struct probe *probe;
};

/* `parts` is what the agent offers, with one host, and a run is a position in each side's. */
struct study *study_make(struct arena *arena, const struct findings *findings,
                         const struct probe *probe, bool trusted, const struct parts parts[SIDES]);
struct gain study_gain(const struct study *study, const size_t at[SIDES]);
/* From now on, gains are as if this run had been done. */
void study_assume_done(struct study *study, const size_t at[SIDES]);

#endif
