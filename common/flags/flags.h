/* What compiler flags mean, for the agent and the server alike. No compiler is run.
 *
 * A flag line is a list of words, and a flag is one word or two: `-O2`, `-I DIR`. Never walk the
 * words yourself, since `-Xptxas -O0` sets no optimization level and `-MT -g.o` asks for no debug
 * information. Call flags_parse(), which also looks each flag up in table.c. That one table serves
 * GCC, gfortran, clang, flang, nvcc and the NVIDIA HPC and Intel compilers. */
#ifndef CULPRIT_FLAGS_FLAGS_H
#define CULPRIT_FLAGS_FLAGS_H

#include "common/base/strlist.h"
#include "common/flags/permit.h"

enum flag_class {
    FLAG_UNKNOWN,   /* not in the table, so it may do anything; also a word that is no flag */
    FLAG_NO_EFFECT, /* on the code: warnings, debug information, search paths, dependency files */
    FLAG_PROGRAM,   /* says what the program is: -D, -std=, -include, -l */
    FLAG_CODEGEN,   /* steers code generation, assembling or linking */
};

enum flag_trait {
    FLAG_LEVEL = 1 << 0,       /* an optimization level */
    FLAG_MACRO = 1 << 1,       /* -D or -U */
    FLAG_SEARCH_PATH = 1 << 2, /* its value is a folder of headers, modules or libraries */
    FLAG_FORWARDS = 1 << 3,    /* its value holds flags for another tool: -Wl, -Xcompiler, -mllvm */
    FLAG_CUMULATIVE = 1 << 4,  /* a second use adds to the first, and does not override it */
    /* Changes types, layouts or traps, so that a correct program may give another answer. */
    FLAG_CHANGES_SEMANTICS = 1 << 5,
    /* Its form is on the allow-list. Only flags_allowed() judges a flag whole. */
    FLAG_ALLOWED_FORM = 1 << 6,
};

struct flag {
    struct strlist words; /* as typed */
    /* One spelling for all the ways to type it: "-DX" for `-D X`, "-fmad=false" for `--fmad false`,
     * and "-mllvm=-x" for `-mllvm -x`. */
    const char *text;
    const char *name;  /* `text` without the value: "-D", "-march=", "-Wl,", "-O2", "-fno-plt" */
    const char *value; /* the rest of `text`, or NULL */
    /* What it sets, and a later flag may set again: "-O" for -O2, "-fwrapv" for -fno-wrapv,
     * "-march" for -march=native, and "-DX" for -UX. */
    const char *setting;
    enum flag_class class;
    unsigned traits;
    /* The permits that it is documented to give and to take back. What a whole line permits also
     * depends on the compiler's defaults, so the agent asks the compiler for that. */
    permit_set grants, revokes;
    unsigned order; /* private to canonical.c */
};

struct flag_list {
    struct flag *items;
    size_t count, capacity;
};

/* Every word ends up in exactly one flag, in order. The flags borrow the words. Any plain switch
 * of the form -fNAME, -mNAME or -WNAME counts as known, because each compiler release adds more. */
struct flag_list flags_parse(struct arena *arena, struct strlist words);

/* The same for a single word. */
struct flag flag_parse(struct arena *arena, const char *word);

/* What is wrong with a mistyped level or target, as in "lacks its minus". Otherwise NULL. */
const char *flag_typo(const struct flag *flag);

/* The line's canonical form, which gives the same code. It has no flag that is without effect or is
 * overridden, one spelling for each, and alphabetical order except where the order matters to some
 * compiler. So `-g -O3 -march=native -O1 -I x` becomes `-O1 -march=native`. An unknown flag stays,
 * and nothing moves past it. */
struct strlist flags_canonical(struct arena *arena, struct strlist words);

/* Patterns for the flags that ask for link-time optimization, and for OpenMP's threads. */
#define LTO_FLAGS "-flto* -ipo*"
#define OPENMP_FLAGS "-fopenmp -fopenmp=* -qopenmp -fiopenmp -mp -mp=* -homp"

/* The optimization level that holds, such as "-O2", or NULL. */
const char *flags_level(struct arena *arena, struct strlist words);

/* The words, less each flag whose `text` matches one of the patterns, as in text_matches(). */
struct strlist flags_without(struct arena *arena, struct strlist words, const char *patterns);

/* Whether any flag matches one of them. */
bool flags_have(struct arena *arena, struct strlist words, const char *patterns);

/* "-fno-ivopts" for "-fivopts" and "-mno-fma" for "-mfma", and the other way round. */
const char *flag_opposite(struct arena *arena, const char *word);

#endif
