/* Decides, for one setup, which reproducers it is affected by. docs/api.md has the rules. */
#ifndef CULPRIT_AFFECTED_VERDICTS_H
#define CULPRIT_AFFECTED_VERDICTS_H

#include "server/affected/line_cache.h"
#include "server/affected/setup.h"
#include "server/affected/trust_status.h"
#include "server/findings/reader.h"

/* Both are worst first. */
enum verdict_kind { AFFECTED, UNTESTED, NOT_AFFECTED, VERDICT_COUNT };
enum verdict_group {
    GROUP_AFFECTED,
    GROUP_PERMITTED,   /* affected, but only by a difference that is permitted */
    GROUP_CONDITIONAL, /* untested, as are the next three: it fails only if more holds */
    GROUP_SUSPECTED,   /* it fails with a setup nearby */
    GROUP_UNTESTED,
    GROUP_PASSED_NEARBY,
    GROUP_NOT_AFFECTED,
    VERDICT_GROUPS
};

enum verdict_kind verdict_of_group(enum verdict_group group);

struct seen_workaround {
    struct strlist flags;  /* to append */
    const char *seen_with; /* the failing flags that they were seen to make pass */
    struct strlist machines;
};

struct seen_workarounds {
    struct seen_workaround *items;
    size_t count, capacity;
};

/* The verdict on one variant, and what it rests on. A reproducer's is that of its worst variant. */
struct setup_verdict {
    enum verdict_group group;
    bool run;      /* with this very setup, and not inferred */
    bool probable; /* inferred from the versions on both sides */
    enum outcome outcome;
    const char *reason; /* NULL where `counts` says all */
    struct strlist only_if;
    bool concerns_compiler;  /* some compiler of its family has been given the variant */
    struct filter filter;    /* the results that decide, which may be only trusted ones */
    struct counts counts;    /* of the runs that decide */
    struct strlist versions; /* of the compiler, in those runs */
    LIST(const struct finding *) findings;

    /* These cost more, and are filled by verdict_confirm() and verdict_add_workarounds(). */
    struct confirmation confirmation;
    uint32_t overruled; /* untrusted volunteers' runs that say the opposite */
    struct seen_workarounds workarounds;
    const char *fixed_in; /* the first later version that passes, with none failing after it */

    struct inquiry *inquiries[2]; /* private */
};

/* What the results say about a setup, read once for all reproducers. It is in the view's arena. */
struct setup_evidence {
    const struct view *view;
    struct findings_reader *findings;
    struct bounded_map *lines;
    struct resolved_setup setup;
    struct run_source *source;
};

const struct setup_evidence *setup_evidence_gather(const struct view *view,
                                                   struct findings_reader *findings,
                                                   struct bounded_map *lines,
                                                   const struct setup *setup);

/* The verdict on a current, curated reproducer. It points into `arena`. */
struct setup_verdict verdict_decide(struct arena *arena, const struct setup_evidence *evidence,
                                    const struct reproducer *reproducer);

/* Adds whether trusted volunteers confirm the verdict. */
void verdict_confirm(struct setup_verdict *verdict);
/* Adds the workarounds of an affected setup. */
void verdict_add_workarounds(struct setup_verdict *verdict);

#endif
