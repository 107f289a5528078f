/* Reads the output of `-dM -E`. Pure. */
#ifndef CULPRIT_TOOLCHAIN_MACROS_H
#define CULPRIT_TOOLCHAIN_MACROS_H

#include "common/base/arena.h"

/* The number that the macro stands for, or `absent`. */
long macro_number(const char *macros, const char *name, long absent);

#endif
