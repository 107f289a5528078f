/* Lays out installations of the real compilers, and finds toolchains in them. */
#ifndef CULPRIT_TESTS_INSTALLS_H
#define CULPRIT_TESTS_INSTALLS_H

#include "agent/toolchain/toolchain.h"

#define SYSTEM_PATH "/usr/bin:/bin"

/* A group's set-up: gives the test an empty home folder, and starts the sandbox. */
int installs_start(void **state);
/* A test's set-up: an environment with nothing but HOME and the system's PATH. */
int installs_reset(void **state);

/* "FOLDER/NAME", with the folders above it made. */
const char *install_path(const char *folder, const char *name);
const char *install_link(const char *folder, const char *name, const char *target);
const char *install_text(const char *folder, const char *name, const char *text);
/* A shell script with that body. */
const char *install_script(const char *folder, const char *name, const char *body);
/* The system's gcc, which claims to be of that version. */
const char *install_gcc(const char *folder, const char *name, const char *version);

/* The first match of a pattern under the folder of scripts/install-toolchains, or NULL. */
const char *installed_toolchain(const char *pattern);
/* A command on the PATH that the test was started with, or NULL. */
const char *installed_command(const char *name);

/* These fail the test if the search does not end as they expect. */
struct toolchain_list find_all(struct toolchain_request request);
const struct toolchain *find_one(const char *command);
const char *find_error(struct toolchain_request request);

/* Their labels, separated by "; ". */
const char *labels_of(struct toolchain_list list);

/* Builds a program as the runner would, in the sandbox, and returns its path. */
const char *build_with(const struct toolchain *toolchain, enum language language, const char *flags,
                       const char *name, const char *source);
/* Runs it likewise, and returns its exit status. */
int run_with(const struct toolchain *toolchain, const char *program);

#endif
