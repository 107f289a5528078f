/* Tells what an investigation found. */
#ifndef CULPRIT_TRY_OUTPUT_H
#define CULPRIT_TRY_OUTPUT_H

#include "agent/try/investigation.h"

/* The whole answer in a sentence or two. */
const char *verdict_headline(struct arena *arena, const struct investigation *investigation);

/* A short verdict in plain words, on standard output. */
void verdict_print_text(struct arena *arena, const struct investigation *investigation);

/* A report for a compiler's tracker, on standard output. */
void verdict_print_markdown(struct arena *arena, const struct investigation *investigation);

/* One labelled part of a verdict, such as "Fix" and what to change. */
struct verdict_part {
    const char *label;
    struct strlist lines;
    const char *code; /* to be shown below them as it is, or NULL */
};

struct verdict_parts {
    LIST(struct verdict_part) all;
};

/* What follows a diagnosis's summary, in the order of what a reader needs first. `change` is the
 * relative change of a printed number, or 0. */
struct verdict_parts verdict_parts(struct arena *arena, const struct diagnosis *diagnosis,
                                   double change);
/* The same for a project or script, whose flags are not cut down to the fewest. */
struct verdict_parts project_verdict_parts(struct arena *arena, const struct diagnosis *diagnosis);

/* The tolerance to advise for a floating-point change of that size, such as "4e-16", or NULL. */
const char *tolerance_for(struct arena *arena, const struct diagnosis *diagnosis, double change);

/* The summary and those parts, indented under a heading that the caller prints. */
void diagnosis_print(struct arena *arena, const struct diagnosis *diagnosis,
                     struct verdict_parts parts);

/* The parts on standard output: for a terminal, and as a Markdown list. */
void verdict_parts_print(struct arena *arena, struct verdict_parts parts);
void verdict_parts_print_markdown(struct arena *arena, struct verdict_parts parts);

#endif
