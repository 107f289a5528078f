/* The program in tests/fixtures/sandbox/unruly.c, which misbehaves on request. */
#ifndef CULPRIT_TESTS_UNRULY_H
#define CULPRIT_TESTS_UNRULY_H

#include "agent/process/process.h"

/* A spec that runs it in a new folder, with time to spare. It is built on first use. */
struct process_spec unruly_spec(const char *act, const char *target);

/* Whether any process left by its `descendants` act in that folder is still alive. */
bool unruly_descendants_live(const char *dir);

/* Fails, with all that the result says, unless it ended that way. */
void assert_ended(struct process_result result, enum process_end end, int code);

#endif
