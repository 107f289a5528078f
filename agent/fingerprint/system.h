/* What the operating system's files say about a machine. Each function reads them under `root`,
 * which is "" for this machine, so that tests can replay another's. */
#ifndef CULPRIT_FINGERPRINT_SYSTEM_H
#define CULPRIT_FINGERPRINT_SYSTEM_H

#include "common/protocol/environment.h"

/* Fills the machine's OS, microcode and virtualization. Its architecture, CPU and kernel must be
 * there already, and its virtualization must be what the CPU alone says. */
void system_describe(struct arena *arena, const char *root, struct machine *machine);

/* The CPUs' worth of time that this process's cgroups allow, rounded up; INT_MAX with no quota. */
int system_cpu_quota(struct arena *arena, const char *root);

#endif
