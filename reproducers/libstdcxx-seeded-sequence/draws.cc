// Draws from default-seeded engines, whose output the standard fixes, through distributions,
// whose algorithms it leaves open.
#include "culprit.h"

#include <random>

int main()
{
    std::mt19937 raw, twister;
    std::minstd_rand congruential;

    culprit_check_u32("engine", raw());
    culprit_check_i32("uniform-int", std::uniform_int_distribution<int>(0, 999999)(twister));
    // Six digits show the change of algorithm, and hide any change of rounding.
    culprit_check_i32("uniform-real", 1e6 * std::uniform_real_distribution<double>()(congruential));
    return 0;
}
