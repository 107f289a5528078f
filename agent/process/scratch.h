/* Private folders for subprocesses to work in. Safe from any number of threads.
 *
 * They lie in the first of $TMPDIR, /tmp, /var/tmp and ~/.cache/culprit that has 64 MB free, is
 * not mounted noexec, and has no character in its name that a shell or a compiler would split
 * at. If the agent is killed, the next run on that machine removes them. */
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
