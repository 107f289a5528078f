/* Totals both columns of a table in one loop, and uses one total as an unsigned number. */
#include "culprit.h"

enum { ROWS = 6 };

unsigned tally[ROWS][2] = {{1, 100}, {2, 200}, {4, 400}, {8, 800}, {16, 1600}, {32, 3200}};

int main(void)
{
    int hits = 0, misses = 0;

    for (int row = 0; row < ROWS; row++) {
        hits += tally[row][0];
        misses += tally[row][1];
    }
    culprit_check_u32("hits", hits);
    culprit_check_i32("misses", misses);
    return 0;
}
