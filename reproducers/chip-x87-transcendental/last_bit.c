/* Reports the 64-bit significands that five x87 instructions give. They are written in assembly, so
 * that no compiler folds them and no library stands in for them. */
#include "culprit.h"

#include <float.h>
#include <string.h>

#if LDBL_MANT_DIG != 64
#error "long double must be the x87's 80-bit format."
#endif

static void check_significand(const char *name, long double value)
{
    uint64_t significand;

    memcpy(&significand, &value, sizeof significand);
    culprit_check_u64(name, significand);
}

int main(void)
{
    long double result;

    __asm__("f2xm1" : "=t"(result) : "0"(0xB8AA3B295C17F0BCp-64L));
    check_significand("f2xm1", result);

    /* The exact results below lie near the midpoint of two numbers, where chips can disagree. */
    __asm__("fsin" : "=t"(result) : "0"(2331 / 4096.0L));
    check_significand("fsin", result);
    __asm__("fcos" : "=t"(result) : "0"(2301 / 4096.0L));
    check_significand("fcos", result);
    __asm__("fyl2x" : "=t"(result) : "0"(2095 / 4096.0L), "u"(1.0L) : "st(1)");
    check_significand("fyl2x", result);
    __asm__("fpatan" : "=t"(result) : "0"(1.0L), "u"(2663 / 4096.0L) : "st(1)");
    check_significand("fpatan", result);
    return 0;
}
