/* What this machine has already tried, so that a run with a budget goes on with what is new. */
#ifndef CULPRIT_RUNNER_HISTORY_H
#define CULPRIT_RUNNER_HISTORY_H

#include "agent/runner/trial.h"

struct history {
    const char *path;
    pthread_mutex_t lock;
    struct arena arena;
    struct map known;
    struct strlist keys; /* oldest first */
};

/* There is one history for each machine id and `destination`, which names where results go, such
 * as a server's address. It may be NULL. */
bool history_open(struct history *history, const char *machine_id, const char *destination,
                  struct error *error);
void history_free(struct history *history);
/* Removes a history that is not open, since its results may be gone. */
void history_erase(const char *machine_id, const char *destination);

/* Changes with the revision, the configuration, the toolchain, and the machine's fingerprint. */
const char *history_key(const struct lab *lab, struct arena *arena, const struct trial *trial);

bool history_has(const struct history *history, const char *key);
/* Safe from any thread. Returns false if the key was there already. */
bool history_add(struct history *history, const char *key);

/* How far a trial has come. A failure is done once its cause has been looked for. */
enum history_stage { HISTORY_UNTRIED, HISTORY_UNDIAGNOSED, HISTORY_DONE };
enum history_stage history_stage_of(const struct history *history, const char *key);

/* Records a trial's result, and returns whether it is news. Safe from any thread. Add the key
 * itself once a failure has been diagnosed. */
bool history_add_result(struct history *history, const char *key, const struct result *result);

/* Makes a trial untried again. */
void history_drop(struct history *history, const char *key);

/* Call once the results are safe. Without it the work is only done again. */
bool history_save(struct history *history, struct error *error);

#endif
