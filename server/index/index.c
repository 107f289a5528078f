#include "server/index/index.h"

#include <stdlib.h>

#define PAIR(a, b) (DIMENSION_BIT(DIMENSION_##a) | DIMENSION_BIT(DIMENSION_##b))

/* A question reads one of these if it has all the dimensions that the question is about, besides
 * the outcome. Their size follows the variety of the fleet, and not the number of its results. */
static const dimension_set rollup_dimensions[ROLLUP_COUNT] = {
    PAIR(REVISION, ENVIRONMENT),
    PAIR(REVISION, TOOLCHAIN),
    PAIR(REVISION, BUILD),
    PAIR(ENVIRONMENT, TOOLCHAIN),
    PAIR(ENVIRONMENT, BUILD),
    PAIR(TOOLCHAIN, BUILD),
    PAIR(TOOLCHAIN, BUILD) | DIMENSION_BIT(DIMENSION_ENVIRONMENT),
};

void index_init(struct index *index)
{
    *index = (struct index){0};
    dictionary_init(&index->dictionary);
    for (size_t i = 0; i < ROLLUP_COUNT; i++)
        index->rollups[i].dimensions = rollup_dimensions[i];
}

void index_free(struct index *index)
{
    for (size_t i = 0; i < index->partitions.count; i++)
        free(index->partitions.items[i].rows);
    for (size_t i = 0; i < ROLLUP_COUNT; i++)
        rollup_free(&index->rollups[i]);
    dictionary_free(&index->dictionary);
}

static struct partition *partition_of(struct index *index, uint32_t revision)
{
    while (index->partitions.count <= revision)
        LIST_PUSH(&index->dictionary.arena, &index->partitions)->count = 0;
    return &index->partitions.items[revision];
}

static bool is_hidden(const struct index *index, const struct row *row)
{
    return dictionary_member(&index->dictionary, DIMENSION_ENVIRONMENT, row->environment)->hidden;
}

static void sum_row(struct index *index, uint32_t revision, const struct row *row, int change)
{
    struct cell cell = row_cell(revision, row);

    if (dictionary_member(&index->dictionary, DIMENSION_REVISION, revision)->state !=
        REVISION_CURRENT)
        return;
    for (size_t i = 0; i < ROLLUP_COUNT; i++)
        rollup_cell(&index->rollups[i], &cell)->count += change;
}

static void count_row(struct index *index, uint32_t revision, const struct row *row, int change)
{
    index->partitions.items[revision].changes++;
    if (!index->partitions.items[revision].waiting)
        sum_row(index, revision, row, change);
}

bool index_roll_up(struct index *index)
{
    for (uint32_t revision = 0; revision < index->partitions.count; revision++) {
        struct partition *partition = &index->partitions.items[revision];

        if (!partition->waiting)
            continue;
        for (size_t i = 0; i < partition->count; i++)
            if (!is_hidden(index, &partition->rows[i]))
                sum_row(index, revision, &partition->rows[i], 1);
        partition->waiting = false;
        return true;
    }
    return false;
}

void index_add(struct index *index, uint32_t revision, struct row row)
{
    struct partition *partition = partition_of(index, revision);

    if (partition->count == partition->capacity) {
        partition->capacity = partition->capacity ? partition->capacity * 2 : 16;
        partition->rows = must_realloc(partition->rows, partition->capacity * sizeof row);
    }
    partition->rows[partition->count++] = row;
    partition->waiting |= index->loading;
    if (!is_hidden(index, &row))
        count_row(index, revision, &row, 1);
}

void index_touch(struct index *index, uint32_t revision)
{
    partition_of(index, revision)->changes++;
}

uint64_t index_changes(const struct index *index, uint32_t revision)
{
    return revision < index->partitions.count ? index->partitions.items[revision].changes : 0;
}

void index_hide(struct index *index, const bool *chosen, bool hidden)
{
    for (uint32_t revision = 0; revision < index->partitions.count; revision++) {
        const struct partition *partition = &index->partitions.items[revision];

        for (size_t i = 0; i < partition->count; i++) {
            const struct row *row = &partition->rows[i];

            if (chosen[row->environment] && is_hidden(index, row) != hidden)
                count_row(index, revision, row, hidden ? -1 : 1);
        }
    }
    for (uint32_t id = 0; id < index->dictionary.members[DIMENSION_ENVIRONMENT].count; id++)
        if (chosen[id])
            dictionary_member(&index->dictionary, DIMENSION_ENVIRONMENT, id)->hidden = hidden;
}

void index_remove(struct index *index, const bool *chosen)
{
    index_hide(index, chosen, true);
    for (size_t revision = 0; revision < index->partitions.count; revision++) {
        struct partition *partition = &index->partitions.items[revision];
        size_t kept = 0;

        for (size_t i = 0; i < partition->count; i++)
            if (!chosen[partition->rows[i].environment])
                partition->rows[kept++] = partition->rows[i];
        partition->count = kept;
    }
    for (uint32_t id = 0; id < index->dictionary.members[DIMENSION_ENVIRONMENT].count; id++)
        if (chosen[id])
            dictionary_remove(&index->dictionary, DIMENSION_ENVIRONMENT, id);
}

struct id_list index_used_only_by(struct arena *arena, const struct index *index,
                                  const bool *chosen, enum dimension dimension)
{
    enum { BY_CHOSEN = 1, BY_OTHERS = 2 };
    LIST(uint8_t) uses = {0};
    struct id_list ids = {0};

    for (uint32_t revision = 0; revision < index->partitions.count; revision++) {
        const struct partition *partition = &index->partitions.items[revision];

        for (size_t i = 0; i < partition->count; i++) {
            const struct row *row = &partition->rows[i];
            uint32_t member = row_cell(revision, row).members[dimension];

            while (uses.count <= member)
                *LIST_PUSH(arena, &uses) = 0;
            uses.items[member] |= chosen[row->environment] ? BY_CHOSEN : BY_OTHERS;
        }
    }
    for (uint32_t member = 0; member < uses.count; member++)
        if (uses.items[member] == BY_CHOSEN)
            *LIST_PUSH(arena, &ids) = member;
    return ids;
}
