/* Text for a terminal: aligned columns and wrapped paragraphs on standard output. */
#ifndef CULPRIT_REPORTING_TABLE_H
#define CULPRIT_REPORTING_TABLE_H

#include "common/base/strlist.h"

struct table {
    LIST(struct strlist) rows;
};

/* Copies the list, and borrows its strings. */
void table_add(struct arena *arena, struct table *table, struct strlist cells);
void table_print(struct arena *arena, const struct table *table, int indent);

/* Prints the text in lines of at most 100 columns, each after `indent` spaces. */
void paragraph_print(struct arena *arena, const char *text, int indent);

/* "1 result", "2 results". */
const char *count_of(struct arena *arena, size_t count, const char *singular);

/* The flags as they would be typed, or "(no flags)". */
const char *flags_text(struct arena *arena, struct strlist flags);

#endif
