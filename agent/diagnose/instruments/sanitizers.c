/* The general run-time checks, which share one build, and one that needs a build of its own. */
#include <string.h>

#include "agent/diagnose/instruments/instrumented_run.h"
#include "agent/diagnose/instruments/instruments.h"
#include "agent/diagnose/preprocessed_source.h"
#include "agent/toolchain/paths.h"
#include "common/base/text.h"

#define SANITIZERS "the sanitizers"

/* GCC and clang both define a left shift of a signed value, so that check only makes noise. */
#define SANITIZER_FLAGS "-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=shift-base"

#define ASAN_OPTIONS                                                                               \
    "ASAN_OPTIONS=" SANITIZER_FRAME_FORMAT ":detect_leaks=0:detect_odr_violation=0:"               \
    "detect_stack_use_after_return=1:check_initialization_order=1:strict_init_order=1:"            \
    "detect_invalid_pointer_pairs=1:detect_container_overflow=0:allocator_may_return_null=1:"      \
    "handle_abort=1:allow_addr2line=1"
#define UBSAN_OPTIONS "UBSAN_OPTIONS=" SANITIZER_FRAME_FORMAT ":print_stacktrace=1"

static bool wraps_on_overflow(struct strlist flags)
{
    return strlist_has(flags, "-fwrapv") || strlist_has(flags, "-fno-strict-overflow");
}

static struct trial sanitized_trial(struct diagnoser *diagnoser, const struct toolchain *toolchain,
                                    const char *more)
{
    struct arena *arena = diagnoser->arena;
    struct trial trial =
        instrumented_trial(diagnoser, toolchain, arena_printf(arena, SANITIZER_FLAGS " %s", more));

    /* A call through a function pointer of a slightly different type works everywhere. */
    if (toolchain->family->dialect == DIALECT_CLANG)
        strlist_add(arena, &trial.recipe.flags, "-fno-sanitize=function");
    /* gfortran's own code for polymorphic arrays makes misaligned loads. */
    if (language_is_fortran(diagnoser->language))
        strlist_add(arena, &trial.recipe.flags, "-fno-sanitize=alignment");
    if (wraps_on_overflow(trial.recipe.flags) ||
        (diagnoser->variant && wraps_on_overflow(diagnoser->variant->required_flags)))
        strlist_add(arena, &trial.recipe.flags, "-fno-sanitize=signed-integer-overflow");
    strlist_extend(arena, &trial.launcher.environment,
                   STRLIST(ASAN_OPTIONS, UBSAN_OPTIONS, "GFORTRAN_ERROR_BACKTRACE=1"));
    return trial;
}

/* libstdc++'s debug mode also checks iterators and comparisons. But it changes the layout of the
 * containers and can be very slow, so only a witness uses it, and only if it builds all the code.
 */
static const char *library_checks(const struct diagnoser *diagnoser,
                                  const struct toolchain *toolchain)
{
    const struct variant *variant = diagnoser->variant;
    bool builds_all =
        variant && variant->steps.count == 1 &&
        !strlist_without(diagnoser->arena, variant->libraries, STRLIST("m", "pthread")).count;

    if (language_is_fortran(diagnoser->language))
        return "-fcheck=bounds,do,mem,pointer";
    if (diagnoser->language != LANGUAGE_CXX)
        return "";
    return arena_printf(diagnoser->arena,
                        "%s -D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_EXTENSIVE",
                        toolchain != diagnoser->toolchain && builds_all ? "-D_GLIBCXX_DEBUG"
                                                                        : "-D_GLIBCXX_ASSERTIONS");
}

static bool has_finding(const struct instrumented_run *run, enum finding_kind kind)
{
    for (size_t i = 0; i < run->findings.all.count; i++)
        if (run->findings.all.items[i].kind == kind)
            return true;
    return false;
}

/* Runs it again with one more of AddressSanitizer's options, which later runs keep. */
static struct instrumented_run run_with_option(struct diagnoser *diagnoser, struct trial *trial,
                                               const char *option)
{
    struct strlist *environment = &trial->launcher.environment;

    strlist_add(diagnoser->arena, environment,
                arena_printf(diagnoser->arena, "ASAN_OPTIONS=%s:%s",
                             environment_get(*environment, "ASAN_OPTIONS"), option));
    return instrumented_run(diagnoser, trial, SANITIZERS);
}

