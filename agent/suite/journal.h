/* What a suite's tests have given on this machine, so that a later run can report it too.
 *
 * There is a journal in the state folder for each suite, CPU, toolchain and flag list. It is a text
 * file: a line with its format, and then lines of these forms, of which a key's last ones count.
 *
 *     KEY result {"cpu_ms": ..., "result": {...}}
 *     KEY diagnosis {...}
 *     KEY forgotten
 *
 * Runs append to it, so several can use it at once. A line that is lost or damaged costs nothing
 * but doing its work again. The journals that were used least recently go once there are 256 MiB.
 */
#ifndef CULPRIT_SUITE_JOURNAL_H
#define CULPRIT_SUITE_JOURNAL_H

#include "agent/runner/trial.h"
#include "common/protocol/diagnosis.h"

struct journal {
    const char *path; /* NULL if there is nowhere to keep it */
    atomic_bool has_warned;
};

struct journal_entry {
    struct result result;
    int64_t cpu_ms;
    const struct diagnosis *diagnosis; /* or NULL */
};

/* For the recipe's suite, toolchain and flags. It fails only for a journal of a newer format. */
bool journal_open(struct journal *journal, const struct runner *runner, struct arena *arena,
                  const struct recipe *recipe, struct error *error);

/* Changes with the test, its number of threads and the agent's version. */
const char *journal_key(struct arena *arena, const struct trial *trial);

/* Calls `take` for each key of `wanted` that has an entry, with the key's value. The entry is in
 * the arena, which is freed after the call. */
void journal_read(const struct journal *journal, const struct map *wanted,
                  void (*take)(void *context, struct arena *arena, void *value,
                               const struct journal_entry *entry),
                  void *context);

/* Safe from any thread. A failure is reported once, and is no error. */
void journal_add_result(struct journal *journal, const char *key, const struct result *result,
                        int64_t cpu_ms);
void journal_add_diagnosis(struct journal *journal, const char *key,
                           const struct diagnosis *diagnosis);
void journal_forget(struct journal *journal, struct strlist keys);

#endif
