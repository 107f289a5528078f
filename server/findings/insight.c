#include "server/findings/insight.h"

#include <stdlib.h>

struct insight *insight_make(const struct evidence *evidence,
                             const struct findings_options *options)
{
    struct insight *insight = must_realloc(NULL, sizeof *insight);

    *insight = (struct insight){.holders = 1};
    insight->findings = findings_infer(&insight->arena, evidence, options);
    insight->questions = questions_list(&insight->arena, insight->findings);
    return insight;
}

struct insight *insight_hold(struct insight *insight)
{
    atomic_fetch_add(&insight->holders, 1);
    return insight;
}

void insight_release(struct insight *insight)
{
    if (!insight || atomic_fetch_sub(&insight->holders, 1) > 1)
        return;
    arena_free(&insight->arena);
    free(insight);
}

void insights_release(struct insights insights)
{
    for (size_t i = 0; i < insights.count; i++)
        insight_release(insights.items[i]);
}
