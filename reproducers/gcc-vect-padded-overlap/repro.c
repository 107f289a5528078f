/* Running count through a one-byte member of a 4-byte aligned record, the destination one record ahead of the source. */
#include "culprit.h"
struct cell { unsigned char level; } __attribute__((aligned(4)));
__attribute__((noinline)) void step(struct cell *to, const struct cell *from, int n) {
  while (n--) (to++)->level = (from++)->level + 3;
}
struct cell chain[65];
int main(void) {
  struct cell *volatile p = chain;
  volatile int n = 64;
  step(p + 1, p, n);
  int got = chain[64].level;
  culprit_check_i32("level", got);
  return 0;
}
