/* Numbers the orbitals of a shell. bands.c has the same loop behind a looser limit. */
#include "culprit.h"

enum { ORBITALS_MAX = 3, SLOTS = 64 };

int label[SLOTS];

void number_bands(int count);

void number_orbitals(int count)
{
    /* The hint makes GCC split the loop off into a function of its own. */
    if (__builtin_expect(count > ORBITALS_MAX, 1))
        return;
    for (int slot = 0; slot < count; slot++)
        label[slot] = slot + 1;
}

int main(void)
{
    int labelled = 0;

    number_orbitals(1);
    number_orbitals(2);
    number_orbitals(3);
    number_bands(12);
    for (int slot = 0; slot < SLOTS; slot++)
        labelled += label[slot] != 0;
    culprit_check_i32("labelled", labelled);
    return 0;
}
