/* Compensated sum of 1 followed by 4096 terms that are each too small to move a plain sum. */
#include "culprit.h"
__attribute__((noinline)) double careful_sum(double start, const double *v, int n) {
  double total = start, lost = 0;
  for (int k = 0; k < n; k++) {
    double term = v[k] - lost, next = total + term;
    lost = (next - total) - term;
    total = next;
  }
  return total;
}
double v[4096];
int main(void) {
  volatile int n = 4096;
  volatile double start = 1;
  for (int k = 0; k < n; k++) v[k] = 0x1p-54;
  double got = careful_sum(start, v, n);
  culprit_check_f64("sum", got);
  return 0;
}
