/* What `lint` does, for `propose`. */
#ifndef CULPRIT_AGENT_LINT_H
#define CULPRIT_AGENT_LINT_H

#include "common/base/arena.h"

/* Prints the notes on standard error, and returns whether none is an error. A built-in id is
 * allowed, since a proposal may be a new revision of that reproducer. */
bool lint_proposal(struct arena *arena, const char *folder);

#endif
