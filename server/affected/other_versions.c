/* Holds a verdict, which rests on one version of a compiler, against what the others have shown. */
#include "common/analysis/wording.h"
#include "server/affected/inquiry.h"

static bool is_confounded(const struct finding *finding, const struct factor *factor)
{
    for (size_t i = 0; i < finding->confounders.count; i++)
        if (finding->confounders.items[i].factor == factor)
            return true;
    return false;
}

/* Other compilers' results may have shown that the failure takes a certain chip. Returns false if
 * the setup has another, and adds to `open` where it names none. */
static bool meets_machine_conditions(const struct inquiry *inquiry, const struct finding *finding,
                                     struct strlist *open)
{
    struct arena *arena = inquiry->view->arena;

    for (size_t i = 0; i < finding->conditions.count; i++) {
        struct condition *condition = &finding->conditions.items[i];
        struct strlist own = setup_values(inquiry->setup, condition->factor);
        bool listed = strlist_without(arena, own, condition->values).count < own.count;

        if (condition->factor->source != FACTOR_OF_MACHINE ||
            is_confounded(finding, condition->factor))
            continue;
        if (!own.count)
            strlist_add(arena, open,
                        words_for_conditions(arena, (struct conditions){condition, 1}));
        else if (listed == (condition->op == CONDITION_NOT))
            return false;
    }
    return true;
}

static void add_findings(const struct setup_evidence *known, struct setup_verdict *verdict)
{
    const struct inquiry *inquiry = verdict->inquiries[0];
    struct arena *arena = inquiry->view->arena;
    const struct findings *findings = findings_of_revision(known->findings, inquiry->revision->id);

    for (size_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];

        /* Passes have a finding only if their values differ from another chip's. */
        if ((finding->by_chip.groups.count > 0) == (verdict->outcome != OUTCOME_PASS))
            continue;
        struct filter failures =
            finding_failures(arena, verdict->filter, inquiry->revision, finding);

        if (find_any(inquiry->view->index, &failures))
            *LIST_PUSH(arena, &verdict->findings) = finding;
    }
}

static void hold_against_findings(struct setup_verdict *verdict)
{
    const struct inquiry *inquiry = verdict->inquiries[0];
    struct arena *arena = inquiry->view->arena;
    const struct finding *finding = verdict->findings.count ? verdict->findings.items[0] : NULL;
    struct strlist open = {0};

    if (!finding || verdict_of_group(verdict->group) != AFFECTED ||
        (inquiry->trusted_only && finding->status != FINDING_CONFIRMED))
        return;
    bool met = meets_machine_conditions(inquiry, finding, &open);
    if (met && !open.count)
        return;
    if (met)
        verdict->only_if = strlist_concat(arena, open, verdict->only_if);
    /* Runs on the setup's own chip are not overruled by what is open besides. */
    if (verdict->run && (inquiry->setup->asked->cpu || inquiry->setup->asked->gpus.count))
        return;
    verdict->group = met ? GROUP_CONDITIONAL : GROUP_SUSPECTED;
    verdict->probable = false;
    verdict->reason = met ? "It misbehaved with this compiler, but only on some machines."
                          : "It misbehaved with this compiler, but only on machines unlike yours, "
                            "and nobody has run it on one like yours.";
}

/* Whether the passes include, for each finding, flags with which it saw others fail. */
static bool passes_where_others_fail(const struct setup_evidence *known,
                                     const struct setup_verdict *verdict)
{
    const struct inquiry *inquiry = verdict->inquiries[0];
    struct arena *arena = inquiry->view->arena;
    const struct findings *findings = findings_of_revision(known->findings, inquiry->revision->id);
    bool any = false;

    for (size_t i = 0; i < findings->all.count; i++) {
        const struct finding *finding = &findings->all.items[i];
        struct filter failures =
            finding_failures(arena, (struct filter){.trusted_only = inquiry->trusted_only},
                             inquiry->revision, finding);
        struct strlist lines =
            count_values(arena, inquiry->view->index, &failures, factor_find("flags"));
        struct map failing = strlist_set(arena, lines);
        bool passed = false;

        FOR_EACH (run, inquiry->deciding)
            passed |=
                map_get(&failing, run_value(inquiry->view, run, factor_find("flags"))) != NULL;
        if (lines.count && !passed)
            return false;
        any |= passed;
    }
    return any;
}

/* An assembler's or a linker's bug comes with that tool, whatever the compiler's version. */
static void doubt_blamed_tool(struct setup_verdict *verdict)
{
    const struct inquiry *inquiry = verdict->inquiries[0];
    struct arena *arena = inquiry->view->arena;
    enum component component = inquiry->revision->input.variant->reproducer->component;

    if (component != COMPONENT_ASSEMBLER && component != COMPONENT_LINKER)
        return;
    const struct factor *factor =
        factor_find(arena_printf(arena, "%s_version", component_names[component]));
    struct strlist own = setup_values(inquiry->setup, factor);
    struct filter failures = filter_with(arena, inquiry_filter(inquiry), "outcome", FILTER_NOT,
                                         STRLIST("pass", "differs", "build-error", "skipped"));
    if (inquiry->deciding.count)
        failures = filter_with_value(
            arena, failures, "flags",
            run_value(inquiry->view, inquiry->deciding.items, factor_find("flags")));
    if (own.count)
        failures = filter_with(arena, failures, factor->name, FILTER_ANY, own);
    if ((own.count && verdict->group == GROUP_NOT_AFFECTED) ||
        (!own.count && !inquiry->deciding.count) || !find_any(inquiry->view->index, &failures))
        return;
    verdict->group = GROUP_SUSPECTED;
    verdict->reason = arena_printf(
        arena,
        own.count
            ? "It misbehaved with your %s and another version of the compiler."
            : "It passed with this compiler, but it is a bug of the %s. Give yours for an answer.",
        component_names[component]);
}

static void doubt_passes(const struct setup_evidence *known, struct setup_verdict *verdict)
{
    if (verdict->group == GROUP_NOT_AFFECTED && !known->setup.asked->has_flags &&
        !passes_where_others_fail(known, verdict)) {
        verdict->group = GROUP_PASSED_NEARBY;
        verdict->reason = "It passed with the flags that were tried, but others may bring it out. "
                          "Give your flags for an answer.";
    }
    if (verdict->group >= GROUP_UNTESTED)
        doubt_blamed_tool(verdict);
}

struct setup_verdict verdict_review(const struct setup_evidence *known,
                                    struct setup_verdict verdict)
{
    if (verdict.inquiries[0]->deciding.count)
        add_findings(known, &verdict);
    hold_against_findings(&verdict);
    doubt_passes(known, &verdict);
    return verdict;
}
