/* Chooses whose runs answer a question.
 *
 * Trusted volunteers' runs are tried first. Everyone's count only where those leave the verdict
 * untested, so that no number of new tokens can overturn what the trusted saw. Where the setup's
 * own version settles nothing, the versions on both sides of it are asked. */
#include "server/affected/verdicts.h"

#include "common/flags/flags.h"
#include "server/affected/inquiry.h"
#include "server/findings/known_words.h"

enum { FILTER_VALUES_MAX = 32 };

enum verdict_kind verdict_of_group(enum verdict_group group)
{
    return group <= GROUP_PERMITTED     ? AFFECTED
           : group < GROUP_NOT_AFFECTED ? UNTESTED
                                        : NOT_AFFECTED;
}

static struct inquiry *inquire(const struct inquiry *question, struct strlist versions,
                               bool trusted_only)
{
    struct arena *arena = question->view->arena;
    struct inquiry *inquiry = ARENA_NEW(arena, struct inquiry);

    *inquiry = (struct inquiry){question->view,
                                question->setup,
                                question->source,
                                question->revision,
                                strlist_clone(arena, versions),
                                trusted_only};
    inquiry_decide(inquiry);
    return inquiry;
}

/* Narrows a filter to the deciding runs' values of a factor, if other runs have other values. */
static struct filter narrow(struct inquiry *const inquiries[2], struct filter filter,
                            const char *name)
{
    const struct view *view = inquiries[0]->view;
    const struct factor *factor = factor_find(name);
    struct strlist values = {0};
    bool needed = false;

    for (int side = 0; side < 2 && inquiries[side]; side++) {
        FOR_EACH (run, inquiries[side]->deciding) {
            if (strlist_has(values, run_value(view, run, factor)))
                continue;
            if (values.count == FILTER_VALUES_MAX || !may_quote(inquiries[side], run, factor))
                return filter;
            strlist_add(view->arena, &values, run_value(view, run, factor));
        }
    }
    for (int side = 0; side < 2 && inquiries[side]; side++) {
        const struct inquiry *own = inquiries[side];
        struct run_list all = runs_of(own->source, own->versions, false);

        FOR_EACH (run, all)
            needed = needed || !strlist_has(values, run_value(view, run, factor));
    }
    return needed && values.count ? filter_with(view->arena, filter, name, FILTER_ANY, values)
                                  : filter;
}

struct filter inquiry_filter(const struct inquiry *inquiry)
{
    struct arena *arena = inquiry->view->arena;
    struct filter filter = {.trusted_only = inquiry->trusted_only};

    filter = filter_with_value(arena, filter, "compiler", inquiry->setup->family);
    return filter_with_revision(arena, filter, inquiry->revision);
}

/* The commonest way of misbehaving, where `differs` comes last, or else `pass`. */
static enum outcome worst_outcome(const struct counts *counts)
{
    enum outcome worst = counts->by_outcome[OUTCOME_DIFFERS] ? OUTCOME_DIFFERS : OUTCOME_PASS;
    uint32_t most = 0;

    for (int outcome = OUTCOME_WRONG; outcome < OUTCOME_COUNT; outcome++)
        if (outcome_misbehaves(outcome) && counts->by_outcome[outcome] > most)
            most = counts->by_outcome[worst = outcome];
    return worst;
}

/* `other` is NULL, or the inquiry about the version on the other side. */
static struct setup_verdict verdict_from(struct inquiry *inquiry, struct inquiry *other)
{
    struct arena *arena = inquiry->view->arena;
    struct setup_verdict verdict = {inquiry->group, inquiry->exact, .reason = inquiry->reason,
                                    .only_if = inquiry->only_if, .inquiries = {inquiry, other}};

    for (int side = 0; side < 2 && verdict.inquiries[side]; side++) {
        strlist_extend(arena, &verdict.versions, verdict.inquiries[side]->versions);
        FOR_EACH (run, verdict.inquiries[side]->deciding)
            verdict.counts.by_outcome[run->outcome] += run->count;
    }
    if (!verdict.versions.count)
        strlist_add(arena, &verdict.versions, inquiry->setup->asked->toolchain.compiler.version);
    verdict.outcome = worst_outcome(&verdict.counts);
    verdict.filter = filter_with(arena, inquiry_filter(inquiry), "compiler_version", FILTER_ANY,
                                 verdict.versions);
    verdict.filter = narrow(verdict.inquiries, verdict.filter, "flags");
    if (!inquiry->deciding.count && inquiry->setup->asked->has_flags)
        verdict.filter =
            filter_with_value(arena, verdict.filter, "flags", inquiry->setup->line.text);
    for (size_t i = 0; i < inquiry->named.count; i++)
        verdict.filter =
            narrow(verdict.inquiries, verdict.filter, inquiry->named.items[i].factor->name);
    return verdict;
}

