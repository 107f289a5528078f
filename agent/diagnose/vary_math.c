/* Experiments that ask whether floating-point arithmetic allows both answers. */
#include <string.h>

#include "agent/diagnose/assembly.h"
#include "agent/diagnose/experiments.h"
#include "agent/diagnose/preprocessed_source.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

#define REDUCTION_ORDER PERMIT_BIT(PERMIT_REDUCTION_ORDER)

/* A manifest has already said whether a permit excuses the value. */
static bool may_be_excused(const struct diagnoser *diagnoser)
{
    return !diagnoser->seen.has_manifest || diagnoser->seen.outcome == OUTCOME_DIFFERS;
}

void make_math_strict(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    permit_set permits = diagnoser->failing->got.result.permits & ~REDUCTION_ORDER;

    if (!may_be_excused(diagnoser) || (diagnoser->variant && !code_uses_floating_point(diagnoser)))
        return;
    struct strlist flags = flags_made_strict(arena, diagnoser->toolchain, diagnoser->language,
                                             diagnoser->trial.recipe.flags);
    /* A project's own makefiles may turn FMA on. */
    if (!diagnoser->variant && !strlist_has(flags, diagnoser->flags->no_contraction)) {
        strlist_add(arena, &flags, diagnoser->flags->no_contraction);
        permits |= PERMIT_BIT(PERMIT_CONTRACT);
    }
    const struct experiment_run *strict =
        experiment_with_flags(diagnoser, flags, permits ? "with strict floating point" : NULL);
    permit_set removed = permits & ~strict->got.result.permits;
    permit_set left = (strict->answer == ANSWER_FAILS ? permits & ~removed : permits) &
                      ~permits_of_optimizing(diagnoser->toolchain, diagnoser->language);

    if (strict->answer == ANSWER_PASSES && removed)
        observe(diagnoser,
                (struct observed){OBSERVED_STRICT_MATH, ANSWER_PASSES, .permits = removed});
    else if (left)
        observe(diagnoser, (struct observed){OBSERVED_STRICT_MATH, .permits = left});
}

/* A sum in another order may fail an assertion, but is no likely cause of these. */
static bool dies_of_a_fault(const struct result *result)
{
    return result->reason && text_mentions(result->reason, STRLIST("SIGSEGV", "SIGBUS", "SIGILL"));
}

void leave_out_openmp(struct diagnoser *diagnoser)
{
    struct code_site_list sites;

    if (diagnoser->seen.has_manifest || dies_of_a_fault(&diagnoser->failing->got.result) ||
        !(diagnoser->failing->got.result.permits & REDUCTION_ORDER) ||
        !code_uses_floating_point(diagnoser) ||
        !(sites = code_find(diagnoser, diagnoser->toolchain,
                            "(pragma +omp|\\$omp).*\\b(reduction|atomic|critical)\\b"))
             .all.count)
        return;
    struct variant *serial = ARENA_NEW(diagnoser->arena, struct variant);
    struct trial trial = diagnoser->trial;

    *serial = *diagnoser->variant;
    serial->openmp = false;
    trial.recipe.variant = serial;
    trial.recipe.flags =
        flags_without(diagnoser->arena, trial.recipe.flags, "-fopenmp* -qopenmp* " OPENMP_FLAGS);
    /* Intel's compilers reorder a serial loop too, and ifx obeys `omp simd` unasked. */
    if (diagnoser->flags->strict_flags)
        trial.recipe.flags =
            strlist_concat(diagnoser->arena,
                           flags_made_strict(diagnoser->arena, diagnoser->toolchain,
                                             diagnoser->language, trial.recipe.flags),
                           STRLIST("-qno-openmp-simd"));
    enum test_answer answer = experiment_try(diagnoser, trial, "flags", "without OpenMP")->answer;
    /* The expected output may itself have come from a run with threads. */
    if (answer == ANSWER_FAILS && diagnoser->trial.threads > 1 &&
        diagnoser->seen.relative_change > 0)
        answer = ANSWER_NONE;
    observe(diagnoser,
            (struct observed){OBSERVED_WITHOUT_OPENMP, answer, .permits = REDUCTION_ORDER,
                              .location = sites.all.items[0].location});
}

/* Keeps the compiler from working out or replacing the calls, and records whether that helps. */
static void call_as_written(struct diagnoser *diagnoser, struct strlist calls, permit_set permits)
{
    struct arena *arena = diagnoser->arena;
    struct strlist flags = {0};
    bool covers_all = diagnoser->language == LANGUAGE_C; /* C++ also calls them as __builtin_sinf */

    for (size_t i = 0; i < calls.count; i++) {
        const char *name = permits ? strrchr(calls.items[i], '_') + 1 : calls.items[i];

        /* A helper such as __divdc3 stands for an operator, so no flag names it. */
        if (name[0] == '_' || language_is_fortran(diagnoser->language))
            covers_all = false;
        else
            strlist_add_unique(arena, &flags, arena_printf(arena, "-fno-builtin-%s", name));
    }
    if (permits && language_is_fortran(diagnoser->language))
        flags = strlist_words(arena, diagnoser->flags->no_loop_vectorizer);
    enum test_answer answer =
        flags.count
            ? experiment_adding_flags(diagnoser, flags, "with math functions called as written")
                  ->answer
            : ANSWER_NONE;
    if (answer == ANSWER_FAILS && !covers_all && !permits)
        answer = ANSWER_NONE;
    observe(diagnoser, (struct observed){OBSERVED_LIBRARY_MATH, answer, .subject = calls.items[0],
                                         .flags = flags, .permits = permits});
}

/* The vector versions of libm's functions are less exact than the scalar ones. */
void call_scalar_math(struct diagnoser *diagnoser)
{
    struct strlist vectorized = {0};

    if (!may_be_excused(diagnoser) ||
        !(diagnoser->failing->got.result.permits & PERMIT_BIT(PERMIT_APPROXIMATE)))
        return;
    struct strlist calls = inexact_calls(diagnoser, diagnoser->trial);
    for (size_t i = 0; i < calls.count; i++)
        if (text_starts(calls.items[i], VECTOR_FUNCTION_PREFIX))
            strlist_add(diagnoser->arena, &vectorized, calls.items[i]);
    if (vectorized.count)
        call_as_written(diagnoser, vectorized, PERMIT_BIT(PERMIT_APPROXIMATE));
}

/* A compiler may work a math function out itself, and round it otherwise than libm does. */
void leave_math_to_library(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    struct strlist flags = diagnoser->trial.recipe.flags;
    const struct experiment_run *plain = experiment_unoptimized(diagnoser);
    struct trial listed = plain->trial;

    if (diagnoser->seen.has_manifest || plain->answer != ANSWER_PASSES ||
        !code_uses_floating_point(diagnoser))
        return;
    /* gfortran divides complex numbers inline. Under C's rules that shows as a call. */
    if (diagnoser->language == LANGUAGE_FORTRAN &&
        diagnoser->toolchain->family->dialect == DIALECT_GCC &&
        code_find(diagnoser, diagnoser->toolchain, "complex").all.count)
        listed.recipe.flags =
            strlist_concat(arena, listed.recipe.flags, STRLIST("-fno-cx-fortran-rules"));
    struct strlist before = inexact_calls(diagnoser, listed);
    /* What becomes of a call at link time cannot be seen. */
    bool has_lto = flags_have(arena, flags, LTO_FLAGS);
    if (before.count &&
        (has_lto || !strlist_equal(before, inexact_calls(diagnoser, diagnoser->trial))))
        call_as_written(diagnoser, before, 0);
}
