/* Asks whether every cell of a mesh is in use, starting from a true value that is not 1. */
#include "culprit.h"

enum { CELLS = 64, HAS_MESH = 2, HAS_HALO = 4 };

__attribute__((noinline)) int all_in_use(const int *owners, int count, int options)
{
    int usable = options & HAS_MESH;

#pragma omp parallel for reduction(&& : usable)
    for (int cell = 0; cell < count; cell++)
        usable = usable && owners[cell] > 0;
    return usable != 0;
}

int main(void)
{
    volatile int options = HAS_MESH | HAS_HALO;
    int owners[CELLS];

    for (int cell = 0; cell < CELLS; cell++)
        owners[cell] = 1 + cell % 3;
    culprit_check_i32("all-in-use", all_in_use(owners, CELLS, options));
    owners[40] = 0;
    culprit_check_i32("one-unused", all_in_use(owners, CELLS, options));
    return 0;
}
