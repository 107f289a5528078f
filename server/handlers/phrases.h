/* Prints a result as a row of phrases. Most depend on only one or two of the things that a result
 * is made of, so an export of millions prints each once, and then copies it from a phrasebook. */
#ifndef CULPRIT_HANDLERS_PHRASES_H
#define CULPRIT_HANDLERS_PHRASES_H

#include "server/store/records.h"

/* What a phrase's text follows from. A phrase must read nothing else of its record. */
enum {
    OF_REVISION = DIMENSION_BIT(DIMENSION_REVISION),
    OF_ENVIRONMENT = DIMENSION_BIT(DIMENSION_ENVIRONMENT),
    OF_TOOLCHAIN = DIMENSION_BIT(DIMENSION_TOOLCHAIN),
    OF_BUILD = DIMENSION_BIT(DIMENSION_BUILD),
    OF_OUTCOME = DIMENSION_BIT(DIMENSION_OUTCOME),
    OF_READING = DIMENSION_BIT(DIMENSION_READING),
    OF_PERMITS = OF_READING << 1,
    OF_TIME = OF_READING << 2,
    OF_RESULT = OF_READING << 3, /* anything but the reading; it is printed anew every time */
};

/* One phrase as it is being printed. */
struct saying {
    const struct view *view;
    struct arena *arena;
    const struct result_record *record;
    unsigned of;
    struct buffer *out;
};

/* A row of them ends with one that has no `print`. */
struct phrase {
    const char *before;
    unsigned of;
    void (*print)(const struct saying *saying);
};

enum { PHRASEBOOK_BYTES_MAX = 16 * 1024 * 1024 };

/* All exports share one, so that its limit holds however many there are. A full one starts anew. */
struct phrasebook *phrasebook_new(void);
void phrasebook_free(struct phrasebook *book);
/* Take it before opening a view, so that waiting for it keeps no writer out. Both pass over NULL.
 */
void phrasebook_take(struct phrasebook *book);
void phrasebook_return(struct phrasebook *book);

/* The book may be NULL. Reads the record's reading if a phrase needs it. */
void phrases_print(const struct phrase *phrases, struct phrasebook *book, const struct view *view,
                   struct result_record *record, struct buffer *out);

/* A result with its whole environment, as a JSON object. */
extern const struct phrase result_as_json[];
/* A result's line of CSV, and the line that names the columns. */
extern const struct phrase result_as_csv[];
void print_csv_header(struct buffer *out);

#endif
