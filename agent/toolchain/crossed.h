/* A GCC with the assembler of another of this machine's toolchains: the run that tells which of the
 * two is at fault. Most pairs are never wanted, so each is described first and made on demand. */
#ifndef CULPRIT_TOOLCHAIN_CROSSED_H
#define CULPRIT_TOOLCHAIN_CROSSED_H

#include "agent/toolchain/toolchain.h"

struct pairing {
    const struct toolchain *compiler;
    const char *assembler;        /* its path; NULL for the compiler's own */
    struct toolchain_info info;   /* what the pair should turn out to be */
    const struct toolchain *made; /* for pairing_make() */
};

struct pairings {
    struct pairing *items;
    size_t count, capacity;
};

/* Each toolchain as it is, and then the crossed pairs that none of them is: at most `max`. */
struct pairings pairings_list(struct arena *arena, const struct toolchain_list *toolchains,
                              size_t max);

/* The toolchain, with the description that its own tools give. NULL if it cannot be made. */
const struct toolchain *pairing_make(struct pairing *pairing, struct error *error);

#endif
