/* A time limit on this thread's reading. Long loops ask as they go and stop early, so whoever set
 * the limit must discard the answer if deadline_end() says so. */
#ifndef CULPRIT_INDEX_DEADLINE_H
#define CULPRIT_INDEX_DEADLINE_H

#include "common/base/clock.h"

/* `end_ms` is by clock_ms(). */
void deadline_start(int64_t end_ms);
/* False if none is set. */
bool deadline_passed(void);
/* Lifts the limit. Returns false if some loop was cut short. */
bool deadline_end(void);

#endif
