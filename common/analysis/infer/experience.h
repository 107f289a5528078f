/* How often each trait has been tried in and around a rule. A server keeps hundreds of thousands of
 * these counts, so once they are summed they are packed to a quarter of a map's size. */
#ifndef CULPRIT_ANALYSIS_EXPERIENCE_H
#define CULPRIT_ANALYSIS_EXPERIENCE_H

#include "common/analysis/infer/rule.h"
#include "common/base/map.h"

/* Region d of a rule is where all its demands hold but the d-th. The last is where all hold. */
enum { DEMANDS_MAX = CLAUSES_MAX, REGION_INSIDE = DEMANDS_MAX, REGIONS };

/* How many settings in each region have a trait. */
struct experience {
    uint32_t settings[REGIONS];
};

struct experiences {
    struct experience_entry *entries;
    size_t count;
};

/* Copies a map from traits' keys to `struct experience`. */
struct experiences experiences_pack(struct arena *arena, const struct map *by_key);
/* NULL for a trait that has not been seen. */
const struct experience *experience_find(struct experiences experiences, const char *key);

#endif
