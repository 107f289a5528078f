/* A reproducer as it travels, in a proposal or a signed catalogue: one JSON object, from each
 * file's name to its text. So it can hold no link, folder or file mode. */
#ifndef CULPRIT_PROTOCOL_BUNDLE_H
#define CULPRIT_PROTOCOL_BUNDLE_H

#include "common/base/fields.h"
#include "common/protocol/manifest.h"

enum {
    BUNDLE_FILES_MAX = 64,
    BUNDLE_BYTES_MAX = 1024 * 1024,
    PROPOSAL_FORMAT = 1,
    /* Room for JSON's escapes. */
    PROPOSAL_BYTES_MAX = 3 * BUNDLE_BYTES_MAX,
};

/* Refuses, beyond what reproducer_load() does: too much text, a name that is a path, a file that
 * the manifest does not use, and a source that includes by an absolute or parent path.
 * Returns NULL with the field's error set. */
struct reproducer *bundle_decode(struct field files);
/* The same from the text that bundle_text() gave. */
struct reproducer *bundle_parse(struct arena *arena, const char *text, struct error *error);

/* Loads a folder under the same rules. It also refuses links, and files that are not UTF-8. */
struct reproducer *bundle_read(struct arena *arena, const char *folder, struct error *error);

/* These take a reproducer from one of the functions above. */
json_t *bundle_encode(const struct reproducer *reproducer);
const char *bundle_text(struct arena *arena, const struct reproducer *reproducer);

/* A hash of every byte, prose included. It is a proposal's id. */
const char *bundle_digest(struct arena *arena, const struct reproducer *reproducer);

#endif
