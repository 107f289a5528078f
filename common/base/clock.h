/* Time, for measuring and for stamping. */
#ifndef CULPRIT_BASE_CLOCK_H
#define CULPRIT_BASE_CLOCK_H

#include "common/base/arena.h"

/* Milliseconds since some fixed moment. It never goes back. */
int64_t clock_ms(void);

/* Seconds since 1970 as RFC 3339 in UTC: "2026-01-31T12:00:00Z". */
char *clock_format(struct arena *arena, int64_t unix_s);

#endif
