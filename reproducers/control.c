/* The control for C: any working toolchain reports the number of threads that it was given. */
#include "culprit.h"

int main(void)
{
    int threads = 0;

#pragma omp parallel reduction(+ : threads)
    threads += 1;
    culprit_check_i32("threads", threads);
    return 0;
}
