#include "agent/diagnose/wording.h"

#include "common/base/text.h"

/* The first follows "The program", and the second is the fix. */
static const struct {
    const char *does, *fix;
} faults[FAULT_COUNT] = {
    [FAULT_OTHER] = {"relies on undefined or unspecified behaviour", NULL},
    [FAULT_OVERFLOW] = {"lets a signed integer overflow",
                        "Use an unsigned or a wider type, or test before the operation."},
    [FAULT_ARITHMETIC] = {"divides by zero or shifts out of range",
                          "Test the operand first, in a statement of its own."},
    [FAULT_FLOAT_CAST] = {"converts a floating-point value to an integer type that cannot hold it",
                          "Check the range first. Convert a negative value through a signed type."},
    [FAULT_BOUNDS] = {"reads or writes outside an object", "Correct the index or the size."},
    [FAULT_LIFETIME] = {"uses an object before or after its lifetime",
                        "Keep the object alive for as long as it is used, or copy its value."},
    [FAULT_POINTER] =
        {"uses a pointer that is null, misaligned or not allocated, or an argument that is absent",
         "Test it first, in a statement of its own. Read misaligned data with memcpy."},
    [FAULT_UNSET] = {"reads a variable that it has not set",
                     "Give the variable a value before it is read."},
    [FAULT_INVALID_VALUE] = {"loads a value that its type cannot hold",
                             "Set the variable, and store only values of its type."},
    [FAULT_RACE] = {"has a data race",
                    "Make the variable private to each thread or atomic, or guard it with a lock."},
    [FAULT_SHARED_MEMORY_RACE] = {"has a race in shared memory",
                                  "Put __syncthreads() or __syncwarp() between the two accesses."},
    [FAULT_BARRIER] = {"reaches a barrier with only some of the threads that it waits for",
                       "Move the barrier out of the branch, or correct its mask."},
    [FAULT_ALIASING] = {"reads or writes an object through a pointer of another type",
                        "Copy the bytes with memcpy, std::bit_cast or TRANSFER."},
    [FAULT_OVERLAP] = {"passes overlapping memory as two arguments that must be distinct",
                       "Pass a copy, take `restrict` away, or use memmove."},
    [FAULT_EVALUATION_ORDER] = {"depends on the order in which operands or arguments are evaluated",
                                "Give each call or side effect a statement of its own."},
    [FAULT_INITIALIZATION_ORDER] =
        {"depends on the order in which the globals of different files are initialized",
         "Make the global that is read a static variable of a function, or constexpr."},
    [FAULT_LINK_ORDER] = {"depends on the order in which its files are linked",
                          "Look for two classes or inline functions of one name, and for globals "
                          "whose initializers must run in some order."},
    [FAULT_MISMATCH] =
        {"declares, defines or calls one name in two ways that disagree",
         "Make them agree, through one header or interface, or give them different names."},
    [FAULT_MISSING_RETURN] = {"uses a function that ends without returning a value",
                              "Return a value on every path."},
    [FAULT_PRECONDITION] = {"calls a library function with arguments that it does not allow",
                            "Correct the arguments of the call."},
    [FAULT_CONSTANT_WRITTEN] = {"writes to an object that was declared constant",
                                "Declare the object without const, or change a copy."},
    [FAULT_PADDING] = {"reads the padding of a struct, whose value is unspecified",
                       "Compare, hash or write the struct by its members."},
    [FAULT_ADDRESSES] =
        {"compares unrelated addresses, or reaches one object through a pointer to another",
         "Use only pointers that were derived from the object itself."},
    [FAULT_UNION_INITIALIZER] =
        {"reads bytes of a union that `{0}` does not set",
         "Clear the union with memset or `{}`, or put its largest member first."},
    [FAULT_ATTRIBUTE] = {"has an attribute that promises what is not so",
                         "Remove the attribute, or use a weaker one, such as `pure` for `const`."},
    [FAULT_INTENT] = {"uses an argument against its INTENT", "Declare the argument INTENT(INOUT)."},
    [FAULT_DEPENDENCE] =
        {"tells the compiler that a loop's iterations are independent, and they are not",
         "Remove the pragma, or declare the dependence in it."},
    [FAULT_ASSEMBLY] = {"has inline assembly whose constraints leave out something that it does",
                        "List all that it reads and writes, with a \"memory\" clobber or an early "
                        "clobber (&) where needed."},
    [FAULT_SETJMP] = {"reads a local variable that changed between setjmp and longjmp",
                      "Declare the variable volatile."},
    [FAULT_SIGNAL] = {"shares a plain variable with a signal handler",
                      "Declare the variable volatile sig_atomic_t, or atomic."},
    [FAULT_ROUNDING_MODE] =
        {"uses the rounding mode or exception flags, which a compiler may ignore",
         "Build with -frounding-math, and make the operands volatile."},
    [FAULT_SKIPPED_CALL] = {"relies on a call that a compiler may leave out or merge with another",
                            "Move the side effect into a statement of its own."},
    [FAULT_COPY_ELISION] = {"depends on whether a copy is made, which a compiler may leave out",
                            "Keep what it prints independent of its copy and move constructors."},
    [FAULT_ENDLESS_LOOP] = {"has an endless loop without side effects, which a compiler may remove",
                            "Give the loop an end, or a volatile or atomic access."},
    [FAULT_BUILD_DEPENDENT] =
        {"depends on how it is compiled",
         "Keep its results independent of the flags, and use types of a stated size and sign."},
    [FAULT_FLAG_BY_DESIGN] = {"relies on a precision or an errno that one of its flags changes",
                              "Build without that flag."},
    [FAULT_LIBRARY_CHOICE] = {"depends on what each library may choose, such as random numbers or "
                              "the order of equal elements",
                              "Use an algorithm that the standard fixes, such as std::stable_sort, "
                              "std::map or the raw output of std::mt19937."},
};

