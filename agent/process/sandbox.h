/* Chooses how subprocesses are confined, and proves that it holds. docs/sandbox.md has the rules.
 */
#ifndef CULPRIT_PROCESS_SANDBOX_H
#define CULPRIT_PROCESS_SANDBOX_H

#include "agent/process/process.h"
#include "common/base/command.h"

/* --sandbox, the limits on a subprocess, and the agent's priority. */
extern const struct command_option sandbox_options[];

/* Call once, before starting any thread or subprocess. Takes the strongest level that passes its
 * proof, and fails if the user named one that does not. Also lowers the agent's priority. */
bool sandbox_start(const struct settings *settings, struct error *error);

/* Whether a subprocess is kept from the user's files. If not, run only the built-in catalogue and
 * the user's own files. */
bool sandbox_confines_files(void);

/* Why files are not confined and how to mend that, in sentences; NULL if they are. */
const char *sandbox_advice(void);

/* For process_run(): adds the confinement that the spec asks for. */
struct spawn;
bool sandbox_prepare(struct arena *arena, const struct process_spec *spec, struct spawn *spawn);

#endif
