/* The libraries that a toolchain's programs really load. Their version strings say little, and the
 * loader may take others than the linker saw, so a program is built and the loader is asked. */
#ifndef CULPRIT_TOOLCHAIN_RUNTIMES_H
#define CULPRIT_TOOLCHAIN_RUNTIMES_H

#include "agent/toolchain/toolchain.h"

/* Fills in the libc and the OpenMP and Fortran runtimes, as far as they can be told. */
void runtimes_identify(struct toolchain *toolchain);

/* The GNU build id of a 64-bit ELF file in hex, or NULL if it has none. */
const char *elf_build_id(struct arena *arena, const void *bytes, size_t size);

#endif
