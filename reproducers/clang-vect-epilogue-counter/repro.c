/* Branch-free "index <= limit" byte mask, used to OR together the tail of a buffer. */
#include "culprit.h"
__attribute__((noinline)) unsigned char tail_bits(const unsigned char *buf, unsigned n, unsigned limit) {
  unsigned char acc = 0;
  for (unsigned k = 0; k < n; k++) {
    unsigned char keep = (unsigned char)~((limit - k) >> 15);
    acc |= keep & buf[n - k];
  }
  return acc;
}
unsigned char buf[200];
int main(void) {
  int got = 0;
  for (volatile unsigned n = 8; n < 200; n++) {
    for (unsigned k = 0; k <= n; k++) buf[k] = n - k <= 3 ? 0x01 : 0xF0;
    volatile unsigned limit = 3;
    got += tail_bits(buf, n, limit) != 0x01;
  }
  culprit_check_i32("wrong-lengths", got);
  return 0;
}
