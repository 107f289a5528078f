/* Compare an OpenMP simd sum bit for bit with the left-to-right sum. The check is too strict on purpose. */
#include "culprit.h"
__attribute__((noinline)) float simd_sum(const float *v, int n) {
  float s = 0;
#pragma omp simd reduction(+ : s)
  for (int k = 0; k < n; k++) s += v[k];
  return s;
}
float v[1000];
int main(void) {
  volatile int n = 1000;
  volatile float serial = 0;
  for (int k = 0; k < n; k++) { v[k] = 1.0f / (float)(k + 1); serial = serial + v[k]; }
  float got = simd_sum(v, n);
  culprit_check_f32("simd-sum", got);
  culprit_check_f32("serial-sum", serial);
  return 0;
}
