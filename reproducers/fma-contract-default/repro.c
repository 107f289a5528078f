/* The 2-D cross product of a vector with itself is 0, unless one product is fused and the other rounded. */
#include "culprit.h"
__attribute__((noinline)) double cross(double ax, double ay, double bx, double by) {
  return ax * by - ay * bx;
}
int main(void) {
  volatile double x = 0.1, y = 0.7;
  double got = cross(x, y, x, y);
  culprit_check_f64("cross", got);
  return 0;
}
