/* The other compilers and assemblers on this machine, to compare a suspect with. */
#ifndef CULPRIT_TRY_PEERS_H
#define CULPRIT_TRY_PEERS_H

#include "agent/runner/lab.h"

/* The lab's own toolchains, all others that can be found, and a GCC with each assembler that
 * another hides on PATH. */
struct toolchain_list peers_find(const struct lab *lab, struct arena *arena);

#endif
