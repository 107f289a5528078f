#include "server/index/count.h"

#include "common/base/buffer.h"
#include "server/index/keys.h"
#include "server/index/scan.h"

struct grouping {
    struct rollup sums;
    const uint32_t *standing_for[FACTOR_DIMENSIONS]; /* by member id; NULL keeps each apart */
};

/* For each member, the first one that has the same values of the factors. */
static const uint32_t *representatives(struct arena *arena, const struct dictionary *dictionary,
                                       enum dimension dimension, struct factor_list by)
{
    size_t count = dictionary->members[dimension].count;
    uint32_t *chosen = ARENA_ARRAY(arena, uint32_t, count);
    struct buffer signature = {0};
    struct map seen = {0};

    for (uint32_t id = 0; id < count; id++) {
        struct member *member = dictionary_member(dictionary, dimension, id);

        if (!member)
            continue;
        signature.size = 0;
        for (size_t i = 0; i < by.count; i++)
            if (factor_dimension(by.items[i]) == dimension)
                terms_sign(&signature, member_terms(member, by.items[i]));
        const struct member *first = map_get(&seen, signature.data);
        if (!first)
            map_put(arena, &seen, signature.data, member);
        chosen[id] = first ? first->id : id;
    }
    buffer_free(&signature);
    return chosen;
}

static void add_to_groups(void *context, const struct cell *cells, size_t count)
{
    struct grouping *grouping = context;

    for (size_t i = 0; i < count; i++) {
        struct cell key = cells[i];

        for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
            if (grouping->standing_for[dimension])
                key.members[dimension] = grouping->standing_for[dimension][key.members[dimension]];
        rollup_cell(&grouping->sums, &key)->count += key.count;
    }
}

struct cells count_groups(struct arena *arena, const struct index *index,
                          const struct filter *filter, struct factor_list by, dimension_set whole)
{
    struct selection selection = filter_select(arena, filter, &index->dictionary);
    struct grouping grouping = {.sums.dimensions = whole};

    for (size_t i = 0; i < by.count; i++) {
        enum dimension dimension = factor_dimension(by.items[i]);

        if (!(grouping.sums.dimensions & DIMENSION_BIT(dimension)))
            grouping.standing_for[dimension] =
                representatives(arena, &index->dictionary, dimension, by);
        grouping.sums.dimensions |= DIMENSION_BIT(dimension);
    }
    scan(index, scan_plan(index, &selection, grouping.sums.dimensions), &selection, add_to_groups,
         &grouping);

    struct cells groups = {.count = grouping.sums.count};
    groups.items =
        (void *)arena_copy(arena, grouping.sums.cells, groups.count * sizeof *groups.items);
    rollup_free(&grouping.sums);
    return groups;
}

static void add_to_margins(void *context, const struct cell *cells, size_t count)
{
    const struct margins *margins = context;

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++) {
        struct counts *counts = margins->of[dimension];

        for (size_t i = 0; counts && i < count; i++)
            counts[cells[i].members[dimension]].by_outcome[cells[i].members[DIMENSION_OUTCOME]] +=
                cells[i].count;
    }
}

struct margins count_margins(struct arena *arena, const struct index *index,
                             const struct filter *filter, dimension_set dimensions)
{
    struct selection selection = filter_select(arena, filter, &index->dictionary);
    struct margins margins = {0}, from_rows = {0};
    bool rows_needed = false;

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++) {
        if (!(dimensions & DIMENSION_BIT(dimension)))
            continue;
        const struct rollup *rollup = scan_plan(index, &selection, DIMENSION_BIT(dimension));
        struct margins alone = {0};

        margins.of[dimension] =
            ARENA_ARRAY(arena, struct counts, index->dictionary.members[dimension].count);
        (rollup ? &alone : &from_rows)->of[dimension] = margins.of[dimension];
        if (rollup)
            scan(index, rollup, &selection, add_to_margins, &alone);
        else
            rows_needed = true;
    }
    if (rows_needed)
        scan(index, NULL, &selection, add_to_margins, &from_rows);
    return margins;
}

struct counts *count_terms(struct arena *arena, const struct index *index,
                           const struct margins *margins, const struct factor *factor)
{
    const struct dictionary *dictionary = &index->dictionary;
    enum dimension dimension = factor_dimension(factor);
    struct counts *by_term =
        ARENA_ARRAY(arena, struct counts, dictionary_vocabulary(dictionary, factor)->texts.count);

    for (uint32_t id = 0; id < dictionary->members[dimension].count; id++) {
        const struct counts *counts = &margins->of[dimension][id];

        if (!counts_total(counts))
            continue;
        struct term_ids terms = member_terms(dictionary_member(dictionary, dimension, id), factor);
        for (size_t i = 0; i < terms.count; i++)
            counts_add(&by_term[terms.ids[i]], counts);
    }
    return by_term;
}

struct counts count_all(struct arena *arena, const struct index *index, const struct filter *filter)
{
    struct margins margins = count_margins(arena, index, filter, DIMENSION_BIT(DIMENSION_OUTCOME));
    struct counts sum = {0};

    for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        counts_add(&sum, &margins.of[DIMENSION_OUTCOME][outcome]);
    return sum;
}

static void add_to_total(void *context, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        *(uint32_t *)context += cells[i].count;
}

uint32_t count_not_current(struct arena *arena, const struct index *index)
{
    const struct dictionary *dictionary = &index->dictionary;
    struct selection selection =
        filter_select(arena, &(struct filter){.reach = REVISION_UNKNOWN}, dictionary);
    uint32_t total = 0;

    for (uint32_t id = 0; id < dictionary->members[DIMENSION_REVISION].count; id++) {
        const struct member *revision = dictionary_member(dictionary, DIMENSION_REVISION, id);

        if (revision && revision->state == REVISION_CURRENT)
            selection.marks[DIMENSION_REVISION][id] = MARK_REFUSED;
    }
    scan(index, NULL, &selection, add_to_total, &total);
    return total;
}

struct search {
    uint32_t *const *costs;
    uint32_t least, id;
};

static void keep_cheapest(void *context, const struct cell *cells, size_t count)
{
    struct search *search = context;

    for (size_t i = 0; i < count; i++) {
        uint32_t cost = 0;

        for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
            cost += search->costs[dimension][cells[i].members[dimension]];
        if (cost < search->least || (cost == search->least && cells[i].example > search->id)) {
            search->least = cost;
            search->id = cells[i].example;
        }
    }
}

uint32_t find_cheapest(struct arena *arena, const struct index *index, const struct filter *filter,
                       uint32_t *const costs[FACTOR_DIMENSIONS])
{
    struct selection selection = filter_select(arena, filter, &index->dictionary);
    struct search search = {.costs = costs, .least = UINT32_MAX};

    scan(index, NULL, &selection, keep_cheapest, &search);
    return search.id;
}
