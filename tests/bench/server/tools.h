/* The commands of bench-server. Each takes the arguments that main.c lists for it, and prints what
 * it measured as one number. */
#ifndef CULPRIT_BENCH_TOOLS_H
#define CULPRIT_BENCH_TOOLS_H

#include "common/base/error.h"

bool fill(struct arena *arena, char **arguments, struct error *error);
bool write_bodies(struct arena *arena, char **arguments, struct error *error);

bool bare_ingest(struct arena *arena, char **arguments, struct error *error);
bool plain_group_by(struct arena *arena, char **arguments, struct error *error);
bool bare_serve(struct arena *arena, char **arguments, struct error *error);
bool repeat_read(struct arena *arena, char **arguments, struct error *error);

#endif
