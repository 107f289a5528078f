/* Turns row lengths into row ends with an OpenMP scan, and keeps the total. */
#include "culprit.h"

enum { ROWS = 40 };

int length[ROWS], end[ROWS];

int main(void)
{
    int entries = 0;

    for (int row = 0; row < ROWS; row++)
        length[row] = 2 * row + 1;

#pragma omp parallel for reduction(inscan, + : entries)
    for (int row = 0; row < ROWS; row++) {
        entries += length[row];
#pragma omp scan inclusive(entries)
        end[row] = entries;
    }
    culprit_check_i32("middle-end", end[19]);
    culprit_check_i32("last-end", end[ROWS - 1]);
    culprit_check_i32("total", entries);
    return 0;
}
