/* Every step reaches shared memory, yet nothing keeps the lanes in step. */
#define CELL volatile int
#include "warp_sum.h"
