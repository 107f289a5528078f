#include "server/index/scan.h"

#include <stdlib.h>

enum { CHUNK_CELLS = 256 };

static bool revision_refused(const struct selection *selection, uint32_t revision)
{
    return selection->marks[DIMENSION_REVISION][revision] & MARK_REFUSED;
}

static inline bool row_selected(const struct selection *selection, uint32_t revision,
                                const struct row *row)
{
    return (selection->marks[DIMENSION_REVISION][revision] |
            selection->marks[DIMENSION_ENVIRONMENT][row->environment] |
            selection->marks[DIMENSION_TOOLCHAIN][row->toolchain] |
            selection->marks[DIMENSION_BUILD][row->build] |
            selection->marks[DIMENSION_OUTCOME][row->outcome]) == selection->wanted;
}

/* How many of the partition's rows have an id below this one. */
static size_t rows_below(const struct partition *partition, uint64_t id)
{
    size_t low = 0, high = partition->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (partition->rows[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const struct rollup *scan_plan(const struct index *index, const struct selection *selection,
                               dimension_set dimensions)
{
    dimension_set needed = (dimensions | selection->narrowed) & ~DIMENSION_BIT(DIMENSION_OUTCOME);
    const struct rollup *best = NULL;
    size_t least = 0;

    if (selection->needs_rows)
        return NULL;
    for (uint32_t revision = 0; revision < index->partitions.count; revision++) {
        if (index->partitions.items[revision].waiting)
            return NULL;
        if (!revision_refused(selection, revision))
            least += index->partitions.items[revision].count;
    }
    for (size_t i = 0; i < ROLLUP_COUNT; i++) {
        const struct rollup *rollup = &index->rollups[i];

        if (!(needed & ~rollup->dimensions) && rollup->count < least) {
            best = rollup;
            least = rollup->count;
        }
    }
    return best;
}

static void scan_cells(const struct rollup *rollup, const struct selection *selection,
                       scan_visitor visit, void *context)
{
    struct cell chunk[CHUNK_CELLS];

    for (size_t i = 0; i < rollup->count;) {
        size_t count = 0;

        for (; i < rollup->count && count < CHUNK_CELLS; i++) {
            const struct cell *cell = &rollup->cells[i];
            uint8_t marks = 0;

            for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
                marks |= selection->marks[dimension][cell->members[dimension]];
            chunk[count] = *cell;
            count += marks == selection->wanted && cell->count;
        }
        visit(context, chunk, count);
    }
}

static void scan_rows(const struct partition *partition, uint32_t revision, struct id_range range,
                      const struct selection *selection, scan_visitor visit, void *context)
{
    size_t end = rows_below(partition, (uint64_t)range.last + 1);

    for (size_t i = rows_below(partition, range.first); i < end;) {
        uint32_t selected[CHUNK_CELLS] = {0};
        struct cell chunk[CHUNK_CELLS];
        size_t count = 0;

        /* Without a branch on the verdict, which the processor could not predict. */
        for (; i < end && count < CHUNK_CELLS; i++) {
            selected[count] = (uint32_t)i;
            count += row_selected(selection, revision, &partition->rows[i]);
        }
        for (size_t k = 0; k < count; k++)
            chunk[k] = row_cell(revision, &partition->rows[selected[k]]);
        visit(context, chunk, count);
    }
}

void scan(const struct index *index, const struct rollup *rollup, const struct selection *selection,
          scan_visitor visit, void *context)
{
    if (rollup) {
        scan_cells(rollup, selection, visit, context);
        return;
    }
    for (uint32_t revision = 0; revision < index->partitions.count; revision++)
        for (size_t i = 0; i < selection->ranges.count && !revision_refused(selection, revision);
             i++)
            scan_rows(&index->partitions.items[revision], revision, selection->ranges.items[i],
                      selection, visit, context);
}

static int compare_descending(const void *a, const void *b)
{
    uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;

    return (left < right) - (left > right);
}

/* Adds the partition's newest matches within the range, as far as they can be among the best. */
static void add_newest(struct id_list *best, size_t limit, const struct partition *partition,
                       uint32_t revision, struct id_range range, const struct selection *selection)
{
    size_t before = best->count;

    if (before == limit && best->items[limit - 1] > range.first)
        range.first = best->items[limit - 1];
    size_t start = rows_below(partition, range.first);
    for (size_t i = rows_below(partition, (uint64_t)range.last + 1);
         i-- > start && best->count < before + limit;)
        if (row_selected(selection, revision, &partition->rows[i]))
            best->items[best->count++] = partition->rows[i].id;
    if (best->count > before)
        qsort(best->items, best->count, sizeof *best->items, compare_descending);
    if (best->count > limit)
        best->count = limit;
}

struct id_list find_newest(struct arena *arena, const struct index *index,
                           const struct filter *filter, uint32_t before, size_t limit)
{
    struct selection selection = filter_select(arena, filter, &index->dictionary);
    struct id_list best = {.items = ARENA_ARRAY(arena, uint32_t, 2 * limit)};

    for (size_t i = selection.ranges.count; limit && i-- > 0;) {
        struct id_range range = selection.ranges.items[i];

        if (range.first >= before)
            continue;
        if (range.last >= before)
            range.last = before - 1;
        for (uint32_t revision = 0; revision < index->partitions.count; revision++)
            if (!revision_refused(&selection, revision))
                add_newest(&best, limit, &index->partitions.items[revision], revision, range,
                           &selection);
    }
    return best;
}

bool find_any(const struct index *index, const struct filter *filter)
{
    struct arena scratch = {0};
    bool found = find_newest(&scratch, index, filter, UINT32_MAX, 1).count > 0;

    arena_free(&scratch);
    return found;
}
