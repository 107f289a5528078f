/* DELIBERATELY UNDEFINED: 32-bit struct members are read through a uint16_t pointer. */
#include <stdint.h>
#include "culprit.h"
struct header { uint32_t from, to, length; };
static unsigned sum16(const void *p, int words) {
  const uint16_t *w = p;
  unsigned s = 0;
  while (words--) s += *w++;
  return s;
}
__attribute__((noinline)) unsigned header_sum(uint32_t from, uint32_t to, uint32_t length) {
  struct header h;
  h.from = from; h.to = to; h.length = length;
  return sum16(&h, sizeof h / 2);
}
int main(void) {
  volatile uint32_t a = 0x00010002, b = 0x00300040, c = 0x05000600;
  unsigned got = header_sum(a, b, c);
  culprit_check_u32("checksum", got);
  return 0;
}
