/* Chooses, over all revisions, the runs to ask of one agent. */
#ifndef CULPRIT_FINDINGS_DIRECTOR_H
#define CULPRIT_FINDINGS_DIRECTOR_H

#include "common/protocol/wanted.h"
#include "server/findings/insight.h"
#include "server/store/store.h"

/* What the server knows of the agent. */
struct acquaintance {
    const char *machine, *volunteer; /* their public ids */
    bool trusted;
    struct map tried; /* the runs that this machine has reported, with any outcome */
};

/* Fills `tried`, in the view's arena. */
void director_recall(const struct view *view, struct acquaintance *agent);

/* At most WANTED_RUNS_MAX, the best first. It turns to no further revision after a second, and
 * takes those with open questions first. */
struct wanted_runs director_choose(struct arena *arena, struct insights insights,
                                   const struct agent_offer *offer,
                                   const struct acquaintance *agent);

#endif
