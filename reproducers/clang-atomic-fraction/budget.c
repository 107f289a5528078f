/* Changes an atomic integer by a floating-point amount. */
#include "culprit.h"

int plain = 10;
_Atomic int shared = 10;

int main(void)
{
    volatile double change = -2.5;

    plain += change;
    shared += change;
    culprit_check_i32("plain", plain);
    culprit_check_i32("atomic", shared);
    return 0;
}
