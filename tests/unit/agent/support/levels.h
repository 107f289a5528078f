/* Runs a test under a level of the sandbox, whose name is the test's state. */
#ifndef CULPRIT_TESTS_LEVELS_H
#define CULPRIT_TESTS_LEVELS_H

#include "agent/process/sandbox.h"

#define UNDER(level, test)                                                                         \
    {                                                                                              \
#test " under " level, test, NULL, NULL, level                                             \
    }
#define UNDER_BOTH(test) UNDER("landlock", test), UNDER("bubblewrap", test)

/* sandbox_start(), from a command line. */
bool level_start_with(struct strlist arguments, struct error *error);

/* Skips the test if this system lacks the level, and fails it if the level should have worked. */
void level_start(const char *level, const char *memory_mb, const char *disk_mb);

#endif