/* " at a.c:12, in f", or nothing. */
static const char *at(struct arena *arena, struct source_location place)
{
    if (!place.file)
        return "";
    return arena_printf(arena, " at %s%s%s%s", place.file,
                        place.line ? arena_printf(arena, ":%d", place.line) : "",
                        place.function ? ", in " : "", place.function ? place.function : "");
}

static const char *permit_list(struct arena *arena, permit_set permits)
{
    return strlist_join(arena, permits_to_names(arena, permits), " or ");
}

static const char *describe_compiler(struct arena *arena, const struct observed *o)
{
    static const char *const relations[] = {
        [WITNESS_SUSPECT] = "the same version",
        [WITNESS_EARLIER_VERSION] = "an earlier or related compiler",
        [WITNESS_LATER_VERSION] = "a later version",
        [WITNESS_OTHER_FAMILY] = "a compiler of another family"};

    if (o->is_strict)
        return arena_printf(arena,
                            "With strict floating point it still fails, but passes with %s, %s.",
                            o->compiler, relations[o->witness]);
    return arena_printf(arena, "It %s with %s, %s%s%s.",
                        o->answer == ANSWER_PASSES ? "passes" : "also fails", o->compiler,
                        relations[o->witness], o->subject ? ", which also uses " : "",
                        o->subject ? o->subject : "");
}

static const char *describe_report(struct arena *arena, const struct observed *o)
{
    return arena_printf(arena, "%s%s%s: %s%s",
                        o->kind == OBSERVED_WARNING
                            ? arena_printf(arena, "%s warns", o->compiler)
                            : arena_printf(arena, "Built by %s, it draws a report from %s",
                                           o->compiler, o->subject),
                        at(arena, o->location), o->in_library ? ", inside a library" : "",
                        o->quote ? o->quote : faults[o->fault].does,
                        o->quote && text_ends(o->quote, ".") ? "" : ".");
}

