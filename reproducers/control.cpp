// The control for C++: it also needs the C++ library's headers, and exceptions at run time.
#include <new>

#include "culprit.h"

int main()
{
    int threads = 0;

#pragma omp parallel reduction(+ : threads)
    threads += 1;
    try {
        throw std::bad_alloc();
    } catch (const std::bad_alloc &) {
        culprit_check_i32("threads", threads);
    }
    return 0;
}
