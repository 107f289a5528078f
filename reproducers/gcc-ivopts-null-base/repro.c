/* Widen one row of bytes into a row of words that lives in the same struct. */
#include <stdint.h>
#include "culprit.h"
struct sheet { uint8_t narrow[4][256]; uint32_t wide[4][256]; } sheet;
__attribute__((noinline)) void widen(struct sheet *s, long row, uint32_t n) {
  for (uint32_t k = 0; k < n; k++) s->wide[row][k] = s->narrow[row][k] + 1000;
}
int main(void) {
  volatile uint32_t n = 256;
  volatile long row = 1;
  sheet.narrow[1][255] = 7;
  widen(&sheet, row, n);
  unsigned got = sheet.wide[1][255];
  culprit_check_u32("widened", got);
  return 0;
}