/* The kinds that are about floating point. */
static const char *describe_math(struct arena *arena, const struct observed *o)
{
    bool passes = o->answer == ANSWER_PASSES;

    if (o->kind == OBSERVED_STRICT_MATH)
        return passes ? "It passes with strict floating point."
                      : arena_printf(arena,
                                     "These flags permit changes to floating-point results (%s), "
                                     "and no build without those permits could be made.",
                                     permit_list(arena, o->permits));
    if (o->kind == OBSERVED_WITHOUT_OPENMP)
        return arena_printf(
            arena,
            "It combines floating-point values under OpenMP%s, which may do so in any order%s.",
            at(arena, o->location), passes ? ", and it passes without OpenMP" : "");
    return arena_printf(arena,
                        "Optimizing changes how math functions such as %s are evaluated, and no "
                        "standard fixes their last digits%s.",
                        o->subject, passes ? ". It passes when they are left to libm" : "");
}

/* One sentence, for an observation that has points. */
static const char *describe(struct arena *arena, const struct observed *o)
{
    const char *flags = strlist_join(arena, o->flags, " "), *place = at(arena, o->location);

    switch (o->kind) {
    case OBSERVED_UNOPTIMIZED:
        return "It passes unoptimized.";
    case OBSERVED_STRICT_MATH:
    case OBSERVED_WITHOUT_OPENMP:
    case OBSERVED_LIBRARY_MATH:
        return describe_math(arena, o);
    case OBSERVED_WITHOUT_PRAGMA:
        return arena_printf(arena, "It passes without `%s`%s.", o->subject, place);
    case OBSERVED_OTHER_LIBM:
        return arena_printf(arena,
                            "The same binary passes with %s, and no standard fixes the last digits "
                            "of math functions.",
                            o->subject);
    case OBSERVED_WITHOUT_VECTORIZER:
        return "It passes without the vectorizers.";
    case OBSERVED_FAULT_TOLERATED:
        if (o->witness != WITNESS_SUSPECT)
            return arena_printf(arena, "%s too passes only %s.", o->compiler, o->subject);
        return arena_printf(arena, "It passes %s%s, as a program would that %s.", o->subject, place,
                            faults[o->fault].does);
    case OBSERVED_OLD_BEHAVIOUR:
        return arena_printf(arena,
                            "It passes with %s, which undoes a documented change in version %s.",
                            flags, o->subject);
    case OBSERVED_OTHER_COMPILER:
        return describe_compiler(arena, o);
    case OBSERVED_OTHER_ASSEMBLER:
        return arena_printf(arena, "The very same assembly passes when %s assembles it.",
                            o->subject);
    case OBSERVED_OTHER_LINKER:
        return arena_printf(arena, "The same objects pass when %s links them.", o->subject);
    case OBSERVED_OTHER_RUNTIME:
        return arena_printf(arena, "It passes with %s in place of its %s.", o->subject,
                            o->replaced);
    case OBSERVED_PTX_UNOPTIMIZED:
        return "The same PTX passes when it is assembled without optimization.";
    case OBSERVED_OTHER_GPU_CODE:
        return arena_printf(arena, "The same PTX passes when %s compiles it.", o->subject);
    case OBSERVED_ONE_THREAD:
        return "It passes with one thread.";
    case OBSERVED_FAULT:
    case OBSERVED_WARNING:
        return describe_report(arena, o);
    case OBSERVED_IN_SOURCE:
        return arena_printf(arena, "The fault is in the source itself%s: %s.", place, o->quote);
    case OBSERVED_NO_FAULT:
        return arena_printf(arena, "Built by %s, it draws no report from %s.", o->compiler,
                            o->subject);
    case OBSERVED_CONSTRUCT:
        return arena_printf(arena, "It uses %s%s, and no check would notice if it %s.", o->subject,
                            place, faults[o->fault].does);
    case OBSERVED_VARYING_RUNS:
        return arena_printf(arena, "One binary gives different answers from run to run%s%s.",
                            o->quote ? ": " : "", o->quote ? o->quote : "");
    case OBSERVED_OPEN_VALUE:
        return arena_printf(arena, "Its output may hold %s.", o->subject);
    case OBSERVED_EXCUSED:
        return arena_printf(arena, "The manifest excuses this value by the permit %s.",
                            permit_list(arena, o->permits));
    case OBSERVED_ONLY_SLOW:
        return "It is only slow: it passes with three times the time limit.";
    case OBSERVED_OUT_OF_STACK:
        return "It probably runs out of stack. Flags change how much it needs.";
    case OBSERVED_FLAKY_SCRIPT:
        return o->flags.count
                   ? arena_printf(arena,
                                  "The %s is flaky: with %s added it passed, and then did not.",
                                  o->subject, flags)
                   : arena_printf(
                         arena, "The %s is flaky: with the same flags it failed, and then did not.",
                         o->subject);
    case OBSERVED_COMPILER_CRASH:
        return "Whatever the program, a compiler should not crash on it.";
    default:
        return NULL;
    }
}

