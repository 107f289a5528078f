/* What must hold of a stranger's reproducer or flags, however they came. */
#ifndef CULPRIT_FUZZ_REPRODUCER_H
#define CULPRIT_FUZZ_REPRODUCER_H

#include "tests/fuzz/support/fuzz.h"

/* Stated apart from the policy's own tables: no path, response file or shell, and none of the flags
 * that run a program, not even through nvcc's lists with commas. */
void require_harmless(struct arena *arena, struct strlist flags);

/* All its flags are harmless, its files have plain names, and its steps and checks are whole. */
void require_safe(struct arena *arena, const struct reproducer *reproducer);

/* An input may give a bundle's manifest as an object, so that the JSON mutator reaches into it.
 * This turns that into the text that really travels. */
void manifest_into_text(struct arena *arena, json_t *files);

#endif
