/* Built without fast-math. Halves the smallest normal double and reads the result as bits. */
#include "culprit.h"
int library_version(void);
int main(void) {
  volatile double tiny = 0x1p-1022, half = 0.5;
  volatile int version = library_version();
  (void)version;
  double r = tiny * half;
  culprit_check_f64("half", r);
  return 0;
}
