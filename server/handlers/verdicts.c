/* Results with the very setup decide. Without any, a finding whose conditions the setup meets makes
 * it affected. Nothing but passing results ever makes it "not affected". */
#include "server/handlers/verdicts.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "server/handlers/show.h"
#include "server/web/url.h"

/* Worst first. */
enum verdict { AFFECTED, UNTESTED, NOT_AFFECTED, VERDICT_COUNT };
static const char *const verdict_names[VERDICT_COUNT] = {"affected", "untested", "not-affected"};

/* The results that speak for a setup, counted by revision id. */
struct source {
    struct filter filter;
    const struct counts *by_revision;
};

struct inquiry {
    const struct view *view;
    const struct listing *findings;
    const struct setup *setup;
    /* By whether the variant needs a GPU. Vendors backport fixes, so results of the same build of
     * the compiler come before those of the same version. */
    struct source same_build[2], same_version[2];
    struct source same_family;
    struct source fewer_flags; /* failures of the same compiler with some of the flags */
};

static struct source count_source(const struct view *view, struct filter filter)
{
    return (struct source){
        filter, count_margins(view->arena, view->index, &filter, DIMENSION_BIT(DIMENSION_REVISION))
                    .of[DIMENSION_REVISION]};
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

static uint32_t count_evidence(const struct counts *counts)
{
    return counts_total(counts) - counts->by_outcome[OUTCOME_BUILD_ERROR] -
           counts->by_outcome[OUTCOME_SKIPPED];
}

/* One variant's case. The reproducer's is that of its worst variant. */
struct answer {
    enum verdict verdict;
    const char *basis;
    enum outcome outcome;
    const char *doubt;      /* why it is untested, where there is more to say */
    bool concerns_compiler; /* some compiler of its family has been given the variant */
    struct filter filter;
    struct counts counts;
    LIST(const struct listed_finding *) findings;
};

/* Whether every member of the dimension that the setup could mean meets the finding's conditions.
 * One that nobody has run meets them only if they say nothing about the dimension. */
static bool dimension_meets(const struct view *view, const struct filter *setup,
                            const struct filter *conditions, enum dimension dimension)
{
    bool constrained = false, any = false;

    for (size_t i = 0; i < conditions->clauses.count; i++)
        constrained |= factor_dimension(conditions->clauses.items[i].factor) == dimension;
    for (uint32_t id = 0; constrained && id < view->dictionary->members[dimension].count; id++) {
        const struct member *member = dictionary_member(view->dictionary, dimension, id);

        if (!member || member->hidden || !filter_admits(setup, view->dictionary, dimension, member))
            continue;
        if (!filter_admits(conditions, view->dictionary, dimension, member))
            return false;
        any = true;
    }
    return any || !constrained;
}

/* A finding reaches a setup that has no results of its own if the same compiler and flags fell
 * under it elsewhere, and the rest of the setup meets its conditions. */
static bool finding_reaches(const struct inquiry *inquiry, const struct listed_finding *finding,
                            const struct filter *whole, struct filter *evidence)
{
    const struct view *view = inquiry->view;
    struct setup core = {.toolchain.compiler = inquiry->setup->toolchain.compiler,
                         .has_flags = inquiry->setup->has_flags,
                         .flags = setup_bearing_flags(view->arena, inquiry->setup->flags)};

    *evidence = listed_failures(view->arena, setup_filter(view, &core, false), finding);
    return dimension_meets(view, whole, &finding->filter, DIMENSION_ENVIRONMENT) &&
           dimension_meets(view, whole, &finding->filter, DIMENSION_TOOLCHAIN) &&
           find_any(view->index, evidence);
}

static void add_findings(const struct inquiry *inquiry, const struct member *revision,
                         struct answer *answer)
{
    const struct view *view = inquiry->view;
    struct filter whole = answer->filter, evidence;

    for (size_t i = 0; i < inquiry->findings->count; i++) {
        const struct listed_finding *finding = &inquiry->findings->items[i];

        if (finding->revision != revision)
            continue;
        if (text_equal(answer->basis, "results")) {
            evidence = listed_failures(view->arena, whole, finding);
            if (!find_any(view->index, &evidence))
                continue;
        } else if (!finding_reaches(inquiry, finding, &whole, &evidence)) {
            continue;
        } else if (!answer->basis) {
            *answer = (struct answer){AFFECTED, "finding", .filter = evidence};
            answer->counts = count_all(view->arena, view->index, &evidence);
            answer->outcome = worst_outcome(&answer->counts);
        }
        *LIST_PUSH(view->arena, &answer->findings) = finding;
    }
}

/* Whether the passes include flags with which some finding saw others fail. */
static bool passes_where_others_fail(const struct inquiry *inquiry, const struct member *revision,
                                     struct filter results)
{
    struct arena *arena = inquiry->view->arena;
    bool any = false;

