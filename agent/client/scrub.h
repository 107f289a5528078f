/* Takes paths, user names and host names out of what leaves this machine. */
#ifndef CULPRIT_CLIENT_SCRUB_H
#define CULPRIT_CLIENT_SCRUB_H

#include "agent/client/secrets.h"
#include "common/protocol/report.h"

/* Scrubs a report or a batch of this user's and this host's names, and of every path. Text stays
 * within the protocol's limits. The report gets lists of its own in the arena, so whatever shared
 * its old ones is unchanged. Safe from any thread. */
void report_scrub(struct arena *arena, struct report *report);

/* The same for one text or flag list that is not part of a report. */
const char *scrubbed_text(struct arena *arena, const char *text);
struct strlist scrubbed_flags(struct arena *arena, struct strlist flags);

/* The same for other names than those of this process. */
void report_scrub_of(struct arena *arena, const struct secrets *secrets, struct report *report);

#endif
