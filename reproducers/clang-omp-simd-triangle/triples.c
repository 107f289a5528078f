/* Counts the triples i <= j <= k, as a three-body sum does, in one collapsed OpenMP loop. */
#include "culprit.h"

#if defined __clang__ && __clang_major__ < 11
#error "This loop nest needs OpenMP 5.0, and older clang releases default to an earlier version."
#endif

__attribute__((noinline)) long triples(int bodies)
{
    long visits = 0;

#pragma omp simd collapse(3) reduction(+ : visits)
    for (int i = 0; i < bodies; i++)
        for (int j = i; j < bodies; j++)
            for (int k = j; k < bodies; k++)
                visits++;
    return visits;
}

int main(void)
{
    volatile int bodies = 8;

    culprit_check_i64("triples", triples(bodies));
    return 0;
}
