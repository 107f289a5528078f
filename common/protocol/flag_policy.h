/* The allow-list for flags that come from a manifest, or from anywhere else but the user.
 *
 * A flag can make a compiler run a program, load a plugin, or read and write files by name, and
 * nvcc hands its arguments to a shell. So a flag may only steer code generation: it has a known
 * form, and no character that a path, a response file or a shell needs. */
#ifndef CULPRIT_PROTOCOL_FLAG_POLICY_H
#define CULPRIT_PROTOCOL_FLAG_POLICY_H

#include "common/base/error.h"
#include "common/base/strlist.h"

/* Judges a list whole, since a few flags take the next word: `--param NAME=1`, `-Xptxas -O1`.
 * The error names the first flag that is refused. */
bool flags_allowed(struct strlist flags, struct error *error);

#endif