static const struct observed *first_of(const struct observations *seen, enum observation_kind kind,
                                       enum test_answer answer)
{
    for (size_t i = 0; i < seen->all.count; i++)
        if (seen->all.items[i].kind == kind && seen->all.items[i].answer == answer)
            return &seen->all.items[i];
    return NULL;
}

/* "the assembler, gnu 2.31.1". */
static const char *accused_tool(struct arena *arena, const struct observations *seen,
                                enum component component)
{
    const struct observed *swap =
        first_of(seen,
                 component == COMPONENT_ASSEMBLER ? OBSERVED_OTHER_ASSEMBLER
                 : component == COMPONENT_LINKER  ? OBSERVED_OTHER_LINKER
                                                  : OBSERVED_OTHER_RUNTIME,
                 ANSWER_PASSES);
    const struct observed *untested = first_of(seen, OBSERVED_OTHER_ASSEMBLER, ANSWER_NONE);

    if (component == COMPONENT_DRIVER)
        return arena_printf(arena, "the PTX compiler of %s", seen->jit_driver);
    if (!seen->jit_driver && first_of(seen, OBSERVED_OTHER_GPU_CODE, ANSWER_PASSES))
        return arena_printf(arena, "the ptxas of %s", seen->compiler);
    if (component == COMPONENT_COMPILER)
        return untested && untested->replaced
                   ? arena_printf(arena,
                                  "%s, or in its assembler, %s, for which there is no other here "
                                  "to compare with",
                                  seen->compiler, untested->replaced)
                   : seen->compiler;
    if (component != COMPONENT_RUNTIME)
        return arena_printf(arena, "the %s, %s", component_names[component], swap->replaced);
    /* With no swap, it is the library that two families of compilers were seen to share. */
    for (size_t i = 0; i < seen->all.count && !swap; i++)
        if (seen->all.items[i].kind == OBSERVED_OTHER_COMPILER && seen->all.items[i].subject)
            return arena_printf(arena, "the library %s", seen->all.items[i].subject);
    return arena_printf(arena, "the library %s", swap ? swap->replaced : "of its runtime");
}

/* Where the decisive observation has no place, another one about the same fault may. */
static struct source_location place_of(const struct observations *seen,
                                       const struct observed *decisive)
{
    for (size_t i = 0; i < seen->all.count && !decisive->location.file; i++)
        if (seen->all.items[i].fault == decisive->fault && decisive->fault != FAULT_OTHER &&
            seen->all.items[i].location.file)
            return seen->all.items[i].location;
    return decisive->location;
}

