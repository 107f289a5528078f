/* Adding zero to negative zero must give positive zero, so the add is not redundant. */
#include <stdint.h>
#include <string.h>

#include "culprit.h"

__attribute__((noinline)) void add_zero_f32(float *x)
{
    *x += 0;
}

__attribute__((noinline)) void add_zero_f64(double *x)
{
    *x += 0;
}

int main(void)
{
    /* The operands start as bits, since the flags under test may turn a literal -0.0 into +0.0. */
    volatile uint32_t hidden_32 = UINT32_C(1) << 31;
    volatile uint64_t hidden_64 = UINT64_C(1) << 63;
    uint32_t bits_32 = hidden_32;
    uint64_t bits_64 = hidden_64;
    float narrow;
    double wide;

    memcpy(&narrow, &bits_32, sizeof narrow);
    memcpy(&wide, &bits_64, sizeof wide);
    add_zero_f32(&narrow);
    add_zero_f64(&wide);
    culprit_check_f32("float", narrow);
    culprit_check_f64("double", wide);
    return 0;
}
