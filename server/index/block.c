#include "server/index/block.h"

#include <stdlib.h>

void block_add(struct block *block, const struct cell *result)
{
    if (block->count == block->capacity) {
        /* Blocks are most of the server's memory, so they grow by small steps. */
        block->capacity += block->capacity / 4 + 4;
        block->pairs = must_realloc(block->pairs, block->capacity * sizeof *block->pairs);
        block->details = must_realloc(block->details, block->capacity * sizeof *block->details);
    }
    block->pairs[block->count] =
        (struct pair){result->members[DIMENSION_ENVIRONMENT], result->members[DIMENSION_BUILD]};
    block->details[block->count++] =
        (struct detail){result->example, result->members[DIMENSION_READING]};
    block->newest = result->example;
}

void block_remove(struct block *block, const bool *chosen)
{
    uint32_t kept = 0;

    for (size_t i = 0; i < block->count; i++) {
        if (chosen[block->pairs[i].environment])
            continue;
        block->pairs[kept] = block->pairs[i];
        block->details[kept++] = block->details[i];
    }
    block->count = kept;
}

void block_free(struct block *block)
{
    free(block->pairs);
    free(block->details);
}

size_t block_count_below(const struct block *block, uint32_t id)
{
    size_t low = 0, high = block->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (block->details[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
