/* Finds what a program does that no instrument verifies, and that a compiler may rightly treat in
 * more than one way. It builds nothing that is run. */
#include <string.h>

#include "agent/diagnose/assembly.h"
#include "agent/diagnose/experiments.h"
#include "agent/diagnose/preprocessed_source.h"
#include "agent/diagnose/source_words.h"
#include "common/base/text.h"

/* Shell patterns for calls in the unoptimized assembly, and a regular expression for the code. */
static const struct {
    const char *calls, *code;
    enum fault fault;
} constructs[] = {
    {"*setjmp vfork getcontext swapcontext", NULL, FAULT_SETJMP},
    {"signal __sysv_signal sigaction sigset _gfortran_alarm* _gfortran_signal*", NULL,
     FAULT_SIGNAL},
    {"feset* fetest* fegetexcept* feenable* fehold* *ieee_[gs]et_* _gfortran_?et_fpu*",
     "\\b_mm_[gs]etcsr\\b", FAULT_ROUNDING_MODE},
    {NULL,
     "\\b(__builtin_(constant_p|object_size|return_address|frame_address)|compiler_options)\\b",
     FAULT_BUILD_DEPENDENT},
    {NULL, "\\bconst_cast\\b", FAULT_CONSTANT_WRITTEN},
    {NULL, OWN_ALLOCATOR, FAULT_SKIPPED_CALL},
};

#define THREADS "\\b(pthread_create|thrd_create|std::j?thread|std::async)\\b"
#define OPENMP_THREADS "\\bomp +parallel\\b"
#define OPENMP_CALLS "GOMP_parallel* __kmpc_fork_call"

#define CLOCKS                                                                                     \
    "time times clock clock_gettime gettimeofday getrusage omp_get_wtime* _ZNSt*clock3now* "       \
    "_gfortran_cpu_time* _gfortran_system_clock* _gfortran_date_and_time"

/* What these give is left to each library, and has changed from one release to the next. */
#define LIBRARY_CHOICES                                                                            \
    "\\b([a-z_]+_distribution|default_random_engine|(random_)?shuffle|unordered_(multi)?(map|set)" \
    "|"                                                                                            \
    "nth_element|sort|hash|random_number)\\b *[<(]|\\bdefault_random_engine\\b"

static void observe_site(struct diagnoser *diagnoser, const struct code_site *site,
                         enum fault fault)
{
    size_t length = strcspn(site->code, "<(");

    length = length < site->length ? length : site->length;
    observe(diagnoser, (struct observed){
                           OBSERVED_CONSTRUCT, .fault = fault, .location = site->location,
                           .subject = text_trim(diagnoser->arena,
                                                arena_copy(diagnoser->arena, site->code, length))});
}

static void observe_first(struct diagnoser *diagnoser, const char *pattern, enum fault fault)
{
    struct code_site_list sites = code_find(diagnoser, diagnoser->toolchain, pattern);

    if (sites.all.count)
        observe_site(diagnoser, &sites.all.items[0], fault);
}

/* A statement with no instructions only holds the optimizer back, and one with no operands only
 * names a symbol or a register. */
static void read_assembly_statements(struct diagnoser *diagnoser)
{
    struct code_site_list sites = code_find(diagnoser, diagnoser->toolchain, ASSEMBLY_STATEMENT);

    for (size_t i = 0; i < sites.all.count; i++) {
        const struct code_site *site = &sites.all.items[i];
        size_t end = site->length + strcspn(site->code + site->length, ":)");

        if (site->code[end] == ':' &&
            site->length + strspn(site->text + site->length, " \t\n\"") < end) {
            observe_site(diagnoser, site, FAULT_ASSEMBLY);
            return;
        }
    }
}

/* Preprocessing leaves no trace of these. */
static void read_optimization_macros(struct diagnoser *diagnoser)
{
    static const char *const macros[] = {"__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__"};
    struct file_set texts = diagnoser->options->texts.count || !diagnoser->variant
                                ? diagnoser->options->texts
                                : diagnoser->variant->sources;

    for (size_t i = 0; i < texts.count; i++) {
        const char *code =
            code_without_comments(diagnoser->arena, texts.items[i].path, texts.items[i].data);

        for (size_t m = 0; m < COUNT_OF(macros); m++)
            if (strstr(code, macros[m])) {
                observe(diagnoser, (struct observed){OBSERVED_CONSTRUCT, .subject = macros[m],
                                                     .fault = FAULT_BUILD_DEPENDENT});
                return;
            }
    }
}

/* The log holds only the start of what the program printed, so the reference is read too. */
static void read_output(struct diagnoser *diagnoser)
{
    const char *log = diagnoser->failing->got.result.log;
    const struct file *expected = diagnoser->variant->expected_output;
    const struct file texts[] = {{"log", log ? log : ""},
                                 {"expected", expected ? expected->data : ""}};

    if (sources_mention((struct file_set){texts, COUNT_OF(texts)}, STRLIST("nan")))
        observe(
            diagnoser,
            (struct observed){
                OBSERVED_OPEN_VALUE,
                .subject =
                    "a NaN, whose sign and whose effect on max and min are left to the compiler"});
    if (expected && first_call(diagnoser, CLOCKS))
        observe(diagnoser, (struct observed){OBSERVED_OPEN_VALUE,
                                             .subject = "a time, since it reads a clock"});
}

void read_constructs(struct diagnoser *diagnoser)
{
    for (size_t i = 0; i < COUNT_OF(constructs); i++) {
        const char *call = constructs[i].calls ? first_call(diagnoser, constructs[i].calls) : NULL;

        if (call)
            observe(diagnoser, (struct observed){OBSERVED_CONSTRUCT, .subject = call,
                                                 .fault = constructs[i].fault});
        else if (constructs[i].code)
            observe_first(diagnoser, constructs[i].code, constructs[i].fault);
    }
    read_assembly_statements(diagnoser);
    read_optimization_macros(diagnoser);
    /* Nothing looks for races in a project. Its directives start no thread unless OpenMP is on. */
    if (!diagnoser->variant)
        observe_first(diagnoser,
                      first_call(diagnoser, OPENMP_CALLS) ? THREADS "|" OPENMP_THREADS : THREADS,
                      FAULT_RACE);
    if (diagnoser->seen.has_manifest || !diagnoser->variant)
        return;
    read_output(diagnoser);
    if (diagnoser->language != LANGUAGE_C && diagnoser->seen.outcome == OUTCOME_WRONG &&
        experiment_unoptimized(diagnoser)->answer == ANSWER_FAILS)
        observe_first(diagnoser, LIBRARY_CHOICES, FAULT_LIBRARY_CHOICE);
}
