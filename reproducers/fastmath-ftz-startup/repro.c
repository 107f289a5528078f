/* Halve the smallest normal double; the result is read as bits so no compare can be folded. */
#include "culprit.h"
int main(void) {
  volatile double tiny = 0x1p-1022, half = 0.5;
  double r = tiny * half;
  culprit_check_f64("half", r);
  return 0;
}
