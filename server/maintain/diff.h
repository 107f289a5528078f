/* Shows a stranger's text to the person who must vouch for it. */
#ifndef CULPRIT_MAINTAIN_DIFF_H
#define CULPRIT_MAINTAIN_DIFF_H

#include "common/base/buffer.h"

/* The line in printable ASCII and tabs, with any other byte as \xNN. So it can neither steer a
 * terminal nor read as something that it is not. */
const char *line_made_visible(struct arena *arena, const char *line);

/* Adds the lines that differ, marked + and -, with a few around them. Each is made visible and has
 * its number in front, so that none can pass for a heading. */
void diff_print(struct buffer *out, const char *before, const char *after);

#endif
