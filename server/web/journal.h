/* What the server has done: a JSON line on standard error for each request, and sums for
 * Prometheus. Safe from any thread. With a NULL journal, nothing is noted. */
#ifndef CULPRIT_WEB_JOURNAL_H
#define CULPRIT_WEB_JOURNAL_H

#include "server/routes.h"

/* It lasts as long as the arena. */
struct journal *journal_make(struct arena *arena, bool logs);

struct visit {
    int status; /* 0 if the connection ended before there was a reply */
    int64_t duration_ms;
    uint64_t bytes_in, bytes_out;
};

/* The line holds no header, query or body, and so no token. It names the client's address only
 * when a limit was passed. */
void journal_request(const struct request *request, struct visit visit);
void journal_connections(struct journal *journal, int change);

/* These two add to a page in Prometheus's text format. */
void journal_print(const struct journal *journal, struct buffer *out);
void metric_print(struct buffer *out, const char *name, const char *help, int64_t value);

#endif
