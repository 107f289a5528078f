/* A program's manual page and shell completion, printed from its command tables, so that neither
 * can go stale. */
#ifndef CULPRIT_BASE_MANUAL_H
#define CULPRIT_BASE_MANUAL_H

#include "common/base/command.h"

void manual_print(struct arena *arena, const struct program *program);

/* `shell` is "bash" or "zsh". An option's placeholder says what to offer as its value: FILE or PATH
 * a file, DIR a folder, COMMAND a command, and any other nothing. */
bool completion_print(struct arena *arena, const struct program *program, const char *shell,
                      struct error *error);

#endif
