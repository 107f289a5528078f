/* What GCC and clang show of their settings, under `-dM -E` and `-Q --help=optimizers`. Pure. */
#ifndef CULPRIT_TOOLCHAIN_FACTS_H
#define CULPRIT_TOOLCHAIN_FACTS_H

#include "common/protocol/words.h"

struct facts {
    struct strlist isa; /* its strings are static */
    permit_set permits;
    /* The rest is for GCC alone. */
    bool breaks_ieee; /* only its list of options says how */
    bool unsafe_math, no_traps;
};

/* The flags that can change the facts. Many lists have the same, and so need one question. */
struct strlist facts_flags(struct arena *arena, struct strlist flags);

/* The lists to ask about for `isa`, and for the other facts. Where a processor's name is all that
 * picks the target, they are apart, so a matrix of targets and modes needs their sum of questions
 * and not their product. Otherwise each is the whole list. */
struct facts_questions {
    struct strlist target, arithmetic;
};

struct facts_questions facts_split(struct arena *arena, struct strlist flags);

struct facts facts_from_macros(struct arena *arena, const char *macros);
void facts_add_gcc_options(struct facts *facts, const char *options);

/* The number that the macro stands for, or `absent`. */
long macro_number(const char *macros, const char *name, long absent);

#endif
