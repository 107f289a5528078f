/* Keeps the text of the parts of exported results. Most parts depend on only one or two of the
 * things that a result is made of, such as its toolchain, so an export of millions of results
 * encodes each once, and then copies it. */
#ifndef CULPRIT_HANDLERS_FRAGMENT_CACHE_H
#define CULPRIT_HANDLERS_FRAGMENT_CACHE_H

#include "common/base/bounded_map.h"
#include "server/store/records.h"

enum {
    USES_REVISION = DIMENSION_BIT(DIMENSION_REVISION),
    USES_ENVIRONMENT = DIMENSION_BIT(DIMENSION_ENVIRONMENT),
    USES_TOOLCHAIN = DIMENSION_BIT(DIMENSION_TOOLCHAIN),
    USES_BUILD = DIMENSION_BIT(DIMENSION_BUILD),
    USES_OUTCOME = DIMENSION_BIT(DIMENSION_OUTCOME),
    USES_READING = DIMENSION_BIT(DIMENSION_READING),
    USES_PERMITS = USES_READING << 1,
    USES_TIME = USES_READING << 2,
};

/* One of the two functions is set. It is given a record that holds only what `uses` names, and the
 * text is kept under just those things, so it can never be another result's. */
struct fragment {
    unsigned uses;
    /* An object, of which the text is the members without the braces. */
    json_t *(*encode)(const struct view *view, const struct result_record *record);
    void (*print)(const struct view *view, const struct result_record *record, struct buffer *out);
};

/* All exports share one cache, so that this holds however many there are. */
enum { FRAGMENT_CACHE_BYTES = 16 * 1024 * 1024 };

/* Adds a fragment's text for the record. The cache must be locked, and that before the view is
 * opened, so that waiting for it keeps no writer out. */
void fragment_print(const struct fragment *fragment, struct bounded_map *cache,
                    const struct view *view, const struct result_record *record,
                    struct buffer *out);

#endif
