/* Finds the side of a cubic lattice from its number of sites. */
#include "culprit.h"

#include <math.h>

/* The argument is a constant only once this is inlined. Then the compiler may fold the call. */
static double side(double sites)
{
    return cbrt(sites);
}

int main(void)
{
    culprit_check_f64("root-of-27", side(27));
    culprit_check_f64("root-of-3375", side(3375));
    culprit_check_i32("sites-a-side", (int)side(3375));
    return 0;
}
