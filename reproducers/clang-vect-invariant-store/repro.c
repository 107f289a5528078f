/* Two running sums are both published to one location; the second store must win. */
#include "culprit.h"
__attribute__((noinline)) void totals(int *shown, const int *a, const int *b, int n) {
  int credit = 0, debit = 0;
  for (int k = 0; k < n; k++) {
    debit += a[k];
    *shown = debit;
    credit += b[k];
    *shown = credit;
  }
}
int a[64], b[64], shown;
int main(void) {
  volatile int n = 64;
  for (int k = 0; k < n; k++) { a[k] = 1; b[k] = 10; }
  totals(&shown, a, b, n);
  int got = *(volatile int *)&shown;
  culprit_check_i32("shown", got);
  return 0;
}
