/* _mm_loadu_si32 must put the four loaded bytes in lane 0 and clear the rest. */
#include <emmintrin.h>
#include "culprit.h"
int main(void) {
  volatile int source = 1234;
  int word = source, lane[4];
  _mm_storeu_si128((__m128i *)lane, _mm_loadu_si32(&word));
  culprit_check_i32("lane-0", lane[0]);
  culprit_check_i32("lane-1", lane[1]);
  culprit_check_i32("lane-2", lane[2]);
  culprit_check_i32("lane-3", lane[3]);
  return 0;
}
