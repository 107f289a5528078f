/* What every unit test needs: cmocka, an arena, and seeded randomness. */
#ifndef CULPRIT_TESTS_TEST_H
#define CULPRIT_TESTS_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "common/base/arena.h"

/* Lasts for the whole test program. For the main thread only. */
extern struct arena *const test_arena;

/* The next number of the sequence that `state` seeds (SplitMix64). */
uint64_t test_random(uint64_t *state);

/* Reads a file by its path from the repository's root. */
const char *test_read(const char *path);

/* A new, empty folder, which is removed when the program ends. */
const char *test_folder(void);

void assert_contains(const char *text, const char *part);

#endif
