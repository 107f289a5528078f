/* Keeps the results' flag lines as flag_line_read() gave them, since every question reads the same
 * few hundred. Safe from any thread. */
#ifndef CULPRIT_AFFECTED_LINE_CACHE_H
#define CULPRIT_AFFECTED_LINE_CACHE_H

#include "common/base/bounded_map.h"
#include "server/affected/flag_line.h"

enum { LINE_CACHE_BYTES = 8 * 1024 * 1024 };

/* As flag_line_read(). The line points only into the arena. */
struct flag_line line_cache_read(struct bounded_map *cache, struct arena *arena, const char *family,
                                 struct strlist words, struct target cpu);

#endif
