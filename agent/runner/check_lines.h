/* Parses the lines that the check harness writes. */
#ifndef CULPRIT_RUNNER_CHECK_LINES_H
#define CULPRIT_RUNNER_CHECK_LINES_H

#include "common/protocol/result.h"

/* Gives `result` a value for each of the variant's checks, reported or not. Of several values for
 * one check, the first that is not the expected one is kept. Other lines are passed over.
 * Returns the reason if the program asked to be skipped, or NULL. */
const char *check_lines_parse(struct arena *arena, const char *text, const struct variant *variant,
                              struct result *result);

#endif
