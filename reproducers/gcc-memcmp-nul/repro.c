/* Order a record against a constant key that has a zero byte in the middle. */
#include <string.h>
#include "culprit.h"
static const unsigned char limit[6] = {7, 0, 0, 9, 9, 9};
unsigned char record[6] = {7, 0, 0, 2, 0, 0};
__attribute__((noinline)) int below_limit(const unsigned char *r) {
  return memcmp(r, limit, sizeof limit) < 0;
}
int main(void) {
  unsigned char *volatile p = record;
  int got = below_limit(p);
  culprit_check_i32("below-limit", got);
  return 0;
}
