/* How likely a fault that comes with one value of a factor is to come with another, before anyone
 * has tried. A bug lasts for a stretch of versions, and mostly stays at higher -O levels. Other
 * values have no order, and little in common. Only directed runs rest on this, and no finding. */
#ifndef CULPRIT_ANALYSIS_KINSHIP_H
#define CULPRIT_ANALYSIS_KINSHIP_H

#include "common/protocol/factors.h"

/* The chance that a value is affected: `chance[true]` if the one that it is reached from is, and
 * `chance[false]` if not. */
struct kinship {
    double chance[2];
};

/* Orders two values as strcmp() does, with kin next to each other. */
int kinship_compare(const struct factor *factor, const char *a, const char *b);
struct kinship kinship_between(const struct factor *factor, const char *from, const char *to);

#endif
