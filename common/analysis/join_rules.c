#include "common/analysis/join_rules.h"

#include <stdlib.h>

#include "common/analysis/blame.h"
#include "common/analysis/rule_cover.h"
#include "common/base/text.h"

/* The others only say where the fault shows. A library that the manifest blames is behind the
 * failures whether or not their reports name it. */
static bool names_a_cause(const struct variant *variant, const struct condition *condition)
{
    enum topic topic = prior_of(condition->factor)->topic;

    return condition->op != CONDITION_NOT && topic != TOPIC_COMPILER &&
           !text_equal(condition->factor->name, "opt_level") &&
           !(condition->factor->used_by && manifest_blames(variant, topic));
}

static bool has_causes_of(const struct variant *variant, struct conditions rule,
                          struct conditions other)
{
    FOR_EACH (c, other) {
        const struct condition *own = conditions_find(rule, c->factor, c->op);

        if (!names_a_cause(variant, c))
            continue;
        if (!own)
            return false;
        for (size_t v = 0; c->op == CONDITION_ALL && v < c->values.count; v++)
            if (!strlist_has(own->values, c->values.items[v]))
                return false;
    }
    return true;
}

bool rules_share_a_fault(const struct variant *variant, enum outcome_class class,
                         struct conditions a, struct conditions b)
{
    const struct condition *of_a = conditions_find(a, factor_find("compiler"), CONDITION_IN);
    const struct condition *of_b = conditions_find(b, factor_find("compiler"), CONDITION_IN);
    bool a_has_all = has_causes_of(variant, a, b), b_has_all = has_causes_of(variant, b, a);

    if (of_a && of_b && strlist_equal(of_a->values, of_b->values))
        return a_has_all || b_has_all;
    return a_has_all && b_has_all &&
           (!of_a || !of_b || manifest_excuses(variant, class) ||
            (class == CLASS_FAILS && variant &&
             variant->reproducer->component == COMPONENT_RUNTIME));
}

/* The values of any rule for `in`, and of all rules otherwise. None if a rule has no such
 * condition. */
static struct strlist values_in_common(struct arena *arena, const struct finding *finding,
                                       const struct condition *first)
{
    struct strlist values = strlist_concat(arena, first->values, (struct strlist){0});

    for (size_t i = 1; i < finding->rules.count; i++) {
        const struct condition *other =
            conditions_find(finding->rules.items[i].conditions, first->factor, first->op);

        if (!other)
            return (struct strlist){0};
        if (first->op == CONDITION_IN)
            strlist_extend(arena, &values, strlist_without(arena, other->values, values));
        else
            values = strlist_without(arena, values, strlist_without(arena, values, other->values));
    }
    if (first->factor->ordered)
        qsort(values.items, values.count, sizeof *values.items, version_order);
    else
        strlist_sort(&values);
    return values;
}

struct conditions rules_in_common(struct arena *arena, const struct finding *finding)
{
    struct conditions first = finding->rules.items[0].conditions, common = {0};

    if (finding->rules.count == 1)
        return first;
    FOR_EACH (c, first) {
        struct strlist values = values_in_common(arena, finding, c);

        if (values.count)
            *LIST_PUSH(arena, &common) =
                (struct condition){c->factor, c->op, values, c->unverified};
    }
    return common;
}