static enum instrument_result sanitize(struct diagnoser *diagnoser,
                                       const struct toolchain *toolchain)
{
    struct trial trial =
        sanitized_trial(diagnoser, toolchain, library_checks(diagnoser, toolchain));
    struct instrumented_run run = instrumented_run(diagnoser, &trial, SANITIZERS);

    /* Old Fortran declares an argument of unknown size as A(1), and compilers allow for that. */
    if (strstr(run.err, "above upper bound of 1\n")) {
        trial = sanitized_trial(diagnoser, toolchain, "-fcheck=do,mem,pointer");
        run = instrumented_run(diagnoser, &trial, SANITIZERS);
    }
    /* AddressSanitizer's own forms of `new` and `delete` do not call those that a program has
     * replaced, as the standard library's do. */
    if (strstr(run.err, "alloc-dealloc-mismatch") &&
        code_find(diagnoser, diagnoser->toolchain, OWN_ALLOCATOR).all.count)
        run = run_with_option(diagnoser, &trial, "alloc_dealloc_mismatch=0");
    /* GCC calls an internal procedure through code on the stack, which cannot run where
     * AddressSanitizer moves a frame to. With a stack protector, GCC also misaligns such a frame.
     */
    bool stopped = run.was_built && !run.finished && !run.timed_out &&
                   (!run.findings.all.count || run.findings.all.items[0].kind == FINDING_CRASH);
    if (toolchain->family->dialect == DIALECT_GCC &&
        (stopped || strstr(run.err, "misaligned address")))
        run = run_with_option(diagnoser, &trial, "detect_stack_use_after_return=0");
    /* Some programs link only once dead calls are gone. A witness's optimizer is not in doubt. */
    if (!run.was_built && toolchain != diagnoser->toolchain &&
        experiment_unoptimized(diagnoser)->answer == ANSWER_NONE) {
        strlist_add(diagnoser->arena, &trial.recipe.flags, "-O2");
        run = instrumented_run(diagnoser, &trial, SANITIZERS);
    }
    diagnoser->has_sanitizers |= run.was_built;
    if (observe_findings(diagnoser, toolchain, &run, SANITIZERS))
        return INSTRUMENT_REPORTED;
    /* The sanitizers need more stack, so this explains only a failure that is a crash. */
    if (has_finding(&run, FINDING_STACK_OVERFLOW) && toolchain == diagnoser->toolchain &&
        diagnoser->seen.outcome == OUTCOME_CRASH && !diagnoser->seen.has_manifest)
        observe(diagnoser, (struct observed){OBSERVED_OUT_OF_STACK});
    /* A test that fails unoptimized too would fail under each witness in turn, and in a project
     * each costs a whole build. */
    if (!diagnoser->variant && run.was_built && !run.finished && !run.findings.all.count &&
        experiment_unoptimized(diagnoser)->answer == ANSWER_FAILS)
        return INSTRUMENT_SILENT;
    if (!run.finished || run.findings.all.count)
        return run.timed_out ? INSTRUMENT_SILENT : INSTRUMENT_UNUSABLE;
    observe_by(diagnoser, toolchain, (struct observed){OBSERVED_NO_FAULT, .subject = SANITIZERS});
    return INSTRUMENT_SILENT;
}

static bool sanitizers_gave(const struct diagnoser *diagnoser, enum observation_kind kind)
{
    for (size_t i = 0; i < diagnoser->seen.all.count; i++)
        if (diagnoser->seen.all.items[i].kind == kind &&
            text_equal(diagnoser->seen.all.items[i].subject, SANITIZERS))
            return true;
    return false;
}

void sanitize_with_suspect(struct diagnoser *diagnoser)
{
    instrument_with(diagnoser, WITNESS_SUSPECT, sanitize);
}

void sanitize_with_witnesses(struct diagnoser *diagnoser)
{
    if (is_on_gpu(diagnoser))
        return;
    instrument_with_witnesses(diagnoser, sanitize, sanitizers_gave(diagnoser, OBSERVED_FAULT));
    if (!diagnoser->has_sanitizers && experiment_unoptimized(diagnoser)->answer != ANSWER_NONE)
        observe(diagnoser,
                (struct observed){OBSERVED_NO_INSTRUMENT, .subject = SANITIZERS,
                                  .quote = "GCC's libasan and libubsan, or clang's compiler-rt"});
}

struct trial trial_stopping_at_faults(struct diagnoser *diagnoser)
{
    struct arena *arena = diagnoser->arena;
    const struct trial *other = diagnoser->other_compilers_pass;
    const struct toolchain *toolchain =
        other && experiment_unoptimized(diagnoser)->answer != ANSWER_PASSES
            ? other->recipe.toolchain
            : diagnoser->toolchain;

    if (!can_instrument(diagnoser, toolchain) || !diagnoser->has_sanitizers)
        return (struct trial){0};
    struct strlist poison = strlist_words(arena, fill_flags(diagnoser, toolchain, false));
    struct trial trial = sanitized_trial(diagnoser, toolchain,
                                         arena_printf(arena, "-g0 -fno-sanitize-recover=all %s",
                                                      library_checks(diagnoser, toolchain)));

    trial.recipe.flags =
        flags_made_strict(arena, toolchain, diagnoser->language, trial.recipe.flags);
    if (!toolchain_resolve(toolchain, diagnoser->language, poison)->refusal)
        trial.recipe.flags = strlist_concat(arena, trial.recipe.flags, poison);
    strlist_extend(
        arena, &trial.launcher.environment,
        STRLIST(ASAN_OPTIONS ":symbolize=0", "UBSAN_OPTIONS=", "GFORTRAN_ERROR_BACKTRACE=0"));
    return trial;
}

void compare_addresses(struct diagnoser *diagnoser)
{
    if (!can_instrument(diagnoser, diagnoser->toolchain) ||
        language_is_fortran(diagnoser->language) || !sanitizers_gave(diagnoser, OBSERVED_NO_FAULT))
        return;
    struct trial trial = sanitized_trial(diagnoser, diagnoser->toolchain,
                                         "-fsanitize=pointer-compare,pointer-subtract");
    struct instrumented_run run = instrumented_run(diagnoser, &trial, "comparisons of addresses");
    struct observed doubt = {OBSERVED_CONSTRUCT, .fault = FAULT_ADDRESSES};

    /* This is no proof, since sound tests for overlap compare unrelated addresses too. */
    if (run.findings.all.count && run.findings.all.items[0].fault == FAULT_ADDRESSES) {
        doubt.subject = "a comparison or difference of pointers to different objects";
        doubt.location = user_location(diagnoser, run.findings.all.items[0].stack);
        observe(diagnoser, doubt);
    } else if (run.finished && !run.findings.all.count &&
               experiment_unoptimized(diagnoser)->answer == ANSWER_PASSES &&
               experiment_try(diagnoser, trial, NULL, NULL)->answer == ANSWER_FAILS) {
        doubt.subject = "something that changes when the sanitizers move objects in memory";
        observe(diagnoser, doubt);
    }
}
