/* Counts by several dimensions at once. The members that need not be told apart form a class.
 * While the classes have few combinations, each has a counter in an array, which is several times
 * quicker than the hash table that is otherwise used. */
#include "common/base/buffer.h"
#include "server/index/axis_keys.h"
#include "server/index/scan.h"

/* Clearing and collecting COUNTERS_PER_ROW counters takes as long as hashing one row. */
enum { COUNTERS_MAX = 1 << 20, COUNTERS_PER_ROW = 16 };

struct classes {
    uint32_t *of; /* by member id, less `base` */
    uint32_t base;
    LIST(uint32_t) first; /* by class: the member that stands for it */
    uint32_t stride;      /* in the counters */
};

struct grouping {
    struct classes classes[FACTOR_DIMENSIONS];
    uint32_t *counters; /* NULL if the table is used */
    size_t counter_count;
    struct rollup table; /* whose members are classes, but for the reading */
};

/* With none of the factors, and unless it is kept `whole`, the dimension is one class. */
static struct classes classify(struct arena *arena, const struct dictionary *dictionary,
                               const struct selection *selection, enum dimension dimension,
                               struct factor_list by, bool whole)
{
    struct id_range ids = marked_ids(selection, dictionary, dimension);
    struct classes classes = {ARENA_ARRAY(arena, uint32_t, ids.last - ids.first + 1), ids.first};
    struct buffer signature = {0};
    struct map seen = {0};

    for (uint32_t id = ids.first; id <= ids.last; id++) {
        struct member *member = dictionary_member(dictionary, dimension, id);

        if (!member || selection->marks[dimension][id - ids.first] & MARK_REFUSED)
            continue;
        signature.size = 0;
        for (size_t i = 0; i < by.count; i++)
            if (factor_dimension(by.items[i]) == dimension)
                terms_sign(&signature, member_terms(member, by.items[i]));
        if (!whole && !signature.size)
            break;
        const struct member *first = whole ? NULL : map_get(&seen, signature.data);
        classes.of[id - ids.first] =
            first ? classes.of[first->id - ids.first] : (uint32_t)classes.first.count;
        if (first)
            continue;
        *LIST_PUSH(arena, &classes.first) = id;
        if (!whole)
            map_put(arena, &seen, signature.data, member);
    }
    if (!classes.first.count)
        *LIST_PUSH(arena, &classes.first) = 0;
    buffer_free(&signature);
    return classes;
}

static uint32_t class_of_member(const struct classes *classes, uint32_t id)
{
    return classes->of[id - classes->base];
}

static uint32_t offset_of(const struct grouping *grouping, enum dimension dimension, uint32_t id)
{
    return class_of_member(&grouping->classes[dimension], id) * grouping->classes[dimension].stride;
}

static void add_cell(struct grouping *grouping, struct cell cell)
{
    uint32_t offset = 0;

#pragma GCC unroll 8
    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++) {
        offset += offset_of(grouping, dimension, cell.members[dimension]);
        cell.members[dimension] =
            class_of_member(&grouping->classes[dimension], cell.members[dimension]);
    }
    if (grouping->counters)
        grouping->counters[offset] += cell.count;
    else
        rollup_cell(&grouping->table, &cell)->count += cell.count;
}

static void add_cells(void *grouping, const struct cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++)
        add_cell(grouping, cells[i]);
}

static void add_slice_to_table(void *grouping, struct slice slice)
{
    size_t i;

    FOR_EACH_SELECTED (slice, i)
        add_cell(grouping, block_cell(slice.block, i));
}

