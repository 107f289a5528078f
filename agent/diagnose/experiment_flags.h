/* The flags that a diagnosis experiments with, for each kind of compiler. */
#ifndef CULPRIT_DIAGNOSE_EXPERIMENT_FLAGS_H
#define CULPRIT_DIAGNOSE_EXPERIMENT_FLAGS_H

#include "agent/diagnose/observation.h"
#include "agent/toolchain/toolchain.h"
#include "common/flags/flags.h"

/* A flag that gives a meaning to one kind of undefined behaviour. A table ends in an empty row. */
struct ub_flag {
    const char *flag;
    enum fault fault;
};

/* A release that deliberately stopped tolerating a fault, and the flag that undoes that. */
struct documented_change {
    const char *flag, *since;
    enum fault fault;
    const char *code; /* a pattern for code_find() that any program it affects has, or NULL */
};

/* Text members hold flags separated by spaces, or NULL. */
struct experiment_flags {
    const char *unoptimized;
    const char *levels;        /* from the lowest; each adds to the one before */
    const char *default_level; /* where a line with no level is optimized */
    const char *no_contraction;
    const char *revoking_flags; /* that take back permits, narrowest first */
    /* Where those are not for use together: the flags that take back all permits, in this order. */
    const char *strict_flags;
    /* Where one of those takes back many permits: flags that take back one each, to tell which. */
    const char *telling_flags;
    const char *system_libm; /* for a compiler that links a libm of its own */
    const char *fast_math, *fast_math_parts;
    const char *likely_workarounds; /* that turn off one optimization, narrowest first */
    const char *broad_workarounds;  /* that turn off many, or one that many others depend on */
    bool lists_optimizations;       /* with -Q --help=optimizers */
    bool swaps_binutils;
    const char *heap_arrays; /* for Fortran */
    const char *no_vectorizers, *no_loop_vectorizer;
    const struct ub_flag *ub_flags, *fortran_ub_flags;
    const struct documented_change *documented_changes; /* ends in an empty row */
};

const struct experiment_flags *experiment_flags_of(const struct toolchain *toolchain);

/* Never NULL. */
const struct ub_flag *ub_flags_of(const struct toolchain *toolchain, enum language language);

/* The level that the compiler takes for flags that name none, if it then optimizes. Else empty. */
struct strlist unstated_level(struct arena *arena, const struct toolchain *toolchain,
                              struct strlist flags);

/* What the compiler's driver prints for the arguments. Empty if it cannot be run. */
const char *driver_output(struct arena *arena, const struct toolchain *toolchain,
                          enum language language, struct strlist arguments);

/* The optimizations that the flags turn on, as the flags that ask for them. */
struct strlist optimizations_enabled(struct arena *arena, const struct toolchain *toolchain,
                                     enum language language, struct strlist flags);

/* The flags that take back any of the permits from these flags, the narrowest first. */
struct strlist revoking_candidates(struct arena *arena, const struct toolchain *toolchain,
                                   struct strlist flags, permit_set permits);

/* Every flag that turns off an optimization of these flags, the narrowest and likeliest first. */
struct strlist optimization_candidates(struct arena *arena, const struct toolchain *toolchain,
                                       enum language language, struct strlist flags);

/* The permits that the flags of a workaround take back. */
permit_set permits_revoked_by(const struct toolchain *toolchain, struct strlist workaround);

/* The permits that a Fortran compiler has whenever it optimizes, and that no flag takes back:
 * vector math functions, and simple complex arithmetic. */
permit_set permits_of_optimizing(const struct toolchain *toolchain, enum language language);

/* The flags with all other floating-point permits taken out or turned off, and nothing else
 * changed. */
struct strlist flags_made_strict(struct arena *arena, const struct toolchain *toolchain,
                                 enum language language, struct strlist flags);

/* Whether the flag says what the program is, as -D and -std= do, and not how to compile it. */
bool flag_belongs_to_program(const struct flag *flag);

struct program_flags {
    struct strlist program, rest;
};

/* The flags that belong to the program, and the others. */
struct program_flags flags_split_program(struct arena *arena, struct strlist words);

#endif
