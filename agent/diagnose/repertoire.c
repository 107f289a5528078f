/* The tables. */
#include "agent/diagnose/repertoire.h"

#define CONTRACT PERMIT_BIT(PERMIT_CONTRACT)
#define UNSAFE                                                                                     \
    (PERMIT_BIT(PERMIT_REASSOCIATE) | PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS) |                         \
     PERMIT_BIT(PERMIT_RECIPROCAL) | PERMIT_BIT(PERMIT_APPROXIMATE))
#define FAST_MATH                                                                                  \
    (UNSAFE | PERMIT_BIT(PERMIT_FINITE_ONLY) | PERMIT_BIT(PERMIT_FLUSH) |                          \
     PERMIT_BIT(PERMIT_LIMITED_COMPLEX))

#define C_SANITIZERS "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"

#define C_WEAK_WARNINGS                                                                            \
    "-Werror=return-type -Werror=main -Werror=format -Werror=nonnull -Werror=address "             \
    "-Werror=array-bounds -Werror=implicit-function-declaration -Werror=cast-qual"

static const struct permit_cure gcc_permit_cures[] = {
    {"-ffp-contract=off", CONTRACT},
    {"-fno-associative-math", PERMIT_BIT(PERMIT_REASSOCIATE)},
    {"-fsigned-zeros", PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS)},
    {"-fno-finite-math-only", PERMIT_BIT(PERMIT_FINITE_ONLY)},
    {"-fno-reciprocal-math", PERMIT_BIT(PERMIT_RECIPROCAL)},
    {"-fno-cx-limited-range", PERMIT_BIT(PERMIT_LIMITED_COMPLEX)},
    {"-ffloat-store", PERMIT_BIT(PERMIT_EXCESS_PRECISION)},
    {"-mfpmath=sse", PERMIT_BIT(PERMIT_EXCESS_PRECISION)},
    {"-fno-unsafe-math-optimizations", UNSAFE},
    {"-fno-fast-math", FAST_MATH},
    {0},
};

static const struct permit_cure clang_permit_cures[] = {
    {"-ffp-contract=off", CONTRACT},
    {"-fno-associative-math", PERMIT_BIT(PERMIT_REASSOCIATE)},
    {"-fsigned-zeros", PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS)},
    {"-fno-finite-math-only", PERMIT_BIT(PERMIT_FINITE_ONLY)},
    {"-fno-reciprocal-math", PERMIT_BIT(PERMIT_RECIPROCAL)},
    {"-fno-unsafe-math-optimizations", UNSAFE},
    {"-fno-fast-math", FAST_MATH},
    {0},
};

static const struct permit_cure flang_permit_cures[] = {
    {"-ffp-contract=off", CONTRACT},
    {"-fno-fast-math", FAST_MATH},
    {0},
};

static const struct permit_cure nvcc_permit_cures[] = {
    {"-fmad=false", CONTRACT},
    {"-ftz=false", PERMIT_BIT(PERMIT_FLUSH)},
    {"-prec-div=true", PERMIT_BIT(PERMIT_APPROXIMATE) | PERMIT_BIT(PERMIT_RECIPROCAL)},
    {"-prec-sqrt=true", PERMIT_BIT(PERMIT_APPROXIMATE)},
    {0},
};

static const struct permit_cure nvhpc_permit_cures[] = {
    {"-Mnofma", CONTRACT},
    {"-Mnoflushz", PERMIT_BIT(PERMIT_FLUSH)},
    {"-Kieee", FAST_MATH},
    {0},
};

#define TYPE_PUNNING "reads or writes an object through a pointer of another type"
#define OVERFLOW "lets a signed integer overflow"

static const struct definer gcc_definers[] = {
    {"-fno-strict-aliasing", TYPE_PUNNING, true},
    {"-fwrapv", OVERFLOW, false},
    {"-fno-tree-pta", "reaches one object through a pointer to another, or breaks a restrict",
     false},
    {"-fno-lifetime-dse", "uses an object's memory before or after its lifetime", false},
    {0},
};

static const struct definer clang_definers[] = {
    {"-fno-strict-aliasing", TYPE_PUNNING, true},
    {"-fwrapv", OVERFLOW, false},
    {0},
};