static const char *conclusion(struct arena *arena, const struct observations *seen,
                              const struct weighed_verdict *verdict)
{
    static const char *const leanings[CAUSE_COUNT] = {
        [CAUSE_UNDETERMINED] = "",
        [CAUSE_TEST_TOO_STRICT] = " Both answers may be valid.",
        [CAUSE_NONPORTABLE_CODE] = " It leans to a fault in the program.",
        [CAUSE_PERMITTED_OPTIMIZATION] =
            " It leans to a permitted change of floating-point results.",
        [CAUSE_TOOLCHAIN_BUG] = " It leans to a bug in the toolchain."};
    const struct observed *decisive = verdict->decisive;

    switch (decisive ? verdict->cause : CAUSE_UNDETERMINED) {
    case CAUSE_TOOLCHAIN_BUG:
        return arena_printf(arena, "%s bug in %s.",
                            seen->outcome == OUTCOME_COMPILER_CRASH ? "A" : "Likely a",
                            accused_tool(arena, seen, verdict->component));
    case CAUSE_NONPORTABLE_CODE:
        return arena_printf(arena, "The program %s%s%s.",
                            verdict->confidence == CONFIDENCE_HIGH ? "" : "probably ",
                            faults[decisive->fault].does, at(arena, place_of(seen, decisive)));
    case CAUSE_PERMITTED_OPTIMIZATION:
        if (verdict->leading == CAUSE_NONPORTABLE_CODE)
            return arena_printf(arena,
                                "Not a bug: the compiler is allowed this change. The program %s%s.",
                                faults[decisive->fault].does, at(arena, place_of(seen, decisive)));
        return arena_printf(arena,
                            "Not a bug: %s the compiler change floating-point results. The permit "
                            "that it uses: %s.",
                            decisive->location.file ? "the program itself lets" : "these flags let",
                            permit_list(arena, verdict->permits));
    case CAUSE_TEST_TOO_STRICT:
        return "Not a bug: the language leaves this value open, so both answers are valid.";
    default:
        if (verdict->leading == CAUSE_TOOLCHAIN_BUG &&
            first_of(seen, OBSERVED_OTHER_ASSEMBLER, ANSWER_NONE))
            return arena_printf(arena, "The evidence does not decide. It leans to a bug in %s.",
                                accused_tool(arena, seen, COMPONENT_COMPILER));
        return verdict->leading == CAUSE_UNDETERMINED && decisive
                   ? ""
                   : arena_printf(arena, "The evidence does not decide.%s",
                                  leanings[verdict->leading]);
    }
}

static const char *fix_of(struct arena *arena, const struct observations *seen,
                          const struct weighed_verdict *verdict)
{
    const struct observed *decisive = verdict->decisive;

    if (!decisive)
        return NULL;
    if (verdict->cause != CAUSE_UNDETERMINED && verdict->leading == CAUSE_NONPORTABLE_CODE)
        return faults[decisive->fault].fix;
    if (verdict->component == COMPONENT_DRIVER)
        return "Build a cubin for this GPU, or change the driver.";
    if (verdict->component == COMPONENT_ASSEMBLER)
        return "Upgrade binutils, or put a newer `as` first on PATH.";
    if (verdict->cause == CAUSE_PERMITTED_OPTIMIZATION && decisive->kind == OBSERVED_WITHOUT_PRAGMA)
        return arena_printf(arena, "Remove `%s`%s, or compare with a tolerance.", decisive->subject,
                            at(arena, decisive->location));
    return verdict->cause == CAUSE_TEST_TOO_STRICT && !seen->has_manifest
               ? "Compare with a tolerance."
               : NULL;
}

