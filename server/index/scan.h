/* The loops under count.h. */
#ifndef CULPRIT_INDEX_SCAN_H
#define CULPRIT_INDEX_SCAN_H

#include "server/index/count.h"

/* The rollup that is cheapest to read for the dimensions, or NULL if the rows are. */
const struct rollup *scan_plan(const struct index *index, const struct selection *selection,
                               dimension_set dimensions);

/* Visits the selected cells, some hundreds at a time. */
void scan_rollup(const struct rollup *rollup, const struct selection *selection,
                 void (*visit)(void *context, const struct cell *cells, size_t count),
                 void *context);

/* The part of a block that lies in one of the selection's ranges. It is passed by value, so that
 * the compiler can keep it in registers. */
struct slice {
    const struct block *block;
    const struct pair *pairs; /* the block's */
    size_t start, end;
    const uint8_t *environment_marks, *build_marks;
    uint8_t shared_marks, wanted;
};

/* Where most rows count, add this in place of branching on it: the processor cannot predict it. */
static inline bool slice_selects(const struct slice *slice, struct pair pair)
{
    return (slice->shared_marks | slice->environment_marks[pair.environment] |
            slice->build_marks[pair.build]) == slice->wanted;
}

/* Visits the slices that may hold selected results. */
void scan_rows(const struct index *index, const struct selection *selection,
               void (*visit)(void *context, struct slice slice), void *context);

#endif
