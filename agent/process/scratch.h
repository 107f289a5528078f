/* Private folders for subprocesses to work in. Safe from any number of threads. */
#ifndef CULPRIT_PROCESS_SCRATCH_H
#define CULPRIT_PROCESS_SCRATCH_H

#include "common/base/error.h"

/* A new, empty folder in which programs can be run. All such folders lie under one, which is
 * removed when the agent exits. Returns NULL on failure. */
const char *scratch_make(struct arena *arena, struct error *error);

/* That one folder, made on first use. Returns NULL on failure. */
const char *scratch_root(struct error *error);

/* Removes a folder with whatever a subprocess left in it. */
void scratch_remove(const char *folder);

#endif
