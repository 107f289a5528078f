/* Hunches: rules that could be the cause of a probe's failures, drawn at random in proportion to
 * how plausible each is and how well it fits the votes. A finding is the one simplest rule, while
 * the hunches show all that is still possible. A run on which they disagree is worth asking for.
 *
 * They are kept by variable, as sets, so that to ask all of them about a run takes a few ANDs. */
#ifndef CULPRIT_ANALYSIS_HUNCH_H
#define CULPRIT_ANALYSIS_HUNCH_H

#include "common/analysis/infer/frontier.h"

enum { HUNCHES = 256, HUNCH_WORDS = HUNCHES / 64 };

struct hunch_set {
    uint64_t words[HUNCH_WORDS];
};

static inline bool hunch_set_has(const struct hunch_set *set, size_t hunch)
{
    return set->words[hunch / 64] >> hunch % 64 & 1;
}

static inline void hunch_set_add(struct hunch_set *set, size_t hunch)
{
    set->words[hunch / 64] |= (uint64_t)1 << hunch % 64;
}

/* A variable that some hunches name. */
struct lead {
    const struct factor *factor;
    const char *family;    /* of a version, or NULL */
    struct strlist values; /* that have been run, as kinship_compare() orders them */
    struct hunch_set naming;
    /* For each value, those that take it. Those that name a member and do not take it need a build
     * without it. */
    struct hunch_set *taking;
};

struct hunches {
    LIST(struct lead) leads;
};

/* A cell's positions in the space's parts. */
struct spot {
    uint32_t at[SIDES];
};

struct spots {
    struct spot *items;
    size_t count, capacity;
};

/* Draws from the scale's working weights. Each hunch covers one of the `failures` at least, and the
 * same input gives the same hunches. Returns NULL if there are no failures, or if the probe has
 * more demands than a hunch has room for. */
const struct hunches *hunches_draw(struct arena *arena, struct scale *scale,
                                   const struct probe *probe, struct spots failures);

#endif
