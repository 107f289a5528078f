/* The loops under count.h. */
#ifndef CULPRIT_INDEX_SCAN_H
#define CULPRIT_INDEX_SCAN_H

#include "server/index/count.h"

/* Gets the selected cells, some hundreds at a time. */
typedef void (*scan_visitor)(void *context, const struct cell *cells, size_t count);

/* The rollup that is cheapest to read for the dimensions, or NULL if the rows are. */
const struct rollup *scan_plan(const struct index *index, const struct selection *selection,
                               dimension_set dimensions);

/* Reads the rollup, or with NULL the rows. */
void scan(const struct index *index, const struct rollup *rollup, const struct selection *selection,
          scan_visitor visit, void *context);

#endif
