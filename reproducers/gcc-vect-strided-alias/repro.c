/* Two running totals per record, each record built from the one before; the record pitch is a run-time value. */
#include <stddef.h>
#include "culprit.h"
int ledger[512] __attribute__((aligned(16)));
__attribute__((noinline)) void accrue(size_t records, size_t quads) {
  size_t prev = 0;
  while (records--) {
    size_t cur = prev + 4 * quads;
    ledger[cur] = ledger[prev] + 5;
    ledger[cur + 1] = ledger[prev + 1] + 7;
    prev = cur;
  }
}
int main(void) {
  volatile size_t records = 8, quads = 3;
  accrue(records, quads);
  culprit_check_i32("first-total", ledger[96]);
  culprit_check_i32("second-total", ledger[97]);
  return 0;
}
