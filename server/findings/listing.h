/* The current findings as the API gives them, each with the filter that selects its results. */
#ifndef CULPRIT_FINDINGS_LISTING_H
#define CULPRIT_FINDINGS_LISTING_H

#include "common/analysis/findings.h"
#include "server/findings/analyst.h"

struct listed_finding {
    json_t *json;
    const char *id, *updated; /* these point into the JSON */
    enum outcome_class outcome_class;
    enum finding_status status;
    const struct member *revision;
    struct filter filter; /* its revision and conditions, whatever the outcome */
};

struct listing {
    struct listed_finding *items;
    size_t count, capacity;
};

struct listing listing_read(const struct view *view, struct analyst *analyst);
void listing_free(struct listing *listing);

/* Narrows a filter to the misbehaving results that the finding covers. */
struct filter listed_failures(struct arena *arena, struct filter filter,
                              const struct listed_finding *finding);

#endif
