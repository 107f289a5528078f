/* Compiles a program's translation units, each as a stage of its own and in parallel.
 *
 * A user's file is compiled where it lies, by a compiler that starts in the user's folder and
 * writes only to a private one. Fortran compilers start in that private folder and are given
 * absolute paths, since they would prefer a stale .mod file where they start to a new one. A
 * reproducer's files exist only in memory, and are copied to the private folder. */
#ifndef CULPRIT_RUNNER_COMPILE_UNITS_H
#define CULPRIT_RUNNER_COMPILE_UNITS_H

#include "agent/runner/stage.h"

/* Its command line is the toolchain's driver, the two lists of flags, and the path. */
struct unit {
    const char *path;
    const char *folder; /* absolute, and the start of relative paths; NULL for a reproducer */
    const struct toolchain *toolchain;
    struct strlist flags, include_flags;
    /* If set, this is compiled in place of the source, and finds the same headers. Its path is a
     * bare name, whose ending gives the language: "cs.c", or "cs.i" if it is preprocessed. */
    const struct file *copy;
};

struct unit_list {
    LIST(struct unit) all; /* a Fortran unit comes after those whose modules it uses */
};

struct compilation {
    struct unit_list units;
    struct file_set sources;      /* a reproducer's files */
    struct artifact_list harness; /* its header and module, where the sources need them */
    /* A flag that stops early, such as "-S", and the ending of what it makes. NULL for objects. */
    const char *listing_flag, *listing_ending;
    const struct toolchain *assembler; /* if set, it assembles what the units' compilers emit */
    /* If set, only the unit with this path is listed. What its compiler printed is a second output.
     */
    const char *listed_path;
};

/* One output for each unit, in order, or else the failure of the first unit that has one. */
struct stage_result units_compile(struct runner *runner, struct arena *arena,
                                  const struct compilation *compilation);

/* Whether the flags name a file, such as a profile or a plugin, whose contents no key covers. */
bool flags_name_files(struct arena *arena, struct strlist flags);

/* The language of the driver that compiles the file. nvcc also takes a program's C and C++. */
enum language driver_language(const struct toolchain *toolchain, const char *path);

#endif
