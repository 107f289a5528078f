/* Each kind of compiler's flags for experiments. */
#include "agent/diagnose/experiment_flags.h"

#include "agent/diagnose/preprocessed_source.h"
#include "common/base/text.h"

/* clang's -fno-approx-func is not tried, because clang 13 and older refuse it. */
#define STRICT_MATH                                                                                \
    "-ffp-contract=off -fno-associative-math -fsigned-zeros -fno-finite-math-only "                \
    "-fno-reciprocal-math"

static const struct ub_flag gcc_ub_flags[] = {
    {"-fwrapv", FAULT_OVERFLOW},
    {"-fno-strict-aliasing", FAULT_ALIASING},
    {"-fno-lifetime-dse", FAULT_LIFETIME},
    {"-fno-delete-null-pointer-checks", FAULT_POINTER},
    {"-fno-finite-loops", FAULT_ENDLESS_LOOP},
    {"-fno-tree-pta", FAULT_ADDRESSES},
    {0},
};

static const struct ub_flag clang_ub_flags[] = {
    {"-fwrapv", FAULT_OVERFLOW},
    {"-fno-strict-aliasing", FAULT_ALIASING},
    {"-fno-delete-null-pointer-checks", FAULT_POINTER},
    {"-fno-finite-loops", FAULT_ENDLESS_LOOP},
    {0},
};

/* A call that leaves out a string's hidden length does harm only where the callee ends in a jump.
 */
static const struct ub_flag gfortran_ub_flags[] = {
    {"-fwrapv", FAULT_OVERFLOW},
    {"-fno-strict-aliasing", FAULT_ALIASING},
    {"-fno-tree-pta", FAULT_OVERLAP},
    {"-fno-frontend-optimize", FAULT_SKIPPED_CALL},
    {"-fno-optimize-sibling-calls", FAULT_MISMATCH},
    {0},
};

static const struct documented_change gcc_changes[] = {
    {"-fzero-init-padding-bits=unions", "15", FAULT_UNION_INITIALIZER},
    {"-fno-assume-sane-operators-new-delete", "15", FAULT_SKIPPED_CALL, OWN_ALLOCATOR},
    {0},
};

static const struct experiment_flags gcc = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .revoking_flags = STRICT_MATH " -fno-cx-limited-range -ffloat-store -mfpmath=sse "
                                  "-fno-unsafe-math-optimizations -fno-fast-math",
    .fast_math = "-ffast-math",
    .fast_math_parts = "-fno-signed-zeros -fno-trapping-math -fassociative-math "
                       "-ffinite-math-only -freciprocal-math -fcx-limited-range "
                       "-funsafe-math-optimizations -fno-math-errno",
    .likely_workarounds = "-fno-tree-slp-vectorize -fno-tree-loop-vectorize -fno-tree-vectorize "
                          "-fno-ivopts -fno-optimize-sibling-calls",
    .broad_workarounds = "-fno-builtin -fno-inline -fno-tree-ch -fno-toplevel-reorder "
                         "-fno-expensive-optimizations -fno-tree-loop-optimize",
    .lists_optimizations = true,
    .swaps_binutils = true,
    .heap_arrays = "-fno-stack-arrays",
    .no_vectorizers = "-fno-tree-slp-vectorize -fno-tree-loop-vectorize",
    .no_loop_vectorizer = "-fno-tree-loop-vectorize",
    .ub_flags = gcc_ub_flags,
    .fortran_ub_flags = gfortran_ub_flags,
    .documented_changes = gcc_changes,
};

static const struct experiment_flags clang = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .revoking_flags = STRICT_MATH " -fno-unsafe-math-optimizations -fno-fast-math",
    .fast_math = "-ffast-math",
    .fast_math_parts = "-fno-signed-zeros -fassociative-math -ffinite-math-only "
                       "-freciprocal-math -ffp-contract=fast -funsafe-math-optimizations "
                       "-fno-math-errno",
    .likely_workarounds = "-fno-slp-vectorize -fno-vectorize -fno-unroll-loops "
                          "-fno-optimize-sibling-calls -fno-jump-tables",
    .broad_workarounds = "-fno-delete-null-pointer-checks -fno-builtin -fno-inline",
    .swaps_binutils = true,
    .no_vectorizers = "-fno-slp-vectorize -fno-vectorize",
    .ub_flags = clang_ub_flags,
};

