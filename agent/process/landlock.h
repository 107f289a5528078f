/* Enforces file rules with the kernel's Landlock. Private to agent/process/. */
#ifndef CULPRIT_PROCESS_LANDLOCK_H
#define CULPRIT_PROCESS_LANDLOCK_H

#include "agent/process/file_rules.h"

/* From this version on, Landlock also keeps signals inside the sandbox. */
enum { LANDLOCK_SIGNALS_VERSION = 6 };

/* The newest version that the kernel really accepts, or 0 with errno set. */
int landlock_version(void);

/* Confines the calling process to both lists of rules, and lets it read its own folder in /proc.
 * Does not allocate. On failure errno says why. */
bool landlock_confine(int version, const struct file_rules *rules, const struct file_rules *more);

#endif
