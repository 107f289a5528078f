/* Rules as the search handles them, and the weight of the votes that they cover. */
#ifndef CULPRIT_ANALYSIS_RULE_H
#define CULPRIT_ANALYSIS_RULE_H

#include "common/analysis/infer/ballot.h"
#include "common/analysis/infer/space.h"

enum { CLAUSES_MAX = 6 };

struct clause {
    const struct variable *variable;
    const bool *chosen; /* for each of its values */
    bool negated;       /* only for a member: the part lacks it */
    bool pinned;        /* an experiment names it, so it stays whether or not the votes need it */
    double bits;        /* the price of stating it */
};

struct rule {
    struct clause clauses[CLAUSES_MAX];
    size_t count;
    struct split covered; /* when it was last weighed */
};

double rule_bits(const struct rule *rule);
struct rule rule_without(const struct rule *rule, size_t position);
/* Returns `rule->count` if no clause is on that variable. */
size_t rule_position(const struct rule *rule, const struct variable *variable);
/* Adds the clause to the conditions, as findings give them. */
void clause_export(struct arena *arena, const struct clause *clause, struct conditions *conditions);
struct conditions rule_export(struct arena *arena, const struct rule *rule);

/* Weighs one rule at a time against a ballot. */
struct scale {
    struct arena *arena;
    const struct space *space;
    const struct ballot *ballot;
    enum outcome_class class;
    struct weight *weights; /* a working copy of the ballot's, for the user to change */

    /* Of the rule that was weighed last: */
    struct split total;
    struct split *by_part[SIDES];
    uint8_t *unmet[SIDES]; /* for each part, the clauses that it does not meet */

    struct split *by_value; /* see scale_values() */
};

struct scale *scale_make(struct arena *arena, const struct space *space,
                         const struct ballot *ballot, enum outcome_class class);
/* Goes back to the ballot's own weights. */
void scale_reset(struct scale *scale);
struct split scale_weigh(struct scale *scale, const struct rule *rule);
/* The last rule's weight for each of the variable's values. Lasts until the next call. */
const struct split *scale_values(struct scale *scale, const struct variable *variable);
/* Takes the rule's cells out of the working weights. Returns how many of them held failures. */
size_t scale_remove(struct scale *scale, const struct rule *rule);
/* Whether the record meets the rule that was weighed last. */
bool scale_covers(const struct scale *scale, const struct survey *survey,
                  const struct record *record);

#endif