static const struct experiment_flags flang = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-ffp-contract=off",
    .revoking_flags = "-ffp-contract=off -fno-associative-math -fsigned-zeros -fno-reciprocal-math "
                      "-fno-approx-func -fno-fast-math",
    .likely_workarounds = "-mllvm=-vectorize-loops=false -fno-version-loops-for-stride",
    .heap_arrays = "-fno-stack-arrays",
};

static const struct experiment_flags nvcc = {
    .unoptimized = "-G",
    .no_contraction = "-fmad=false",
    .revoking_flags = "-fmad=false -ftz=false -prec-div=true -prec-sqrt=true",
    .fast_math = "--use_fast_math",
    .fast_math_parts = "-ftz=true -prec-div=false -prec-sqrt=false",
    .likely_workarounds = "-Xptxas=-O2 -Xptxas=-O1 -Xptxas=-O0",
};

static const struct experiment_flags nvhpc = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-Mnofma",
    .revoking_flags = "-Mnofma -Mnoflushz -Kieee",
    .likely_workarounds = "-Mnovect -Mnounroll",
};

/* Intel documents -fp-model, and it works in all of their compilers, so that is the cure to give.
 * In icx a later model turns FMA on again. */
#define LIKE_INTEL                                                                                 \
    .unoptimized = "-O0", .levels = "-O0 -O1 -O2 -O3", .default_level = "-O2",                     \
    .no_contraction = "-no-fma",                                                                   \
    .revoking_flags = "-no-fma -no-ftz -fp-model=precise -fp-model=consistent -fp-model=strict",   \
    .strict_flags = "-fp-model=precise -no-fma -no-ftz", .no_loop_vectorizer = "-no-vec"

static const struct experiment_flags icx = {
    LIKE_INTEL,
    .telling_flags = "-fno-associative-math -fno-reciprocal-math -fno-approx-func -fsigned-zeros "
                     "-fno-finite-math-only",
    .system_libm = "-no-intel-lib=libimf",
    .likely_workarounds = "-fno-slp-vectorize -no-vec -fno-unroll-loops "
                          "-fno-optimize-sibling-calls -fno-jump-tables",
    .broad_workarounds = "-fno-delete-null-pointer-checks -fno-builtin -fno-inline",
    .swaps_binutils = true,
    .no_vectorizers = "-fno-slp-vectorize -no-vec",
    .ub_flags = clang_ub_flags,
};

/* For ifx, and the compilers before it. */
static const struct experiment_flags intel = {
    LIKE_INTEL,
    .telling_flags = "-prec-div",
    .likely_workarounds = "-no-vec -unroll0",
    .broad_workarounds = "-fno-inline",
    .heap_arrays = "-heap-arrays",
    .no_vectorizers = "-no-vec",
};

static const struct experiment_flags cray_fortran = {
    .unoptimized = "-O0",
    .levels = "-O0 -O1 -O2 -O3",
    .no_contraction = "-hnofma",
    .revoking_flags = "-hnofma -hfp0",
    .likely_workarounds = "-hvector0 -hunroll0",
    .broad_workarounds = "-hipa0 -hscalar0",
    .no_vectorizers = "-hvector0",
};

const struct experiment_flags *experiment_flags_of(const struct toolchain *toolchain)
{
    static const struct experiment_flags *const by_dialect[DIALECT_COUNT] = {
        [DIALECT_GCC] = &gcc,   [DIALECT_CLANG] = &clang,      [DIALECT_FLANG] = &flang,
        [DIALECT_NVCC] = &nvcc, [DIALECT_DOCUMENTED] = &nvhpc,
    };

    if (text_equal(toolchain->family->name, "icx"))
        return &icx;
    if (text_matches(toolchain->family->name, "ifx intel-classic"))
        return &intel;
    if (text_equal(toolchain->family->name, "cray-fortran"))
        return &cray_fortran;
    return by_dialect[toolchain->family->dialect];
}

const struct ub_flag *ub_flags_of(const struct toolchain *toolchain, enum language language)
{
    static const struct ub_flag none = {0};
    const struct experiment_flags *table = experiment_flags_of(toolchain);
    const struct ub_flag *rows =
        language_is_fortran(language) ? table->fortran_ub_flags : table->ub_flags;

    return rows ? rows : &none;
}
