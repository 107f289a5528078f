// Turns row lengths into row offsets in place, as a sparse matrix builder does.
#include "culprit.h"

// The sequential policy needs no TBB. Without this, installed TBB headers would add a library.
#define _GLIBCXX_USE_TBB_PAR_BACKEND 0

#include <execution>
#include <numeric>

int main()
{
    int rows[] = {3, 1, 4, 1, 5};

    std::exclusive_scan(std::execution::seq, rows, rows + 5, rows, 0);
    culprit_check_i32("second-offset", rows[1]);
    culprit_check_i32("last-offset", rows[4]);
    return 0;
}
