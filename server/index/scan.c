#include "server/index/scan.h"

#include "server/index/deadline.h"

enum {
    CHUNK_CELLS = 256,
    FEW_ROWS = 8,
    /* The time that these take to read, in rows. */
    CELL_COST = 3,
    BLOCK_COST = 30,
};

/* One past the last revision that may have selected results. */
static size_t revisions_end(const struct index *index, const struct selection *selection)
{
    size_t end = selection->revisions.last + 1;

    return end < index->partitions.count ? end : index->partitions.count;
}

static bool revision_refused(const struct selection *selection, uint32_t revision)
{
    return selection->empty || revision_mark(selection, revision) & MARK_REFUSED;
}

static uint8_t shared_marks(const struct selection *selection, const struct block *block)
{
    return revision_mark(selection, block->revision) |
           selection->marks[DIMENSION_TOOLCHAIN][block->toolchain] |
           selection->marks[DIMENSION_OUTCOME][block->outcome];
}

bool rows_cost_more(const struct index *index, const struct selection *selection, size_t limit)
{
    size_t cost = 0, end = revisions_end(index, selection);

    for (uint32_t revision = selection->revisions.first; revision < end && cost <= limit;
         revision++) {
        const struct partition *partition = &index->partitions.items[revision];

        if (revision_refused(selection, revision))
            continue;
        for (size_t i = 0; i < partition->blocks.count; i++)
            if (!(shared_marks(selection, &partition->blocks.items[i]) & MARK_REFUSED))
                cost += BLOCK_COST + partition->blocks.items[i].count;
    }
    return cost > limit;
}

const struct rollup *scan_plan(const struct index *index, const struct selection *selection,
                               dimension_set dimensions)
{
    dimension_set needed = (dimensions | selection->narrowed) & ~DIMENSION_BIT(DIMENSION_OUTCOME);
    const struct rollup *best = NULL;
    size_t end = revisions_end(index, selection);

    if (selection->needs_rows)
        return NULL;
    for (uint32_t revision = selection->revisions.first; revision < end; revision++)
        if (index->partitions.items[revision].waiting)
            return NULL;
    for (size_t i = 0; i < ROLLUP_COUNT; i++) {
        const struct rollup *rollup = &index->rollups[i];
        dimension_set offered = rollup->dimensions;

        if (offered & DIMENSION_BIT(DIMENSION_ENVIRONMENT))
            offered |= CHIP_BIT;
        if (rollup_lacks_suites(rollup) && !(needed & DIMENSION_BIT(DIMENSION_REVISION)))
            continue;
        if (!(needed & ~offered) && (!best || rollup->count < best->count))
            best = rollup;
    }
    return best && rows_cost_more(index, selection, best->count * CELL_COST) ? best : NULL;
}

void scan_rollup(const struct rollup *rollup, const struct selection *selection,
                 void (*visit)(void *context, const struct cell *cells, size_t count),
                 void *context)
{
    const uint32_t *representatives =
        rollup->dimensions & CHIP_BIT ? selection->representatives : NULL;
    struct cell chunk[CHUNK_CELLS];

    if (deadline_passed())
        return;
    for (size_t i = 0; i < rollup->count;) {
        size_t count = 0;

        for (; i < rollup->count && count < CHUNK_CELLS; i++) {
            const struct cell *cell = &rollup->cells[i];
            uint32_t place = cell->members[DIMENSION_ENVIRONMENT];
            uint32_t environment = representatives ? representatives[place] : place;
            uint8_t marks = selection->marks[DIMENSION_ENVIRONMENT][environment] |
                            revision_mark(selection, cell->members[DIMENSION_REVISION]);

#pragma GCC unroll 8
            for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
                if (dimension != DIMENSION_ENVIRONMENT && dimension != DIMENSION_REVISION)
                    marks |= selection->marks[dimension][cell->members[dimension]];
            chunk[count] = *cell;
            chunk[count].members[DIMENSION_ENVIRONMENT] = environment;
            count += (marks == selection->wanted) & (cell->count != 0);
        }
        visit(context, chunk, count);
    }
}

/* The first of the selection's ranges that does not end before the id, or NULL. */
static const struct id_range *range_from(const struct selection *selection, uint32_t id)
{
    size_t low = 0, high = selection->ranges.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (selection->ranges.items[middle].last < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < selection->ranges.count ? &selection->ranges.items[low] : NULL;
}

/* The block's rows that lie in each of the selection's ranges. */
static void scan_ranges(struct slice slice, const struct selection *selection,
                        void (*visit)(void *context, struct slice slice), void *context)
{
    const struct block *block = slice.block;
    const struct id_range *range = range_from(selection, block->oldest);

    while (range && range->first <= block->newest) {
        /* Most questions are about all ids, and need no search. */
        slice.start = range->first > block->oldest ? block_count_below(block, range->first) : 0;
        slice.end =
            range->last < block->newest ? block_count_below(block, range->last + 1) : block->count;
        if (slice.start < slice.end)
            visit(context, slice);
        range =
            slice.end < block->count ? range_from(selection, block->details[slice.end].id) : NULL;
    }
}

/* Most of a suite's blocks have a row or two, which are decided quicker than a block is visited. */
static bool may_select(const struct slice *slice, const struct block *block)
{
    bool may = block->count > FEW_ROWS;

    for (size_t i = 0; !may && i < block->count; i++)
        may = slice_selects(slice, block->pairs[i]);
    return may;
}

static void scan_partition(const struct partition *partition, uint32_t revision,
                           const struct selection *selection,
                           void (*visit)(void *context, struct slice slice), void *context)
{
    const uint8_t *by_toolchain = selection->marks[DIMENSION_TOOLCHAIN];
    const uint8_t *by_outcome = selection->marks[DIMENSION_OUTCOME];
    const uint8_t of_revision = revision_mark(selection, revision);
    const struct block *blocks = partition->blocks.items;
    struct slice slice = {
        .environment_marks = selection->marks[DIMENSION_ENVIRONMENT],
        .build_marks = selection->marks[DIMENSION_BUILD],
        .wanted = selection->wanted,
    };

    for (size_t i = 0, count = partition->blocks.count; i < count; i++) {
        const struct block *block = &blocks[i];

        slice.shared_marks =
            of_revision | by_toolchain[block->toolchain] | by_outcome[block->outcome];
        if (slice.shared_marks & MARK_REFUSED || !may_select(&slice, block))
            continue;
        slice.block = block;
        slice.pairs = block->pairs;
        scan_ranges(slice, selection, visit, context);
    }
}

static void scan_partitions(const struct index *index, const struct selection *selection,
                            bool only_suites, void (*visit)(void *context, struct slice slice),
                            void *context)
{
    size_t end = revisions_end(index, selection);

    for (uint32_t revision = selection->revisions.first; revision < end; revision++) {
        const struct partition *partition = &index->partitions.items[revision];

        if (revision_refused(selection, revision) || (only_suites && !partition->in_suite))
            continue;
        if (deadline_passed())
            return;
        scan_partition(partition, revision, selection, visit, context);
    }
}

void scan_rows(const struct index *index, const struct selection *selection,
               void (*visit)(void *context, struct slice slice), void *context)
{
    scan_partitions(index, selection, false, visit, context);
}

void scan_suite_rows(const struct index *index, const struct selection *selection,
                     void (*visit)(void *context, struct slice slice), void *context)
{
    scan_partitions(index, selection, true, visit, context);
}
