/* Parts of the agent that run inside a sandbox. Private to agent/process/.
 *
 * The agent is one file, so it runs itself again with a first argument that picks the part. That is
 * seen to before main(), which lets any program that links this module use the sandbox. */
#ifndef CULPRIT_PROCESS_INSIDE_H
#define CULPRIT_PROCESS_INSIDE_H

#include "common/base/strlist.h"

/* Then: a count, that many variables, a program's path, and its argv. Runs the program as the first
 * process of a PID namespace, and writes a `struct reaper_report` to REPORT_FD. */
#define INSIDE_REAPER "--inside-sandbox-reaper"

/* Then: a file outside the sandbox, and the agent's process id. Prints a line for each thing that
 * it can do: "works", "files", "network" and "signals". */
#define INSIDE_PROOF "--inside-sandbox-proof"

struct reaper_report {
    int exec_errno; /* 0 if the program started */
    int status;     /* as from wait() */
};

/* What it takes to run the agent again. */
struct own_program {
    const char *path;
    struct strlist readable, environment;
};

struct own_program own_program_find(struct arena *arena);

#endif
