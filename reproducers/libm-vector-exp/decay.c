/* Takes exp of an array whose elements are all the same. */
#include "culprit.h"

#include <math.h>

/* Odd, so that the last element is left over from a vector loop of any width. */
enum { CELLS = 67 };

double exponent[CELLS], factor[CELLS];

__attribute__((noinline)) void decay(int count)
{
    for (int cell = 0; cell < count; cell++)
        factor[cell] = exp(exponent[cell]);
}

int main(void)
{
    volatile double rate = -0x1.31000000000d0p-6;
    volatile int count = CELLS;

    for (int cell = 0; cell < CELLS; cell++)
        exponent[cell] = rate;
    decay(count);
    culprit_check_f64("middle", factor[CELLS / 2]);
    culprit_check_f64("last", factor[CELLS - 1]);
    return 0;
}
