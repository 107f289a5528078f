/* Decides, for one setup, which reproducers it is affected by. */
#ifndef CULPRIT_HANDLERS_VERDICTS_H
#define CULPRIT_HANDLERS_VERDICTS_H

#include "server/handlers/setup.h"
#include "server/handlers/support.h"

/* Worst first. */
enum verdict { AFFECTED, UNTESTED, NOT_AFFECTED, VERDICT_COUNT };

/* Why passes do not clear a setup. */
struct doubt {
    const char *factor; /* the one that the question leaves open, if any */
    const char *text;
};

/* One variant's case. The reproducer's is that of its worst variant. */
struct answer {
    enum verdict verdict;
    const char *basis; /* "results" or "finding"; NULL if it is untested */
    enum outcome outcome;
    const struct doubt *doubt; /* why it is untested, where there is more to say */
    bool concerns_compiler;    /* some compiler of its family has been given the variant */
    struct filter filter;      /* the results that decide, which may be only trusted ones */
    struct counts counts;      /* of those */
    struct support support;
    uint32_t overruled; /* untrusted volunteers' runs that say the opposite */
    LIST(const struct listed_finding *) findings;
};

/* An answer for each current reproducer, in the catalogue's order. */
const struct answer *verdicts_decide(const struct view *view, const struct listing *findings,
                                     const struct setup *setup);
/* The same as JSON: affected ones first, then untested ones. */
json_t *verdicts_show(const struct view *view, const struct listing *findings,
                      const struct setup *setup);

#endif
