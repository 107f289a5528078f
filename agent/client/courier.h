/* Carries the outbox to the server, one round at a time. Waiting between rounds is the caller's.
 *
 * What it does depends on the server's answer:
 *
 * - Nothing, 408, 429 or 5xx: another round follows after 0.25 to 32 s, with jitter, and never
 *   sooner than Retry-After (up to an hour). After the run, delivery stops at five failures in a
 *   row, or with Retry-After when its patience ends: 30 s, or 2 s after a signal.
 * - 400, 409, 413 or 422: the batch is set aside with the reason, and the rest go on.
 * - 401: it registers anew, once, and keeps the old token for `forget`. If the user gave the token,
 *   or the server still lists its volunteer's results, the batches wait for a new one instead.
 * - A redirect, a bad certificate, 403, or a page that is not the API's: the batches are kept,
 *   and the user is told why. */
#ifndef CULPRIT_CLIENT_COURIER_H
#define CULPRIT_CLIENT_COURIER_H

#include "agent/client/connection.h"
#include "agent/client/outbox.h"

struct courier {
    struct arena arena;
    struct connection connection;
    const char *token;        /* NULL until one is needed */
    bool keeps_token;         /* it was given, or has been renewed once already */
    struct queue own;         /* this agent's queue */
    struct strlist leftovers; /* other agents' queues, as far as they are not dealt with */
    struct map permalinks;    /* by the tag of the report's id */
    struct map verdicts;      /* whether the server has what a batch needs: "yes" or "no" */
    size_t rejected;          /* batches of its own queue that were set aside */
    _Atomic size_t settled;   /* batches that are gone from the outbox, for whatever reason */
};

/* Sends this agent's batches, and then the leftovers. Returns REPLY_OK if all are settled,
 * REPLY_LATER if another round may help, and otherwise REPLY_BLOCKED. It holds no JSON. */
struct reply courier_round(struct courier *courier, struct arena *arena);

#endif
