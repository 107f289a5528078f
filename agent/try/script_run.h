/* Runs a user's build-and-test script under one flag list, and remembers the answers on disk. */
#ifndef CULPRIT_TRY_SCRIPT_RUN_H
#define CULPRIT_TRY_SCRIPT_RUN_H

#include "agent/toolchain/toolchain.h"

struct script {
    struct arena *arena;
    const char *path, *revision;
    const char *notes_path; /* NULL if the user has no state folder */
    json_t *notes;
    int builds;           /* real runs, so without the remembered ones */
    const char *last_log; /* the end of what the last run printed, unless it was remembered */
    bool broken;          /* it could not be run, or was interrupted; see `trouble` */
    struct error trouble;
};

/* With `fresh`, what an interrupted search had learnt is dropped. */
bool script_open(struct arena *arena, const char *path, bool fresh, struct script *script,
                 struct error *error);

/* OUTCOME_PASS, OUTCOME_WRONG or OUTCOME_SKIPPED. Each `round`, from 0, is run only once. */
enum outcome script_run(struct script *script, const struct toolchain *toolchain,
                        struct strlist flags, int round);

/* Forgets the answers, unless it is `broken`: the project may change before the next search. */
void script_close(struct script *script);

#endif