    for (size_t i = 0; i < inquiry->findings->count; i++) {
        const struct listed_finding *finding = &inquiry->findings->items[i];

        if (finding->revision != revision)
            continue;
        struct filter passes = filter_with_value(arena, results, "outcome", "pass");
        for (size_t k = 0; k < finding->filter.clauses.count; k++) {
            const struct clause *clause = &finding->filter.clauses.items[k];

            if (factor_dimension(clause->factor) == DIMENSION_BUILD)
                passes =
                    filter_with(arena, passes, clause->factor->name, clause->op, clause->values);
        }
        if (!find_any(inquiry->view->index, &passes))
            return false;
        any = true;
    }
    return any;
}

/* Passes clear only the flags that were run, which a question may leave open. */
static const char *doubt_passes(const struct inquiry *inquiry, const struct member *revision,
                                struct filter results)
{
    const struct setup *setup = inquiry->setup;

    if (!setup->has_flags && !passes_where_others_fail(inquiry, revision, results))
        return "It passed with the flags that were tried, but others may bring it out. Give your "
               "flags for an answer.";
    for (size_t i = 0; !setup->cpu && i < setup->flags.count; i++)
        if (text_ends(setup->flags.items[i], "=native"))
            return "It passed on the CPUs that were tried, but these flags make other code for "
                   "each. Give your CPU for an answer.";
    return NULL;
}

static struct answer answer_variant(const struct inquiry *inquiry, const struct member *revision)
{
    bool on_gpu = language_needs_gpu(revision->input.variant->language);
    const struct source *source = &inquiry->same_build[on_gpu];

