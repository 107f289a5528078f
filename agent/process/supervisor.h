/* The process that stands between the agent and one subprocess. Private to agent/process/.
 *
 * It starts the subprocess, collects its output, holds it to its limits, and adopts and kills all
 * that it leaves behind. Being a process of its own, it does that even if the agent is killed.
 * It checks memory, tasks and disk every 50 to 250 ms, and also stops a job whose disk has under
 * 32 MB left. A runnable program that has had under half of its time on a CPU gets up to 20 times
 * as long, and is then skipped.
 *
 * It shares the agent's memory, since copying the page tables would cost more than most
 * subprocesses do. So it must not allocate or take a lock: the agent's other threads go on running,
 * and may die holding one. Whatever needs the heap is prepared beforehand, in a `struct spawn`. */
#ifndef CULPRIT_PROCESS_SUPERVISOR_H
#define CULPRIT_PROCESS_SUPERVISOR_H

#include "agent/process/spawn.h"

struct process_result supervisor_run(struct arena *arena, const struct spawn *spawn);

#endif
