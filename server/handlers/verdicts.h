/* Decides, for one setup, which reproducers it is affected by. */
#ifndef CULPRIT_HANDLERS_VERDICTS_H
#define CULPRIT_HANDLERS_VERDICTS_H

#include "server/findings/listing.h"

/* Whatever is NULL, empty or false here is left open: results with any value of it count. */
struct setup {
    struct toolchain_info toolchain; /* its compiler and assembler */
    bool has_flags;
    struct strlist flags;
    const char *cpu;     /* a microarchitecture or a brand */
    struct strlist gpus; /* names or architectures */
};

/* A verdict for each current reproducer: affected ones first, then untested ones. */
json_t *verdicts_show(const struct view *view, const struct listing *findings,
                      const struct setup *setup);

#endif