    if (!source->by_revision || !count_evidence(&source->by_revision[revision->id]))
        source = &inquiry->same_version[on_gpu];
    struct answer answer = {
        .verdict = UNTESTED,
        .filter = filter_with_revision(inquiry->view->arena, source->filter, revision),
        .counts = source->by_revision[revision->id],
    };
    if (count_evidence(&answer.counts)) {
        answer.outcome = worst_outcome(&answer.counts);
        answer.verdict = answer.outcome == OUTCOME_PASS ? NOT_AFFECTED : AFFECTED;
        answer.basis = "results";
    }
    if (answer.verdict == NOT_AFFECTED)
        answer.doubt = doubt_passes(inquiry, revision, answer.filter);
    else
        add_findings(inquiry, revision, &answer);
    if (answer.doubt) {
        answer.verdict = UNTESTED;
        answer.basis = NULL;
    } else if (answer.verdict == UNTESTED && inquiry->fewer_flags.by_revision &&
               counts_total(&inquiry->fewer_flags.by_revision[revision->id])) {
        answer.doubt = "Nobody has run it with these flags, but it fails with this compiler and "
                       "some of them. Check it yourself.";
    }
    answer.concerns_compiler = counts_total(&inquiry->same_family.by_revision[revision->id]) > 0;
    return answer;
}

static bool is_worse(const struct answer *a, const struct answer *b)
{
    /* A variant for another compiler is untested too, but says nothing about this one. */
    if (a->concerns_compiler != b->concerns_compiler)
        return a->concerns_compiler;
    if (a->verdict != b->verdict)
        return a->verdict < b->verdict;
    return a->outcome > b->outcome;
}

static struct answer answer_reproducer(const struct inquiry *inquiry,
                                       const struct reproducer *reproducer)
{
    const struct dictionary *dictionary = inquiry->view->dictionary;
    struct answer worst = {UNTESTED};

    for (uint32_t id = 0; id < dictionary->members[DIMENSION_REVISION].count; id++) {
        const struct member *revision = dictionary_member(dictionary, DIMENSION_REVISION, id);

        if (!revision || revision->state != REVISION_CURRENT ||
            revision->input.variant->reproducer != reproducer)
            continue;
        struct answer answer = answer_variant(inquiry, revision);
        if (!worst.filter.clauses.count || is_worse(&answer, &worst))
            worst = answer;
    }
    return worst;
}

static const char *share(struct arena *arena, uint32_t some, uint32_t runs)
{
    if (runs == 1)
        return "the only run";
    return arena_printf(arena, "%" PRIu32 " of %" PRIu32 " runs", some, runs);
}

static const char *explain(struct arena *arena, const struct answer *answer)
{
    uint32_t runs = count_evidence(&answer->counts);
    uint32_t passes = answer->counts.by_outcome[OUTCOME_PASS];

    if (answer->verdict == UNTESTED)
        return answer->doubt ? answer->doubt
                             : "Nobody has run it with this setup, which says nothing either way.";
    if (answer->verdict == NOT_AFFECTED)
        return arena_printf(arena, "It passed in %s with this setup.", share(arena, passes, runs));
    if (text_equal(answer->basis, "finding"))
        return "Nobody has run it with this very setup, but it misbehaved with this compiler "
               "under conditions that the setup meets.";
    return arena_printf(arena, "It %s in %s with this setup.%s",
                        answer->outcome == OUTCOME_DIFFERS ? "gave other, permitted values"
                                                           : "misbehaved",
                        share(arena, runs - passes, runs),
                        passes ? " The rest passed, so it may depend on something that the "
                                 "question leaves open."
                               : "");
}

static void add_workaround(json_t *list, json_t *flags, json_int_t machines)
{
    json_t *earlier;
    size_t i;

    json_array_foreach (list, i, earlier)
        if (json_equal(json_object_get(earlier, "flags"), flags))
            return;
    if (json_array_size(flags))
        json_array_append_new(list, json_pack("{s:O, s:b, s:I}", "flags", flags, "verified",
                                              machines > 0, "machines", machines));
}

/* Those that agents verified, then the manifest's for this compiler. */
static json_t *show_workarounds(const struct inquiry *inquiry, const struct reproducer *reproducer,
                                const struct answer *answer)
{
    json_t *list = json_array(), *workaround;
    size_t k;

    for (size_t i = 0; i < answer->findings.count; i++)
        json_array_foreach (json_object_get(answer->findings.items[i]->json, "workarounds"), k,
                            workaround)
            if (json_is_true(json_object_get(workaround, "verified")))
                add_workaround(list, json_object_get(workaround, "flags"),
                               json_integer_value(json_object_get(workaround, "machines")));
    for (size_t i = 0; answer->verdict == AFFECTED && i < reproducer->remedies.count; i++) {
        const struct remedy *remedy = &reproducer->remedies.items[i];
        json_t *flags = json_from_strlist(remedy->flags);

        if (compilers_include(remedy->compilers, inquiry->setup->toolchain.compiler.family))
            add_workaround(list, flags, 0);
        json_decref(flags);
    }
    return list;
}

static json_t *show_answer(const struct inquiry *inquiry, const struct reproducer *reproducer,
                           const struct answer *answer)
{
    struct arena *arena = inquiry->view->arena;
    struct filter alike =
        filter_with_value(arena, answer->filter, "outcome", outcome_names[answer->outcome]);
    struct id_list example = {0};
    json_t *findings = json_array();

    if (answer->basis)
        example = find_newest(arena, inquiry->view->index, &alike, UINT32_MAX, 1);
    for (size_t i = 0; i < answer->findings.count; i++)
        json_array_append_new(findings,
                              json_pack("{s:s, s:O}", "id", answer->findings.items[i]->id, "text",
                                        json_object_get(answer->findings.items[i]->json, "text")));
    return json_pack("{s:s, s:s, s:s, s:s, s:s?, s:s?, s:s, s:o, s:s, s:o?, s:o, s:o}",
                     "reproducer", reproducer->id, "title", reproducer->title, "cause",
                     cause_names[reproducer->cause], "verdict", verdict_names[answer->verdict],
                     "outcome", answer->verdict == AFFECTED ? outcome_names[answer->outcome] : NULL,
                     "basis", answer->basis, "reason", explain(arena, answer), "counts",
                     show_counts(&answer->counts), "query", url_query_of(arena, &answer->filter),
                     "example", example.count ? json_integer(example.items[0]) : NULL, "findings",
                     findings, "workarounds", show_workarounds(inquiry, reproducer, answer));
}

json_t *verdicts_show(const struct view *view, const struct listing *findings,
                      const struct setup *setup)
{
    const struct catalogue *catalogue = &view->dictionary->catalogue;
    const char *build = setup->toolchain.compiler.build;
    struct inquiry inquiry = {view, findings, setup};
    struct answer *answers = ARENA_ARRAY(view->arena, struct answer, catalogue->reproducers.count);
    json_t *list = json_array();

    inquiry.same_family =
        count_source(view, filter_with_value(view->arena, (struct filter){0}, "compiler",
                                             setup->toolchain.compiler.family));
    if (setup->has_flags)
        inquiry.fewer_flags = count_source(view, setup_failures_with_fewer_flags(view, setup));
    for (int on_gpu = 0; on_gpu < 2; on_gpu++) {
        struct filter filter = setup_filter(view, setup, on_gpu);

        inquiry.same_version[on_gpu] = count_source(view, filter);
        if (build)
            inquiry.same_build[on_gpu] =
                count_source(view, filter_with_value(view->arena, filter, "compiler_build", build));
    }
    for (size_t i = 0; i < catalogue->reproducers.count; i++)
        answers[i] = answer_reproducer(&inquiry, catalogue->reproducers.items[i]);
    for (enum verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        for (size_t i = 0; i < catalogue->reproducers.count; i++)
            if (answers[i].verdict == verdict)
                json_array_append_new(
                    list, show_answer(&inquiry, catalogue->reproducers.items[i], &answers[i]));
    return list;
}
