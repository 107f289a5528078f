/* What has been tried in and around each rule: all that directed runs need of the evidence. */
#ifndef CULPRIT_ANALYSIS_FRONTIER_H
#define CULPRIT_ANALYSIS_FRONTIER_H

#include "common/analysis/infer/experience.h"

/* One thing that a rule asks: a version in its family, a set of values, or one member. */
struct demand {
    const struct factor *factor;
    struct conditions conditions;
};

/* A finding's rule, or a guess made from a failure that no rule explains. */
struct probe {
    const struct finding *finding; /* NULL for a guess */
    enum outcome_class class;
    const struct hunches *hunches; /* what else the cause could be, or NULL */
    struct demand demands[DEMANDS_MAX];
    size_t demand_count;
    size_t settings;        /* that were run inside */
    struct terms constants; /* the flags and features that every build inside has had */
    const char *flags;      /* the shortest allowed list inside, or NULL */
    struct strlist vendors; /* of the CPUs inside */
    struct experiences experience;
};

struct known_build {
    const char *compiler, *arch;
    struct terms terms;
};

struct frontier {
    LIST(struct probe) probes;
    struct probe everywhere; /* with no demands, so that everything is inside */
    LIST(struct known_build) builds;
};

/* Something about a host, toolchain or build that could matter: a term, or the lack of one of a
 * probe's constants. */
struct trait {
    const char *key;
    struct term term;
    const char *family; /* of a version, or NULL */
    bool lacking;
};

struct trait_list {
    struct trait *items;
    size_t count, capacity;
};

/* Whether it is worth a run to vary the term. */
bool term_could_matter(struct term term);
struct trait_list traits_list(struct arena *arena, const struct probe *probe, enum side side,
                              struct terms terms);

/* A bit for each demand on that side that the terms do not meet. */
uint32_t probe_unmet(const struct probe *probe, enum side side, struct terms terms);
/* The region of a setting with these unmet demands, or REGIONS if it misses several. */
size_t region_of(uint32_t unmet);

/* Whether an agent may be asked for a build that was made elsewhere. */
bool build_is_portable(struct arena *arena, struct terms build);

/* The findings must not move afterwards. */
struct frontier *frontier_make(struct arena *arena, const struct survey *survey,
                               const struct findings *findings);

#endif
