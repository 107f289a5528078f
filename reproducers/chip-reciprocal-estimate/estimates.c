/* Reports the SSE estimates of 1/x and 1/sqrt(x). They are written in assembly, so that every
 * compiler and flag runs the same two instructions, and only the chip is left to decide. */
#include "culprit.h"

static float reciprocal(float x)
{
    __asm__("rcpps %0, %0" : "+x"(x));
    return x;
}

static float reciprocal_root(float x)
{
    __asm__("rsqrtps %0, %0" : "+x"(x));
    return x;
}

int main(void)
{
    culprit_check_f32("rcp-1", reciprocal(1));
    culprit_check_f32("rcp-3", reciprocal(3));
    culprit_check_f32("rcp-7", reciprocal(7));
    culprit_check_f32("rcp-1000", reciprocal(1000));
    culprit_check_f32("rsqrt-1", reciprocal_root(1));
    culprit_check_f32("rsqrt-2", reciprocal_root(2));
    culprit_check_f32("rsqrt-10", reciprocal_root(10));
    culprit_check_f32("rsqrt-1000", reciprocal_root(1000));
    return 0;
}
