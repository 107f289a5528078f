/* What experiments find out about a failure. An observation is a plain fact, and draws no
 * conclusion: weigh.h decides what the facts mean together, and wording.h puts that into words. */
#ifndef CULPRIT_DIAGNOSE_OBSERVATION_H
#define CULPRIT_DIAGNOSE_OBSERVATION_H

#include "common/protocol/diagnosis.h"

/* ANSWER_NONE if the program could not be built or run that way. */
enum test_answer { ANSWER_NONE, ANSWER_PASSES, ANSWER_FAILS };

/* Whose build an observation comes from. The suspect is the compiler of the failing build. */
enum witness {
    WITNESS_SUSPECT,
    WITNESS_EARLIER_VERSION, /* also another vendor's compiler from the same sources */
    WITNESS_LATER_VERSION,
    WITNESS_OTHER_FAMILY,
};

/* What can be wrong with a program. wording.c has a description and a fix for each. */
enum fault {
    FAULT_OTHER,
    FAULT_OVERFLOW,   /* of a signed integer, which -fwrapv defines */
    FAULT_ARITHMETIC, /* a shift out of range, or a division by zero */
    FAULT_FLOAT_CAST, /* to an integer type that cannot hold the value */
    FAULT_BOUNDS,
    FAULT_LIFETIME,
    FAULT_POINTER, /* null, misaligned, not allocated, or an absent optional argument */
    FAULT_UNSET,
    FAULT_INVALID_VALUE, /* of a bool or an enum */
    FAULT_RACE,
    FAULT_SHARED_MEMORY_RACE, /* between the threads of a block on a GPU */
    FAULT_BARRIER,
    FAULT_ALIASING, /* an access through a pointer of another type */
    FAULT_OVERLAP,  /* of Fortran arguments, restrict pointers, or the two sides of a memcpy */
    FAULT_EVALUATION_ORDER,
    FAULT_INITIALIZATION_ORDER,
    FAULT_LINK_ORDER, /* which decides that order, and which of two definitions is used */
    FAULT_MISMATCH,   /* between declarations, definitions or calls of one name */
    FAULT_MISSING_RETURN,
    FAULT_PRECONDITION, /* of a library function, a printf format among them */
    FAULT_CONSTANT_WRITTEN,
    FAULT_PADDING,
    FAULT_ADDRESSES, /* of unrelated objects are compared, or lead from one object to another */
    FAULT_UNION_INITIALIZER,
    FAULT_ATTRIBUTE,  /* such as `const` or `nonnull`, which promises what is not so */
    FAULT_INTENT,     /* of a Fortran argument */
    FAULT_DEPENDENCE, /* between iterations of a loop that a pragma calls independent */
    FAULT_ASSEMBLY,
    FAULT_SETJMP,
    FAULT_SIGNAL,
    FAULT_ROUNDING_MODE,
    FAULT_SKIPPED_CALL, /* it relies on a call that a compiler may leave out */
    FAULT_COPY_ELISION,
    FAULT_ENDLESS_LOOP,
    FAULT_BUILD_DEPENDENT, /* it asks how it was compiled, or assumes what a flag changes */
    FAULT_FLAG_BY_DESIGN,  /* a flag does to its floating point what it is documented to do */
    FAULT_LIBRARY_CHOICE,  /* such as the order of equal elements after std::sort */
    FAULT_COUNT
};

