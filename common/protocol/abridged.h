/* A suite has too many tests to keep their sources in memory. So each is kept abridged, which is
 * enough to plan, order and report its trials, and is loaded whole only to run or store it.
 *
 * An abridged `struct reproducer` has only its id, title, origin, cause and first link. Its
 * variants have their name, revision, language, the names of their sources, and what decides which
 * trials there are. */
#ifndef CULPRIT_PROTOCOL_ABRIDGED_H
#define CULPRIT_PROTOCOL_ABRIDGED_H

#include "common/protocol/manifest.h"

typedef struct reproducer *reproducer_loader(struct arena *arena, const char *place,
                                             struct error *error);

struct abridgement {
    reproducer_loader *load; /* NULL if the reproducer is whole */
    const char *place;
    const char *manifest_digest;
    /* What makes it slow to compile. The headers are the C++ library's and those of intrinsics. */
    size_t source_bytes, large_headers;
};

/* The result points only into the arena. `load` is given `place` to read the reproducer again. */
struct reproducer *reproducer_abridge(struct arena *arena, const struct reproducer *whole,
                                      reproducer_loader *load, const char *place);

/* For an abridged or a whole reproducer alike. */
struct abridgement abridgement_of(struct arena *arena, const struct reproducer *reproducer);

/* The variant with its sources, loaded if it is abridged. Fails if it has changed since. */
const struct variant *variant_load(struct arena *arena, const struct variant *variant,
                                   struct error *error);

#endif
