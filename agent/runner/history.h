/* What this machine has already tried, so that a run with a budget goes on with what is new.
 *
 * A history is a text file in the state folder: a line with its format, then a key on each line.
 * If the result went to an outbox, its queue's name follows the key. A history has no limit, and
 * grows by under 60 bytes for each result. Runs only append to it, so several can use it at once. A
 * key that is lost costs nothing but doing its work again. */
#ifndef CULPRIT_RUNNER_HISTORY_H
#define CULPRIT_RUNNER_HISTORY_H

#include "agent/runner/trial.h"
#include "common/base/buffer.h"

struct history {
    const char *path;
    const char *queue; /* the name of the outbox's queue that takes this run's results, if any */
    pthread_mutex_t lock;
    struct arena arena;
    struct map known;      /* for each key, what follows it on its line */
    struct buffer unsaved; /* lines to append */
    bool has_dropped, has_warned;
};

/* There is one history for each machine id and `destination`, which names where results go, such
 * as a server's address. It may be NULL. */
bool history_open(struct history *history, const char *machine_id, const char *destination,
                  struct error *error);
void history_free(struct history *history);
/* Removes a history that is not open, since its results may be gone. */
void history_erase(const char *machine_id, const char *destination);
/* Carries a history over to another name of its destination, unless that has one already. */
void history_rename(const char *machine_id, const char *from, const char *to);
/* Makes all the work whose results went to this queue untried again, in histories opened later. */
void history_disown_queue(const char *queue);

/* Stands for the assembler, the linker and the system's libraries. The toolchain's own key for them
 * changes with nearly every package that is installed, and a suite takes too long to start again
 * for that. So for a suite's test it is their versions. */
const char *history_tools_key(struct arena *arena, const struct recipe *recipe);

/* Changes with the revision, the configuration, the toolchain, and the machine's fingerprint. */
const char *history_key(const struct runner *runner, struct arena *arena,
                        const struct trial *trial);

/* These and all below are safe from any thread. */
bool history_has(struct history *history, const char *key);
void history_add(struct history *history, const char *key);

/* How far a trial has come. A failure is done once its cause has been looked for. */
enum history_stage { HISTORY_UNTRIED, HISTORY_UNDIAGNOSED, HISTORY_DONE };
enum history_stage history_stage_of(struct history *history, const char *key);

/* The key that records a trial's result: the result is new unless the history has that. Add the
 * trial's own key too once a failure has been diagnosed. */
const char *history_result_key(struct arena *arena, const char *key, const struct result *result);

/* Makes a trial untried again. */
void history_drop(struct history *history, const char *key);

/* Whether there is a place to save it, which a read-only home lacks. */
bool history_can_save(struct history *history);
/* Call only when the result of every key that has been added is durable. A failure is reported
 * once, and is no error. */
void history_save(struct history *history);

#endif
