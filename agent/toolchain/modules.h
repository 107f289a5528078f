/* Compilers that Lmod or Environment Modules provide. */
#ifndef CULPRIT_TOOLCHAIN_MODULES_H
#define CULPRIT_TOOLCHAIN_MODULES_H

#include "agent/toolchain/drivers.h"
#include "agent/toolchain/toolchain.h"

/* Adds the compilers of each --module, and of --all-modules. A module of the first kind that does
 * not load or gives none is an error, and one of the second kind is noted in `left_out`. */
bool candidates_add_modules(struct arena *arena, struct candidate_list *list,
                            const struct toolchain_request *request, struct strlist environment,
                            struct strlist *left_out, struct error *error);

/* The modules in the output of `module -t avail` whose names are those of compilers. Pure. */
struct strlist modules_of_compilers(struct arena *arena, const char *listing);

#endif
