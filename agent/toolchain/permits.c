#include "agent/toolchain/permits.h"

#include <string.h>

#include "agent/toolchain/macros.h"
#include "common/base/file.h"
#include "common/base/text.h"

#define GRANTS(permit) .grants = PERMIT_BIT(PERMIT_##permit)
#define REVOKES(permit) .revokes = PERMIT_BIT(PERMIT_##permit)

/* The words of cc1's command that its macros and its list of options do not reflect. */
static const struct permit_rule gcc_words[] = {
    {"-ffp-contract=off", REVOKES(CONTRACT)},
    {"-ffp-contract=*", GRANTS(CONTRACT)},
    {"-fopenmp", GRANTS(REDUCTION_ORDER)},
    {"-fopenmp-simd", GRANTS(REDUCTION_ORDER)},
    {"-fopenacc", GRANTS(REDUCTION_ORDER)},
    {"-mveclibabi=*", GRANTS(APPROXIMATE)},
    {0},
};

static const struct {
    const char *option, *state;
    permit_set grants;
} gcc_options[] = {
    {" -funsafe-math-optimizations ", "[enabled]",
     UNSAFE_MATH & ~PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS)},
    {" -fassociative-math ", "[enabled]", PERMIT_BIT(PERMIT_REASSOCIATE)},
    {" -freciprocal-math ", "[enabled]", PERMIT_BIT(PERMIT_RECIPROCAL)},
    {" -fsigned-zeros ", "[disabled]", PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS)},
    {" -ffinite-math-only ", "[enabled]", PERMIT_BIT(PERMIT_FINITE_ONLY)},
};

/* The driver has already settled the flags' order, so only the contraction mode can be revoked. */
static const struct permit_rule llvm_contraction[] = {
    {"-ffp-contract=off", REVOKES(CONTRACT)},
    {"-ffp-contract=*", GRANTS(CONTRACT)},
    {0},
};

/* The back end fuses under unsafe math whatever the contraction mode. */
static const struct permit_rule llvm_words[] = {
    {"-ffast-math", .grants = FAST_MATH & ~PERMIT_BIT(PERMIT_FLUSH)},
    {"-menable-unsafe-fp-math", .grants = UNSAFE_MATH | PERMIT_BIT(PERMIT_CONTRACT)},
    {"-funsafe-math-optimizations", .grants = UNSAFE_MATH | PERMIT_BIT(PERMIT_CONTRACT)},
    {"-mreassociate", GRANTS(REASSOCIATE)},
    {"-fno-signed-zeros", GRANTS(NO_SIGNED_ZEROS)},
    {"-menable-no-infs", GRANTS(FINITE_ONLY)},
    {"-menable-no-nans", GRANTS(FINITE_ONLY)},
    {"-freciprocal-math", GRANTS(RECIPROCAL)},
    {"-fapprox-func", GRANTS(APPROXIMATE)},
    {"-fveclib=*", GRANTS(APPROXIMATE)},
    {"-fdenormal-fp-math=p*", GRANTS(FLUSH)},
    {"-fdenormal-fp-math-f32=p*", GRANTS(FLUSH)},
    {"-complex-range=full"},
    {"-complex-range=*", GRANTS(LIMITED_COMPLEX)},
    {"-ffp-eval-method=source"},
    {"-ffp-eval-method=*", GRANTS(EXCESS_PRECISION)},
    {"-fopenmp", GRANTS(REDUCTION_ORDER)},
    {"-fopenmp-simd", GRANTS(REDUCTION_ORDER)},
    {0},
};

static const struct permit_rule cicc_words[] = {
    {"-fmad=0", REVOKES(CONTRACT)},
    {"-ftz=1", GRANTS(FLUSH)},
    {"-prec_div=0", .grants = PERMIT_BIT(PERMIT_APPROXIMATE) | PERMIT_BIT(PERMIT_RECIPROCAL)},
    {"-prec_sqrt=0", GRANTS(APPROXIMATE)},
    {"-fast-math", .grants = UNSAFE_MATH},
    {0},
};

static bool rule_matches(const struct permit_rule *rule, const char *word)
{
    size_t length = strlen(rule->flag);

    return rule->flag[length - 1] == '*' ? strncmp(word, rule->flag, length - 1) == 0
                                         : strcmp(word, rule->flag) == 0;
}

