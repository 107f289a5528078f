/* The fleet's machines, toolchains and flag sets, each made from its number. */
#ifndef CULPRIT_BENCH_SETUPS_H
#define CULPRIT_BENCH_SETUPS_H

#include "common/protocol/report.h"

/* Toolchains are numbered GCC and clang first, and nvcc from here. */
enum { FIRST_NVCC = 140, CHIP_COUNT = 12 };

/* A number below `count`. The first has 1/sqrt(count) of the draws, and the first tenth a third. */
size_t skewed(uint64_t *random, size_t count);

struct machine setup_machine(struct arena *arena, size_t number, size_t chip);
struct toolchain_info setup_toolchain(struct arena *arena, size_t number);
/* A result with only its flags, and what they resolve to on the chip. */
struct result setup_build(struct arena *arena, size_t flag_set, size_t chip);

#endif