static const struct definer gfortran_definers[] = {
    {"-fno-tree-pta", "passes one variable as two arguments and changes it", false},
    {"-fno-frontend-optimize", "relies on a function call that Fortran lets a compiler leave out",
     false},
    {"-fno-strict-aliasing", "passes an argument of another type than its dummy's", false},
    {"-fwrapv", OVERFLOW, false},
    {0},
};

static const struct repertoire gcc = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .permit_cures = gcc_permit_cures,
    .fast_math = "-ffast-math",
    .fast_math_parts = "-fno-signed-zeros -fno-trapping-math -fassociative-math "
                       "-ffinite-math-only -freciprocal-math -fcx-limited-range "
                       "-funsafe-math-optimizations -fno-math-errno",
    .likely_cures = "-fno-tree-slp-vectorize -fno-tree-loop-vectorize -fno-tree-vectorize "
                    "-fno-ivopts -fno-optimize-sibling-calls",
    .broad_cures = "-fno-builtin -fno-inline -fno-tree-ch -fno-toplevel-reorder "
                   "-fno-expensive-optimizations -fno-tree-loop-optimize",
    .lists_optimizations = true,
    .swaps_binutils = true,
    .padding_warning = "-Werror=padded",
    .heap_arrays = "-fno-stack-arrays",
    .definers = {gcc_definers, gfortran_definers},
    .sanitizers = {C_SANITIZERS, "-fcheck=bounds,do,mem,pointer " C_SANITIZERS},
    .warnings = {"-Werror=uninitialized -Werror=sequence-point -Werror=return-local-addr",
                 "-Werror=uninitialized -Werror=aliasing"},
    .poison = {"-ftrivial-auto-var-init=pattern",
               "-finit-real=nan -finit-integer=-19088743 -finit-logical=true"},
    .weak_warnings = {C_WEAK_WARNINGS " -Werror=restrict -Werror=discarded-qualifiers",
                      "-Werror=return-type"},
};

static const struct repertoire clang = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .permit_cures = clang_permit_cures,
    .fast_math = "-ffast-math",
    .fast_math_parts = "-fno-signed-zeros -fassociative-math -ffinite-math-only "
                       "-freciprocal-math -ffp-contract=fast -funsafe-math-optimizations "
                       "-fno-math-errno",
    .likely_cures = "-fno-slp-vectorize -fno-vectorize -fno-unroll-loops "
                    "-fno-optimize-sibling-calls -fno-jump-tables",
    .broad_cures = "-fno-delete-null-pointer-checks -fno-builtin -fno-inline",
    .swaps_binutils = true,
    .padding_warning = "-Werror=padded",
    .definers = {clang_definers},
    .sanitizers = {C_SANITIZERS},
    .warnings = {"-Werror=uninitialized -Werror=unsequenced -Werror=return-stack-address"},
    .poison = {"-ftrivial-auto-var-init=pattern"},
    .weak_warnings = {C_WEAK_WARNINGS " -Werror=null-dereference "
                                      "-Werror=incompatible-pointer-types-discards-qualifiers"},
};

static const struct repertoire flang = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .permit_cures = flang_permit_cures,
};

static const struct repertoire nvcc = {
    .unoptimized = "-G",
    .no_contraction = "-fmad=false",
    .permit_cures = nvcc_permit_cures,
    .fast_math = "--use_fast_math",
    .fast_math_parts = "-ftz=true -prec-div=false -prec-sqrt=false",
    .likely_cures = "-Xptxas=-O2 -Xptxas=-O1 -Xptxas=-O0",
};

static const struct repertoire nvhpc = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-Mnofma",
    .permit_cures = nvhpc_permit_cures,
    .likely_cures = "-Mnovect -Mnounroll",
};

const struct repertoire *repertoire_of(const struct toolchain *toolchain)
{
    static const struct repertoire *const by_dialect[DIALECT_COUNT] = {
        [DIALECT_GCC] = &gcc,   [DIALECT_CLANG] = &clang,      [DIALECT_FLANG] = &flang,
        [DIALECT_NVCC] = &nvcc, [DIALECT_DOCUMENTED] = &nvhpc,
    };

    return by_dialect[toolchain->family->dialect];
}

size_t repertoire_side(enum language language)
{
    return language_is_fortran(language);
}