static const char *next_step_of(struct arena *arena, const struct observations *seen,
                                const struct weighed_verdict *verdict)
{
    const struct observed *about = verdict->next_about;
    const char *other_family = language_is_fortran(seen->language)
                                   ? text_equal(seen->family, "gcc") ? "flang" : "gfortran"
                               : text_equal(seen->family, "gcc") ? "clang"
                                                                 : "gcc";
    const char *then =
        (seen->is_script && !seen->has_units) || seen->has_manifest || seen->is_suite_test
            ? "and name it too with --cc"
            : "put it on PATH, and run this again";

    switch (verdict->next_step) {
    case NEXT_RAISE_TIMEOUT:
        return "Raise --timeout.";
    case NEXT_RAISE_STACK:
        return "Raise `ulimit -s`, or look for recursion without end.";
    case NEXT_STEADY_SCRIPT:
        return "Make the tests repeatable, or run them several times and fail if any run does.";
    case NEXT_CHECK_EXPECTATION:
        return seen->is_script
                   ? "Check that the tests pass anywhere, and that everything is rebuilt "
                     "with $CC and $CFLAGS."
                   : "Check what the program expects, since no build passes.";
    case NEXT_USE_TOLERANCE:
        return "Compare with a tolerance. If the difference is only in the last digits, both "
               "answers are valid.";
    case NEXT_INSTALL_LATER_VERSION:
        return arena_printf(arena, "Install the newest %s (or %s, if this is the newest), %s.",
                            seen->family, other_family, then);
    case NEXT_INSTALL_OTHER_FAMILY:
        return arena_printf(arena, "Install %s, %s.", other_family, then);
    case NEXT_INSTALL_OTHER_TOOLKIT:
        return arena_printf(arena, "Install another version of %s, %s.", seen->family, then);
    case NEXT_BUILD_CUBIN:
        return arena_printf(arena,
                            "Use a CUDA Toolkit that can build a cubin for this GPU. This code was "
                            "compiled by %s, which is a suspect too.",
                            seen->jit_driver);
    case NEXT_INSTALL_INSTRUMENT:
        return arena_printf(arena, "Install %s, for %s, and run this again.", about->quote,
                            about->subject);
    case NEXT_RULE_OUT_FAULT:
        return arena_printf(arena, "Check whether the program %s%s. If so: %s",
                            faults[about->fault].does, at(arena, place_of(seen, about)),
                            faults[about->fault].fix);
    case NEXT_SANITIZE:
        return "Run the project's tests with -fsanitize=address,undefined, or cut the case down "
               "and give its files to `culprit-agent try`.";
    case NEXT_REDUCE:
        return "Cut the program down until the first wrong value can be checked by eye.";
    default:
        return NULL;
    }
}

/* As a report may hold it: one line of printable text. */
static const char *one_line(struct arena *arena, const char *text, size_t max)
{
    return text ? strlist_join(arena, strlist_words(arena, text_from_output(arena, text, max)), " ")
                : NULL;
}

static void list_evidence(struct arena *arena, const struct observations *seen,
                          const struct weighed_verdict *verdict, struct diagnosis *diagnosis)
{
    int most = 0;

    for (size_t i = 0; i < seen->all.count; i++)
        most = verdict->weights[i].points > most ? verdict->weights[i].points : most;
    for (int points = most; points > 0; points--)
        for (size_t i = 0; i < seen->all.count; i++) {
            struct strlist *list = verdict->weights[i].cause == verdict->leading
                                       ? &diagnosis->evidence_for
                                       : &diagnosis->evidence_against;

            if (verdict->weights[i].points == points && list->count < EVIDENCE_MAX)
                strlist_add_unique(
                    arena, list,
                    one_line(arena, describe(arena, &seen->all.items[i]), SUMMARY_BYTES_MAX));
        }
}

void verdict_describe(struct arena *arena, const struct observations *seen,
                      const struct weighed_verdict *verdict, struct diagnosis *diagnosis)
{
    const struct observed *decisive = verdict->decisive;
    struct source_location place =
        decisive ? place_of(seen, decisive) : (struct source_location){0};

    diagnosis->cause = verdict->cause;
    diagnosis->component = verdict->component;
    diagnosis->confidence = verdict->confidence;
    diagnosis->summary = one_line(arena,
                                  arena_printf(arena, "%s %s", conclusion(arena, seen, verdict),
                                               decisive ? describe(arena, decisive) : ""),
                                  SUMMARY_BYTES_MAX);
    diagnosis->fix = one_line(arena, fix_of(arena, seen, verdict), SUMMARY_BYTES_MAX);
    diagnosis->next_step = one_line(arena, next_step_of(arena, seen, verdict), SUMMARY_BYTES_MAX);
    list_evidence(arena, seen, verdict, diagnosis);
    if (verdict->cause != CAUSE_UNDETERMINED && place.file)
        *LIST_PUSH(arena, &diagnosis->locations) = (struct source_location){
            one_line(arena, place.file, EXPERIMENT_TEXT_BYTES_MAX),
            one_line(arena, place.function, EXPERIMENT_TEXT_BYTES_MAX), place.line};
}
