#include "common/analysis/bystanders.h"

#include <stdlib.h>

#include "common/analysis/blame.h"
#include "common/base/text.h"

static const double BYSTANDER_BITS = 6;

/* A group of cells, and the number that it shares with those that it can be compared with. */
struct comparable {
    uint64_t key;
    const struct cell_group *group;
};

static int compare_keys(const void *left, const void *right)
{
    const struct comparable *a = left, *b = right;

    return (a->key > b->key) - (a->key < b->key);
}

static struct comparable *sort_groups(struct arena *arena, const struct evaluator *eval,
                                      enum setting_dimension varied)
{
    const struct vote_table *votes = eval->votes;
    struct comparable *sorted = ARENA_ARRAY(arena, struct comparable, votes->groups.count);
    const uint32_t *alike = members_alike(
        arena, eval->space->members[DIM_TOOLCHAIN],
        varied == DIM_MACHINE ? STRLIST("compiler", "compiler_version", "host_compiler",
                                        "assembler_version", "linker_version")
                              : STRLIST("compiler", "compiler_version"));

    for (size_t i = 0; i < votes->groups.count; i++) {
        const struct cell_group *group = &votes->groups.items[i];

        sorted[i] =
            (struct comparable){(uint64_t)alike[group->toolchain] << 32 | group->build, group};
    }
    qsort(sorted, votes->groups.count, sizeof *sorted, compare_keys);
    return sorted;
}

/* For each member, its value's position plus 2. It is 1 for another family's, and 0 if unknown. */
static uint32_t *label_members(struct arena *arena, const struct space *space,
                               const struct variable *variable)
{
    struct terms_list members = space->members[variable->dim];
    uint32_t *labels = ARENA_ARRAY(arena, uint32_t, members.count);

    for (size_t i = 0; variable->family && i < members.count; i++) {
        const char *family = terms_value(members.items[i], variable->factor->within);

        labels[i] = family && !text_equal(family, variable->family);
    }
    for (size_t v = 0; v < variable->value_count; v++)
        for (size_t i = 0; i < variable->values[v].member_count; i++)
            labels[variable->values[v].members[i]] = (uint32_t)v + 2;
    return labels;
}

/* The labels that some cells have: 0 for none, the only one, or SEVERAL. */
#define SEVERAL UINT32_MAX

static void note_label(uint32_t *seen, uint32_t label)
{
    if (label)
        *seen = !*seen || *seen == label ? label : SEVERAL;
}

/* Whether a failure and a pass that can be compared have different labels. Only the cells that
 * meet the rule that was evaluated last count. */
static bool has_contrast(const struct evaluator *eval, const struct comparable *sorted,
                         enum setting_dimension dim, const uint32_t *failing_labels,
                         const uint32_t *passing_labels)
{
    uint32_t failing = 0, passing = 0;

    for (size_t i = 0; i < eval->votes->groups.count; i++) {
        const struct cell_group *group = sorted[i].group;

        if (i && sorted[i].key != sorted[i - 1].key)
            failing = passing = 0;
        if (eval->unmet[DIM_TOOLCHAIN][group->toolchain] || eval->unmet[DIM_BUILD][group->build])
            continue;
        for (uint32_t cell = group->first; cell < group->end; cell++) {
            uint32_t profile = eval->votes->profiles[cell];
            uint32_t member = dim == DIM_MACHINE ? profile : group->toolchain;
            struct cell_weight weight = eval->votes->weights[cell];

            if (eval->unmet[DIM_MACHINE][profile])
                continue;
            if (weight.bad >= weight.good)
                note_label(&failing, failing_labels[member]);
            else
                note_label(&passing, passing_labels[member]);
        }
        if (failing && passing && (failing != passing || failing == SEVERAL))
            return true;
    }
    return false;
}

/* Of one factor, whose variables start at `first`. It is asked once for all its families, which
 * strangers can make many. */
static bool was_varied_alone(const struct evaluator *eval, const struct comparable *sorted,
                             const struct variable *first)
{
    const struct space *space = eval->space;
    struct arena scratch = {0};
    uint32_t *labels = ARENA_ARRAY(&scratch, uint32_t, space->members[first->dim].count), label = 0;

    FOR_EACH (each, space->variables)
        for (size_t v = 0; each->factor == first->factor && v < each->value_count; v++) {
            label++;
            for (size_t i = 0; i < each->values[v].member_count; i++)
                labels[each->values[v].members[i]] = label;
        }
    bool varied = has_contrast(eval, sorted, first->dim, labels, labels);
    arena_free(&scratch);
    return varied;
}

static bool is_idle_permit(const struct variable *variable, permit_set excusing)
{
    return excusing && text_equal(variable->factor->name, "permit") &&
           !(excusing & permit_named(variable->values[0].text));
}

/* Where nobody knows the cause, a chip or an assembler is a fair guess, which directed runs test.
 */
static bool keeps_its_prior(const struct variant *variant, enum topic topic)
{
    return (!variant || variant->reproducer->cause == CAUSE_UNDETERMINED) &&
           (topic == TOPIC_CPU || topic == TOPIC_GPU || topic == TOPIC_GPU_DRIVER ||
            topic == TOPIC_ASSEMBLER);
}

const struct space *space_without_bystanders(struct arena *arena, const struct dataset *dataset,
                                             const struct evaluator *eval)
{
    struct space *space = ARENA_NEW(arena, struct space);
    const struct comparable *sorted[] = {[DIM_MACHINE] = sort_groups(arena, eval, DIM_MACHINE),
                                         [DIM_TOOLCHAIN] = sort_groups(arena, eval, DIM_TOOLCHAIN)};
    permit_set excusing = eval->class == CLASS_DIFFERS ? manifest_permits(dataset->variant) : 0;
    bool doubted = false, cleared = false;

    *space = *eval->space;
    space->variables.items = ARENA_ARRAY(arena, struct variable, space->variables.count);
    for (size_t i = 0; i < space->variables.count; i++) {
        const struct variable *given = &eval->space->variables.items[i];
        struct variable *variable = &space->variables.items[i];
        enum topic topic = given->prior->topic;

        if (!i || given->factor != given[-1].factor) {
            doubted = topic_tags_along(topic) && !manifest_blames(dataset->variant, topic) &&
                      !keeps_its_prior(dataset->variant, topic) &&
                      !was_varied_alone(eval, sorted[given->dim], given);
            cleared = doubted && manifest_clears(dataset->variant, topic);
        }
        *variable = *given;
        variable->last_resort |= doubted;
        variable->ruled_out = cleared || is_idle_permit(variable, excusing);
        variable->doubt_bits = doubted ? BYSTANDER_BITS : 0;
    }
    return space;
}

bool clause_was_varied_alone(struct evaluator *eval, const struct rule *rule, size_t position)
{
    const struct rule_clause *clause = &rule->clauses[position];
    enum setting_dimension dim = clause->variable->dim;
    struct rule rest = rule_without(rule, position);
    struct arena scratch = {0};
    uint32_t *failing = label_members(&scratch, eval->space, clause->variable);
    uint32_t *passing = label_members(&scratch, eval->space, clause->variable);

    for (size_t i = 0; i < eval->space->members[dim].count; i++) {
        bool chosen = failing[i] >= 2 && clause->chosen[failing[i] - 2];

        (chosen ? passing : failing)[i] = 0;
    }
    evaluate_rule(eval, &rest);
    bool varied = has_contrast(eval, sort_groups(&scratch, eval, dim), dim, failing, passing);
    arena_free(&scratch);
    return varied;
}
