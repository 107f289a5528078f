/* Sums each row of a sparse matrix with a taskloop. One row has no entries. */
#include "culprit.h"

static const int entries[] = {3, 1, 4, 1, 5, 9, 2, 6};

__attribute__((noinline)) long row_sum(int first, int end)
{
    long sum = 0;

#pragma omp parallel shared(sum)
#pragma omp single
#pragma omp taskloop reduction(+ : sum)
    for (int at = first; at < end; at++)
        sum += entries[at];
    return sum;
}

int main(void)
{
    volatile int row_start[] = {0, 5, 5, 8};

    culprit_check_i64("first-row", row_sum(row_start[0], row_start[1]));
    culprit_check_i64("empty-row", row_sum(row_start[1], row_start[2]));
    culprit_check_i64("last-row", row_sum(row_start[2], row_start[3]));
    return 0;
}
