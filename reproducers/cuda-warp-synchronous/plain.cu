/* The compiler may keep the running sum in a register, where no other lane sees it. */
#define CELL int
#include "warp_sum.h"
