/* The steps of project_run(). Private to agent/project/. */
#ifndef CULPRIT_PROJECT_RUN_STEPS_H
#define CULPRIT_PROJECT_RUN_STEPS_H

#include "agent/project/project.h"

/* preparation.c */

/* Fills in the plan and writes it, and makes each unit out of date whose build changes. */
bool project_prepare(struct project *project, const struct trial *trial, struct shim_plan *plan,
                     struct error *error);

/* What CFLAGS holds. A project keeps the flags that it was configured with. A script gets each
 * experiment's, since it may compile without $CC. */
struct strlist project_flags_given(struct project *project, const struct trial *trial);

/* A unit's `built_for`. It covers the links too, since a new object is what makes a project link.
 */
const char *unit_build_digest(struct project *project, const struct shim_plan *plan,
                              const struct project_unit *unit);

/* same_programs.c */

/* A digest of all that has been built so far, and of how it is run. It covers the objects too,
 * since a project may link without the compiler. `calls` are this build's. */
const char *programs_digest(struct project *project, const struct trial *trial,
                            struct compiler_calls calls);

/* suite_run.c */

/* Also adds the units and links that it sees to the project's. */
struct suite_run suite_build_and_test(struct project *project, const struct trial *trial,
                                      const struct shim_plan *plan, enum run_scope scope);

/* Keeps the named tests, or with no names all that are not set aside, and gives the outcome of the
 * first that fails. */
struct suite_run suite_conclude(struct project *project, struct suite_run run,
                                struct strlist names);

/* Ends the search, unless it has been ended, and gives the run that says so. */
struct suite_run project_in_trouble(struct project *project, const char *what);

/* As much of the tree's log as a result holds, or NULL. */
const char *project_log_end(struct project *project);

#endif
