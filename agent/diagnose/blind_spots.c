/* What a program can do that no check verifies, and that optimizing may rightly change. */
#include <fnmatch.h>

#include "agent/diagnose/inquiry.h"

struct blind_spot {
    /* Calls are read from the assembly, where headers and macros count and comments do not. */
    const char *calls; /* patterns, as in a shell */
    const char *words; /* of the source, between commas */
    const char *doubt; /* follows "The program uses NAME" */
    bool only_if_printed;
};

static const struct blind_spot blind_spots[] = {
    {NULL, "asm,__asm,__asm__", ". No check can verify the constraints of inline assembly."},
    {"*setjmp vfork getcontext swapcontext", NULL,
     ". A local variable that changes before control comes back there must be volatile."},
    {"signal __sysv_signal sigaction sigset _gfortran_alarm* _gfortran_signal*", NULL,
     ". A variable that a signal handler sets must be volatile or atomic."},
    {"pthread_create thrd_create _ZNSt6thread*", NULL,
     ", and no check for data races was run. A variable that threads share needs a lock, or must "
     "be atomic; -fsanitize=thread finds those that do neither."},
    {"feset* fetest* fegetexcept* feenable* fehold* *ieee_[gs]et_* _gfortran_?et_fpu*",
     "_mm_setcsr,_mm_getcsr,_MM_SET_ROUNDING_MODE,_MM_SET_FLUSH_ZERO_MODE",
     ". A compiler may assume the default rounding and move arithmetic across such calls. "
     "-frounding-math and volatile operands restrain it."},
    {NULL,
     "__OPTIMIZE__,__OPTIMIZE_SIZE__,__NO_INLINE__,__builtin_constant_p,__builtin_object_size,"
     "__builtin_return_address,__builtin_frame_address,compiler_options",
     ", which depends on the flags by design."},
    {NULL, "const_cast", ". No check finds a write to an object that was declared const."},
    {NULL, "operator new", ". C++ lets a compiler leave out or merge calls of it."},
    {"time times clock clock_gettime gettimeofday getrusage omp_get_wtime* _ZNSt*clock3now* "
     "_gfortran_cpu_time* _gfortran_system_clock* _gfortran_date_and_time",
     NULL,
     ", and its output is compared. If it prints a time, take that out, or have it check itself.",
     true},
};

static const char *sign_of(struct inquiry *inquiry, const struct blind_spot *spot,
                           struct strlist calls)
{
    struct strlist patterns = strlist_words(inquiry->arena, spot->calls);
    struct strlist words = strlist_split(inquiry->arena, spot->words ? spot->words : "", ",");

    for (size_t p = 0; p < patterns.count; p++)
        for (size_t c = 0; c < calls.count; c++)
            if (fnmatch(patterns.items[p], calls.items[c], 0) == 0)
                return calls.items[c];
    for (size_t w = 0; w < words.count; w++)
        if (sources_mention(inquiry->texts, STRLIST(words.items[w])))
            return words.items[w];
    return NULL;
}

const char *blind_spot_doubt(struct inquiry *inquiry)
{
    struct strlist calls = calls_of(inquiry, inquiry_unoptimized(inquiry));

    for (size_t i = 0; i < COUNT_OF(blind_spots); i++) {
        const struct blind_spot *spot = &blind_spots[i];
        const char *sign = sign_of(inquiry, spot, calls);

        if (sign && (!spot->only_if_printed || inquiry->variant->expected_output))
            return arena_printf(inquiry->arena, "The program uses %s%s", sign, spot->doubt);
    }
    return NULL;
}
