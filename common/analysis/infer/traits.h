/* How inference treats each factor, and how findings speak of it. A factor with no row of its own
 * gets middling traits, so a new one needs none. */
#ifndef CULPRIT_ANALYSIS_TRAITS_H
#define CULPRIT_ANALYSIS_TRAITS_H

#include "common/analysis/findings.h"

/* What a person would change to vary a factor. Only different topics count as confounded. */
enum topic {
    TOPIC_OTHER,
    TOPIC_COMPILER,
    TOPIC_ASSEMBLER,
    TOPIC_LINKER,
    TOPIC_HOST_COMPILER,
    TOPIC_LIBC,
    TOPIC_FLAGS,
    TOPIC_THREADS,
    TOPIC_CPU,
    TOPIC_GPU,
    TOPIC_GPU_DRIVER,
    TOPIC_SYSTEM,
    TOPIC_COUNT
};
extern const char *const topic_nouns[TOPIC_COUNT];

enum role {
    ROLE_PLAIN,
    /* Tells twin machines apart, so it says no more than a machine's name until several share it.
     */
    ROLE_DETAIL,
    /* Nearly names a toolchain or build, so it can mimic anything, and explains little. */
    ROLE_LAST_RESORT,
    ROLE_WITNESS, /* says who, and never why */
};

struct traits {
    const char *factor;
    enum topic topic;
    enum role role;
    double bits;                /* the price of naming it: of equal rules, the cheapest wins */
    const char *before, *after; /* around its values, in words */
};

const struct traits *traits_of(const struct factor *factor);

/* The price of naming the factor or, if it has several values at once, its `member`. `hints` are
 * the flags that diagnoses and remedies mention, and the manifest's permits and component. */
double traits_bits(const struct factor *factor, const char *member, enum outcome_class class,
                   struct strlist hints);

/* Whether `opt_level` or `march` says better what the flag does, since a later one can undo it. */
bool flag_is_resolved(const char *flag);

/* Whether an ISA feature is one that changes how ordinary code is compiled. */
bool isa_is_major(const char *feature);

#endif
