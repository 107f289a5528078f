/* Scale the larger of two unsigned products; the outer multiply wraps, legally. */
#include "culprit.h"
#define MAX(x, y) ((x) > (y) ? (x) : (y))
__attribute__((noinline)) unsigned scaled(unsigned w, unsigned h) {
  return MAX(w * 4u, h * 4u) * 8u;
}
int main(void) {
  volatile unsigned w = 0x08000001u, h = 5;
  unsigned got = scaled(w, h);
  culprit_check_u32("scaled", got);
  return 0;
}