/* Each comment names the members of `struct observed` that the kind fills in. */
enum observation_kind {
    /* The failing build with one thing changed. All have an `answer`. */
    OBSERVED_UNOPTIMIZED,    /* `witness` and `compiler` */
    OBSERVED_OPTIMIZED,      /* made only where the unoptimized build fails */
    OBSERVED_STRICT_MATH,    /* `permits`: those taken away, or with no answer those that remain */
    OBSERVED_WITHOUT_PRAGMA, /* that grants `permits`; `subject` and `location` */
    OBSERVED_WITHOUT_OPENMP, /* made only where OpenMP combines floating-point values */
    OBSERVED_LIBRARY_MATH,   /* `subject` is left to libm; `permits` if it had been vectorized */
    OBSERVED_OTHER_LIBM,     /* `subject`: another libm, or glibc's code for another CPU */
    OBSERVED_WITHOUT_VECTORIZER,
    /* A flag or an edit, the `subject`, makes a `fault` harmless. `witness`, `compiler`, `flags`
     * and `location`. */
    OBSERVED_FAULT_TOLERATED,
    OBSERVED_OLD_BEHAVIOUR,   /* `flags` undo a documented change that exposes a `fault` */
    OBSERVED_OTHER_COMPILER,  /* `witness`, `compiler`, and as `subject` a library that it shares */
    OBSERVED_OTHER_ASSEMBLER, /* `subject` in place of `replaced` */
    OBSERVED_OTHER_LINKER,    /* the same, and `flags` */
    OBSERVED_OTHER_RUNTIME,   /* the same */
    OBSERVED_ONE_THREAD,
    OBSERVED_PTX_UNOPTIMIZED, /* by ptxas, or by the driver if that compiles it */
    OBSERVED_OTHER_GPU_CODE,  /* `subject`, ptxas or the driver, compiles the same PTX; `flags` */

    /* What an instrument says. `subject` is its name, such as "AddressSanitizer", which must be the
     * same for each compiler. All have a `witness` and a `compiler`. */
    OBSERVED_FAULT,   /* as the program ran: `fault`, `quote`, `location` and `in_library` */
    OBSERVED_WARNING, /* from a compiler: `fault`, `quote`, `location` and `ran` */
    /* The source plainly shows a `fault` that an edit or a flag has tied to the failure, so no
       compiler has a say in it: `quote` and `location`. */
    OBSERVED_IN_SOURCE,
    /* The program ran to its end with no report. `fault` is FAULT_OTHER for the general sanitizers,
     * and otherwise the one that the instrument looks for. */
    OBSERVED_NO_FAULT,
    OBSERVED_NO_INSTRUMENT, /* it could find a `fault` here; `quote` says what to install */

    /* Other facts. */
    OBSERVED_CONSTRUCT,    /* `subject`, at `location`, can hide a `fault` from every instrument */
    OBSERVED_VARYING_RUNS, /* one binary gives several answers; `quote` may say how */
    OBSERVED_OPEN_VALUE,   /* the output holds `subject`, a NaN or a time, which may rightly vary */
    OBSERVED_EXCUSED,      /* by the manifest, under `permits` */
    OBSERVED_ONLY_SLOW,
    OBSERVED_OUT_OF_STACK, /* `flags`, if some avoid it */
    OBSERVED_FLAKY_SCRIPT, /* the `subject` changed its answer, with `flags` added */
    OBSERVED_COMPILER_CRASH,
    OBSERVED_KIND_COUNT
};

struct observed {
    enum observation_kind kind;
    enum test_answer answer;
    enum witness witness;
    const char *compiler; /* the witness, as "gcc 15.2.0" */
    const char *subject, *replaced;
    const char *quote; /* one line in a tool's own words, without addresses or folders */
    struct strlist flags;
    permit_set permits;
    enum fault fault;
    struct source_location location; /* the innermost place in the user's code, if it is known */
    bool in_library;                 /* the faulty operation itself is in a library's code */
    bool is_strict;                  /* the witness passes only with strict floating point */
    bool ran;                        /* the code that is warned of is known to have run */
};

/* All that is known of one failure. */
struct observations {
    enum outcome outcome;
    enum language language;
    const char *compiler, *family; /* the suspect: "gcc 12.2.0" and "gcc" */
    const char *jit_driver; /* the GPU's driver, if that compiled the failing code from PTX */
    bool is_script;         /* or a project */
    bool has_units;         /* of a script or project, so that instruments can be used on it */
    /* A manifest gives the right values, and says which of them the language leaves open. */
    bool has_manifest;
    bool is_suite_test; /* a compiler's maintainers have held it to be right */
    bool is_foreign;    /* but those of another family than the suspect's */
    /* The program or its user says what is right. Otherwise another build's output does. */
    bool has_test;
    /* The largest relative change of a printed number, or 0 if the failure is not of that kind. */
    double relative_change;
    LIST(struct observed) all;
};

#endif
