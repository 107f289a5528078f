/* One revision's findings as inference gave them, which directed runs need. The analyst and any
 * number of requests share it, and the last to let go frees it. */
#ifndef CULPRIT_FINDINGS_INSIGHT_H
#define CULPRIT_FINDINGS_INSIGHT_H

#include <stdatomic.h>

#include "common/analysis/directed.h"

struct insight {
    const struct findings *findings;
    struct questions questions;
    struct arena arena;
    atomic_int holders;
};

struct insights {
    struct insight **items;
    size_t count, capacity;
};

struct insight *insight_make(const struct evidence *evidence,
                             const struct findings_options *options);
struct insight *insight_hold(struct insight *insight);
/* Passes over NULL. */
void insight_release(struct insight *insight);
void insights_release(struct insights insights);

#endif
