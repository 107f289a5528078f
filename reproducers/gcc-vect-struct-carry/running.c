/* Keeps running totals of charge and mass along a row of cells. Each cell needs the one before. */
#include "culprit.h"

enum { CHARGE, MASS, QUANTITIES };
enum { CELLS = 4 };

struct amounts {
    unsigned of[QUANTITIES];
};

struct cell {
    struct amounts total;
};

struct cell carry(struct cell own, const struct cell *before)
{
    const struct amounts *earlier = &before->total;

    for (int quantity = 0; quantity < QUANTITIES; quantity++)
        own.total.of[quantity] += earlier->of[quantity];
    return own;
}

int main(void)
{
    struct cell row[CELLS] = {0};

    row[0].total.of[CHARGE] = 7;
    for (int at = 1; at < CELLS; at++)
        row[at] = carry(row[at], &row[at - 1]);
    culprit_check_u32("third-cell", row[2].total.of[CHARGE]);
    culprit_check_u32("last-cell", row[3].total.of[CHARGE]);
    return 0;
}