/* The inquiry about another version, or NULL if there is none that may be named. */
static struct inquiry *inquire_version(const struct inquiry *question, const char *version,
                                       bool trusted_only)
{
    return version && (trusted_only || name_has_known_words(version))
               ? inquire(question, STRLIST(version), trusted_only)
               : NULL;
}

static bool fails(const struct inquiry *inquiry)
{
    return inquiry && inquiry->group <= GROUP_CONDITIONAL;
}

/* Returns false if neither of the versions beside the setup's fails. */
static bool ask_neighbours(const struct inquiry *question, bool trusted_only,
                           struct setup_verdict *verdict)
{
    struct arena *arena = question->view->arena;
    const char *family = question->setup->family;
    const struct other_versions *others = other_versions_of(question->source, trusted_only);

    if (others->not_built || !others->misbehaves)
        return false;
    struct inquiry *below = inquire_version(question, others->below, trusted_only);
    struct inquiry *above = inquire_version(question, others->above, trusted_only);

    if (fails(below) && fails(above)) {
        bool swap = above->group > below->group;

        *verdict = verdict_from(swap ? above : below, swap ? below : above);
        verdict->probable = verdict->group != GROUP_CONDITIONAL;
        verdict->reason = arena_printf(
            arena, "Probably: %s %s and %s both %s with such a setup, and yours lies between them.",
            family, others->below, others->above,
            verdict->group == GROUP_PERMITTED ? "give other, permitted values" : "fail");
    } else if (fails(below) || fails(above)) {
        struct inquiry *failing = fails(below) ? below : above,
                       *other = fails(below) ? above : below;
        const char *version = failing->versions.items[0];

        /* A permitted difference, or one that needs more, is too little to suspect a version for.
         */
        if (failing->group != GROUP_AFFECTED)
            return false;
        *verdict = verdict_from(failing, NULL);
        verdict->group = GROUP_SUSPECTED;
        verdict->reason =
            other ? arena_printf(arena, "Your version lies between %s %s, which fails, and %s, %s.",
                                 family, version, other->versions.items[0],
                                 other->group >= GROUP_PASSED_NEARBY ? "which passed"
                                                                     : "which is not known to")
                  : arena_printf(arena,
                                 "Your version is beyond those that were run. The nearest, %s %s, "
                                 "fails.",
                                 family, version);
    } else {
        return false;
    }
    verdict->run = false;
    return true;
}

/* GCC builds for the host and for the GPU, and few who ask about it mean the GPU. */
static bool offloads(const struct inquiry *question)
{
    const struct setup *asked = question->setup->asked;

    return flags_have(question->view->arena, asked->flags,
                      asked->gpus.count ? "-fopenmp -foffload=nvptx*" : "-foffload=nvptx*");
}

static struct setup_verdict answer_variant(const struct setup_evidence *known,
                                           const struct inquiry *question)
{
    const struct other_versions *others = other_versions_of(question->source, false);
    struct strlist versions = known->setup.versions;
    struct setup_verdict verdict =
        verdict_review(known, verdict_from(inquire(question, versions, true), NULL));

    if (verdict_of_group(verdict.group) == UNTESTED)
        verdict = verdict_review(known, verdict_from(inquire(question, versions, false), NULL));
    if (verdict.group == GROUP_UNTESTED) {
        struct setup_verdict trusted = verdict, everyone = verdict;
        bool told = ask_neighbours(question, true, &trusted);

        if (!trusted.probable && ask_neighbours(question, false, &everyone) &&
            (everyone.probable || !told))
            verdict = verdict_review(known, everyone);
        else if (told)
            verdict = verdict_review(known, trusted);
    }
    if (verdict.group == GROUP_UNTESTED)
        verdict.reason = others->not_built
                             ? "This compiler could not build it, which says nothing either way."
                             : "Nobody has run it with this setup, which says nothing either way.";
    verdict.concerns_compiler =
        others->family_tried && (!question->revision->input.variant->offload || offloads(question));
    return verdict;
}

static bool is_worse(struct setup_verdict *a, struct setup_verdict *b)
{
    /* A variant for another compiler is untested too, but says nothing about this one. */
    if (a->concerns_compiler != b->concerns_compiler)
        return a->concerns_compiler;
    if (a->group != b->group)
        return a->group < b->group;
    if (a->outcome != b->outcome)
        return a->outcome > b->outcome;
    verdict_confirm(a);
    verdict_confirm(b);
    /* One variant is enough to be affected, and all are needed to be clear. */
    return verdict_of_group(a->group) == AFFECTED
               ? a->confirmation.witnesses > b->confirmation.witnesses
               : a->confirmation.witnesses < b->confirmation.witnesses;
}

