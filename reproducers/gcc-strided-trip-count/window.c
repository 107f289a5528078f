/* Adds up every 50th position of a window that is only 37 wide. */
#include "culprit.h"

enum { FIRST = 40, LAST = 76 };

static long sum_positions(long first, long last, long stride)
{
    long sum = 0;

    for (long position = first; position <= last; position += stride)
        sum += position;
    return sum;
}

/* The optimizer learns the stride late, once it has worked out this first loop. */
__attribute__((noinline)) long sample(short origin)
{
    int stride = 0;

    for (int field = 0; field < 5; field++)
        stride += 10;
    return sum_positions(origin + FIRST, origin + LAST, stride);
}

int main(void)
{
    volatile short origin = 0;

    culprit_check_i64("sum", sample(origin));
    return 0;
}
