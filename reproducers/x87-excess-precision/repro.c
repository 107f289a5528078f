/* A quotient held in a double variable should equal the same quotient stored to memory. */
#include "culprit.h"
volatile double num = 2, den = 7, stored;
int main(void) {
  stored = num / den;
  double again = num / den;
  volatile int got = again == stored; /* decided once, before any spill rounds it */
  culprit_check_i32("equal", got);
  return 0;
}