const struct setup_evidence *setup_evidence_gather(const struct view *view,
                                                   struct findings_reader *findings,
                                                   struct bounded_map *lines,
                                                   const struct setup *setup)
{
    struct setup_evidence *known = ARENA_NEW(view->arena, struct setup_evidence);

    *known = (struct setup_evidence){view, findings, lines, setup_resolve(view, setup)};
    known->source = run_source_open(view, lines, &known->setup);
    return known;
}

struct setup_verdict verdict_decide(struct arena *arena, const struct setup_evidence *evidence,
                                    const struct reproducer *reproducer)
{
    struct view *view = ARENA_NEW(arena, struct view);
    struct id_list ids = dictionary_revisions(evidence->view->dictionary, reproducer->id);
    struct setup_verdict worst = {GROUP_UNTESTED};

    *view = *evidence->view;
    view->arena = arena;
    for (size_t i = 0; i < ids.count; i++) {
        const struct member *revision =
            dictionary_member(view->dictionary, DIMENSION_REVISION, ids.items[i]);

        if (!revision || revision->state != REVISION_CURRENT)
            continue;
        struct revision_runs *runs = revision_runs_open(arena, evidence->source, revision->id);
        struct setup_verdict answer =
            answer_variant(evidence, &(struct inquiry){view, &evidence->setup, runs, revision});
        if (!worst.inquiries[0] || is_worse(&answer, &worst))
            worst = answer;
    }
    return worst;
}

/* A verdict is confirmed only by trusted results alone. */
void verdict_confirm(struct setup_verdict *verdict)
{
    enum verdict_kind kind = verdict_of_group(verdict->group);

    if (kind == UNTESTED)
        return;
    const struct inquiry *inquiry = verdict->inquiries[0];
    struct filter everyone = verdict->filter;

    if (other_versions_of(inquiry->source, true)->family_tried)
        verdict->confirmation = confirmation_of(inquiry->view, verdict->filter, kind == AFFECTED);
    if ((!inquiry->trusted_only || verdict->probable) &&
        verdict->confirmation.status == FINDING_CONFIRMED)
        verdict->confirmation.status = FINDING_UNCONFIRMED;
    if (!verdict->run && verdict->findings.count &&
        verdict->findings.items[0]->status == FINDING_DISPUTED)
        verdict->confirmation.status = FINDING_DISPUTED;
    if (!inquiry->trusted_only || (kind == AFFECTED && verdict->counts.by_outcome[OUTCOME_PASS]))
        return;
    everyone.trusted_only = false;
    struct counts all = count_all(inquiry->view->arena, inquiry->view->index, &everyone);
    verdict->overruled = kind == AFFECTED ? all.by_outcome[OUTCOME_PASS] : counts_misbehaving(&all);
}

/* Between two versions, a workaround must have been seen with both. */
static void keep_shared(struct seen_workarounds *workarounds, struct seen_workarounds others)
{
    size_t kept = 0;

    for (size_t i = 0; i < workarounds->count; i++) {
        for (size_t k = 0; k < others.count; k++) {
            if (strlist_equal(workarounds->items[i].flags, others.items[k].flags)) {
                workarounds->items[kept++] = workarounds->items[i];
                break;
            }
        }
    }
    workarounds->count = kept;
}

void verdict_add_workarounds(struct setup_verdict *verdict)
{
    struct inquiry *inquiry = verdict->inquiries[0];

    if (verdict->group > GROUP_CONDITIONAL)
        return;
    verdict->workarounds = inquiry_workarounds(inquiry);
    if (verdict->inquiries[1])
        keep_shared(&verdict->workarounds, inquiry_workarounds(verdict->inquiries[1]));

    const struct reproducer *reproducer = inquiry->revision->input.variant->reproducer;
    if (reproducer->cause != CAUSE_TOOLCHAIN_BUG || verdict->outcome == OUTCOME_DIFFERS ||
        reproducer->component == COMPONENT_ASSEMBLER || reproducer->component == COMPONENT_LINKER)
        return;
    const char *version = other_versions_of(inquiry->source, inquiry->trusted_only)->first_fixed;
    const struct inquiry *later = inquire_version(inquiry, version, inquiry->trusted_only);
    if (later && later->group >= GROUP_PASSED_NEARBY)
        verdict->fixed_in = version;
}