static void add_slice_to_counters(void *context, struct slice slice)
{
    const struct grouping *grouping = context;
    struct classes environments = grouping->classes[DIMENSION_ENVIRONMENT];
    struct classes builds = grouping->classes[DIMENSION_BUILD];
    uint32_t *counters = grouping->counters +
                         offset_of(grouping, DIMENSION_REVISION, slice.block->revision) +
                         offset_of(grouping, DIMENSION_TOOLCHAIN, slice.block->toolchain) +
                         offset_of(grouping, DIMENSION_OUTCOME, slice.block->outcome);
    size_t i;

    FOR_EACH_SELECTED (slice, i)
        counters[environments.of[slice.pairs[i].environment] * environments.stride +
                 builds.of[slice.pairs[i].build] * builds.stride]++;
}

static void place_counters(struct arena *arena, const struct index *index,
                           const struct selection *selection, struct grouping *grouping)
{
    /* Those that vary within a block come first, so that its counters lie together. */
    static const enum dimension order[FACTOR_DIMENSIONS] = {DIMENSION_BUILD, DIMENSION_ENVIRONMENT,
                                                            DIMENSION_TOOLCHAIN, DIMENSION_REVISION,
                                                            DIMENSION_OUTCOME};
    size_t count = 1;

    for (size_t i = 0; i < FACTOR_DIMENSIONS; i++) {
        grouping->classes[order[i]].stride = (uint32_t)count;
        count *= grouping->classes[order[i]].first.count;
        if (count > COUNTERS_MAX)
            return;
    }
    if (!rows_cost_more(index, selection, count / COUNTERS_PER_ROW))
        return;
    grouping->counters = ARENA_ARRAY(arena, uint32_t, count);
    grouping->counter_count = count;
}

/* The groups that have results, with classes as their members. */
static struct cells collect(struct arena *arena, const struct grouping *grouping)
{
    struct cells cells = {.count = grouping->table.count};
    size_t used = 0;

    if (!grouping->counters) {
        cells.items =
            (void *)arena_copy(arena, grouping->table.cells, cells.count * sizeof *cells.items);
        return cells;
    }
    for (size_t i = 0; i < grouping->counter_count; i++)
        used += grouping->counters[i] != 0;
    cells.items = ARENA_ARRAY(arena, struct cell, used);
    for (uint32_t i = 0; i < grouping->counter_count; i++) {
        if (!grouping->counters[i])
            continue;
        struct cell *cell = &cells.items[cells.count++];

        cell->count = grouping->counters[i];
        for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
            cell->members[dimension] = i / grouping->classes[dimension].stride %
                                       (uint32_t)grouping->classes[dimension].first.count;
    }
    return cells;
}

struct cells count_groups(struct arena *arena, const struct index *index,
                          const struct filter *filter, struct factor_list by, dimension_set whole)
{
    struct selection selection = filter_select(arena, filter, index);
    struct grouping grouping = {.table.dimensions = whole | DIMENSION_BIT(DIMENSION_OUTCOME)};
    dimension_set needed = whole;

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        grouping.classes[dimension] =
            classify(arena, &index->dictionary, &selection, dimension, by,
                     grouping.table.dimensions & DIMENSION_BIT(dimension));
    for (size_t i = 0; i < by.count; i++) {
        grouping.table.dimensions |= DIMENSION_BIT(factor_dimension(by.items[i]));
        needed |= factor_needs(by.items[i]);
    }
    if (!(whole & DIMENSION_BIT(DIMENSION_READING)))
        place_counters(arena, index, &selection, &grouping);

    const struct rollup *rollup = scan_plan(index, &selection, needed);
    void (*add_slice)(void *, struct slice) =
        grouping.counters ? add_slice_to_counters : add_slice_to_table;
    if (rollup)
        scan_rollup(rollup, &selection, add_cells, &grouping);
    else
        scan_rows(index, &selection, add_slice, &grouping);
    if (rollup && rollup_lacks_suites(rollup))
        scan_suite_rows(index, &selection, add_slice, &grouping);

    struct cells cells = collect(arena, &grouping);
    FOR_EACH (cell, cells)
        for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
            cell->members[dimension] =
                grouping.classes[dimension].first.items[cell->members[dimension]];
    rollup_free(&grouping.table);
    return cells;
}
