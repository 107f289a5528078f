/* A thread that keeps each current revision's findings in step with its results, so that no
 * request waits for inference. It first builds the index's rollups. */
#ifndef CULPRIT_FINDINGS_ANALYST_H
#define CULPRIT_FINDINGS_ANALYST_H

#include "server/store/store.h"

struct analyst;
struct insights;

/* The stored findings are served at once, while it looks at them again. */
struct analyst *analyst_start(struct store *store, struct error *error);
void analyst_stop(struct analyst *analyst);

/* What findings_encode() last gave for the revision, as a new reference, or NULL. It is shared, so
 * it must not be changed. */
json_t *analyst_document(struct analyst *analyst, uint32_t revision);

/* Those of every revision that has results and has been analysed since the start. Release them. */
struct insights analyst_insights(struct analyst *analyst, struct arena *arena);

/* Waits until the findings reflect every write so far. Never call it with a view open. */
void analyst_catch_up(struct analyst *analyst);

#endif
