/* Alternating a*b-c, a*b+c. With contraction off every product is rounded first. */
#include "culprit.h"
__attribute__((noinline)) void butterfly(double *restrict out, const double *restrict a,
                                         const double *restrict b, const double *restrict c, int n) {
  for (int k = 0; k < n; k += 2) {
    out[k] = a[k] * b[k] - c[k];
    out[k + 1] = a[k + 1] * b[k + 1] + c[k + 1];
  }
}
double a[16], b[16], c[16], out[16];
int main(void) {
  volatile int n = 16;
  for (int k = 0; k < n; k++) { /* a*b = 1 - 2^-60, which rounds to 1 */
    a[k] = 1 + 0x1p-30; b[k] = 1 - 0x1p-30; c[k] = k % 2 ? -1 : 1;
  }
  butterfly(out, a, b, c, n);
  culprit_check_f64("difference", out[0]);
  return 0;
}
