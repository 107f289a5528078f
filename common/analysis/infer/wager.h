/* What the hunches about one probe predict for the runs that an agent offers. */
#ifndef CULPRIT_ANALYSIS_WAGER_H
#define CULPRIT_ANALYSIS_WAGER_H

#include "common/analysis/infer/hunch.h"

/* `parts` is what the agent offers, and a run is a position in each side's. */
struct wager *wager_make(struct arena *arena, const struct hunches *hunches,
                         const struct parts parts[SIDES]);

/* The bits that the run's outcome is expected to tell, beyond those of the runs assumed done: near
 * 1 if it splits the hunches evenly however those turn out, and 0 if they leave no doubt about it.
 */
double wager_bits(const struct wager *wager, const size_t at[SIDES]);
/* The share of the hunches by which the run is the first to go against the expectation. */
double wager_upset(const struct wager *wager, const size_t at[SIDES], bool expected_to_fail);
void wager_assume_done(struct wager *wager, const size_t at[SIDES], bool expected_to_fail);

/* What the hunches disagree on most about the run. It has no key, and is NULL if they all agree. */
const struct trait *wager_crux(const struct wager *wager, const size_t at[SIDES]);

#endif