/* Applies the first rule that matches each word in turn. */
static permit_set apply_rules(permit_set permits, const struct permit_rule *rules,
                              struct strlist words)
{
    for (size_t i = 0; rules && i < words.count; i++) {
        const struct permit_rule *rule = rules;

        while (rule->flag && !rule_matches(rule, words.items[i]))
            rule++;
        permits = (permits | rule->grants) & ~rule->revokes;
    }
    return permits;
}

/* What holds for GCC and LLVM alike. */
static permit_set shared_permits(const struct plan *plan, enum language language,
                                 const char *macros)
{
    long method = macro_number(macros, "__FLT_EVAL_METHOD__", 0);
    permit_set permits = 0;

    /* A method of 16 widens nothing but _Float16. */
    if (method != 0 && method != 16)
        permits |= PERMIT_BIT(PERMIT_EXCESS_PRECISION);
    /* Fortran's complex arithmetic does not rescue infinities from a NaN. */
    if (language == LANGUAGE_FORTRAN)
        permits |= PERMIT_BIT(PERMIT_LIMITED_COMPLEX);
    /* These start-up files set the processor's modes, whatever the compiler proper was told. */
    for (size_t i = 0; i < plan->link.count; i++) {
        const char *name = path_name(plan->link.items[i]);

        if (strcmp(name, "crtfastmath.o") == 0)
            permits |= PERMIT_BIT(PERMIT_FLUSH);
        if (text_starts(name, "crtprec"))
            permits |= PERMIT_BIT(PERMIT_EXCESS_PRECISION);
    }
    return permits;
}

static bool option_is(const char *options, const char *option, const char *state)
{
    const char *found = strstr(options, option);

    if (!found)
        return false;
    found += strlen(option);
    return text_starts(found + strspn(found, " \t"), state);
}

/* GCC sets this macro to 0 under any option that breaks IEEE 754. */
bool gcc_options_needed(const char *macros)
{
    return macro_number(macros, "__GCC_IEC_559", 0) == 0;
}

permit_set gcc_permits(const struct plan *plan, enum language language, const char *macros,
                       const char *options)
{
    permit_set permits = shared_permits(plan, language, macros);

    for (size_t i = 0; i < COUNT_OF(gcc_options); i++)
        if (option_is(options, gcc_options[i].option, gcc_options[i].state))
            permits |= gcc_options[i].grants;
    if (macro_number(macros, "__GCC_IEC_559_COMPLEX", 0) <
            macro_number(macros, "__GCC_IEC_559", 0) ||
        option_is(options, " -fcx-limited-range ", "[enabled]") ||
        option_is(options, " -fcx-fortran-rules ", "[enabled]") ||
        macro_number(macros, "__FAST_MATH__", 0))
        permits |= PERMIT_BIT(PERMIT_LIMITED_COMPLEX);

    /* An ISO -std turns contraction off for C alone, and not under unsafe math. */
    if (language != LANGUAGE_C || !macro_number(macros, "__STRICT_ANSI__", 0) ||
        option_is(options, " -funsafe-math-optimizations ", "[enabled]"))
        permits |= PERMIT_BIT(PERMIT_CONTRACT);

    /* gfortran regroups by itself once zeros and traps are out of the way. */
    if (language == LANGUAGE_FORTRAN && (permits & PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS)) &&
        option_is(options, " -ftrapping-math ", "[disabled]"))
        permits |= PERMIT_BIT(PERMIT_REASSOCIATE);
    /* It also includes glibc's vector math functions, which are less exact, with no flag asking. */
    if (command_value(plan->compile, "-fpre-include=") && macro_number(macros, "__OPTIMIZE__", 0))
        permits |= PERMIT_BIT(PERMIT_APPROXIMATE);
    return apply_rules(permits, gcc_words, plan->compile);
}

permit_set llvm_permits(const struct plan *plan, enum language language, const char *macros)
{
    permit_set contract = apply_rules(PERMIT_BIT(PERMIT_CONTRACT), llvm_contraction, plan->compile);

    return apply_rules(contract | shared_permits(plan, language, macros), llvm_words,
                       plan->compile);
}

permit_set nvcc_permits(const struct plan *plan)
{
    return apply_rules(PERMIT_BIT(PERMIT_CONTRACT), cicc_words, plan->compile);
}

permit_set documented_permits(const struct family *family, struct strlist flags)
{
    return apply_rules(family->default_permits, family->permit_rules, flags);
}
