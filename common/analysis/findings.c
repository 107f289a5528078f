/* Rules are learnt twice. The trusted volunteers' results alone give the rules that two of them
 * stand behind, which nobody else can then move. Everyone's results give rules for the rest. */
#include "common/analysis/findings.h"

#include "common/analysis/infer/explain.h"
#include "common/analysis/infer/frontier.h"
#include "common/analysis/infer/identity.h"
#include "common/analysis/infer/speculate.h"
#include "common/analysis/infer/suspects.h"

/* Whose results are learnt from. */
struct electorate {
    const struct survey *survey;
    const struct space *space;
    bool *suspects; /* for each machine */
    bool all_trusted;
};

struct inference {
    struct arena *arena;
    const struct findings_options *options;
    struct electorate everyone, trusted; /* `trusted.survey` is NULL where it would add nothing */
    struct findings *findings;
    struct suspects suspects;
};

static struct electorate electorate_make(struct arena *arena, const struct evidence *evidence,
                                         bool trusted_only)
{
    const struct survey *survey = survey_make(arena, evidence, trusted_only);
    struct electorate electorate = {survey, space_make(arena, survey),
                                    ARENA_ARRAY(arena, bool, survey->machine_count), true};

    for (size_t i = 0; i < survey->parts[SIDE_HOST].count; i++)
        electorate.all_trusted &= survey->witnesses[i].trusted;
    return electorate;
}

static bool has_failures(const struct survey *survey, enum outcome_class class)
{
    for (size_t i = 0; i < survey->record_count; i++)
        if (record_split(&survey->records[i], class).bad)
            return true;
    return false;
}

/* Whether the rule is only a description of one machine, such as its system and its microcode. */
static bool singles_out_a_machine(const struct lesson *lesson, const struct rule *rule)
{
    const struct survey *survey = lesson->survey;
    const struct witness *only = NULL;
    bool detailed = false;

    for (size_t i = 0; i < rule->count; i++)
        detailed |= rule->clauses[i].variable->traits->role == ROLE_DETAIL;
    if (!detailed)
        return false;
    scale_weigh(lesson->scale, rule);
    for (size_t i = 0; i < survey->record_count; i++) {
        const struct record *record = &survey->records[i];

        if (!record_vote(record, lesson->scale->class).bad ||
            !scale_covers(lesson->scale, survey, record))
            continue;
        if (only && only->machine != record_witness(survey, record)->machine)
            return false;
        only = record_witness(survey, record);
    }
    return true;
}

static struct cover cover_findings(struct arena *arena, const struct survey *survey,
                                   const struct findings *findings, size_t first)
{
    struct cover cover = cover_make(arena, survey);

    for (size_t i = first; i < findings->all.count; i++)
        cover_add(&cover, survey, findings->all.items[i].conditions);
    return cover;
}

/* Learns from what the findings from `first` on leave, with no room for more than a class's most.
 */
static struct lesson study(struct arena *scratch, const struct inference *inference,
                           const struct electorate *electorate, enum outcome_class class,
                           size_t first)
{
    const struct survey *survey = electorate->survey;
    struct cover settled = cover_findings(scratch, survey, inference->findings, first);
    const struct ballot *ballot =
        ballot_make(scratch, survey, class, &(struct exclusions){electorate->suspects, &settled});
    struct lesson lesson = {survey, scale_make(scratch, electorate->space, ballot, class),
                            .suspects = electorate->suspects,
                            .machines_confirm = inference->options->machines_confirm};
    struct rule_set set = learn_rules(survey, lesson.scale);

    for (size_t i = 0; i < set.count; i++)
        if (settled.count + lesson.set.count < FINDINGS_OF_CLASS_MAX &&
            !singles_out_a_machine(&lesson, &set.rules[i]))
            lesson.set.rules[lesson.set.count++] = set.rules[i];
    return lesson;
}

static struct lesson study_without_suspects(struct arena *scratch, struct inference *inference,
                                            const struct electorate *electorate,
                                            enum outcome_class class, size_t first)
{
    const struct survey *survey = electorate->survey;

    suspects_mark(survey, inference->suspects, electorate->suspects);
    struct lesson lesson = study(scratch, inference, electorate, class, first);
    struct cover explained = cover_findings(scratch, survey, inference->findings, first);

    for (size_t i = 0; i < lesson.set.count; i++)
        cover_add(&explained, survey, rule_export(scratch, &lesson.set.rules[i]));
    if (!suspects_find(inference->arena, survey, class, &explained, electorate->suspects,
                       &inference->suspects))
        return lesson;
    arena_free(scratch);
    return study(scratch, inference, electorate, class, first);
}

static enum finding_status status_of(const struct finding *finding, bool all_trusted)
{
    if (finding->contradicting)
        return FINDING_DISPUTED;
    return all_trusted && finding->supporting >= WITNESSES_TO_CONFIRM ? FINDING_CONFIRMED
                                                                      : FINDING_UNCONFIRMED;
}

/* Adds the findings that at least so many trusted witnesses support. */
static void add_findings(struct inference *inference, const struct electorate *electorate,
                         enum outcome_class class, size_t first, int64_t supporters_min)
{
    struct arena scratch = {0};
    struct lesson lesson = study_without_suspects(&scratch, inference, electorate, class, first);

    for (size_t i = 0; i < lesson.set.count; i++) {
        struct finding finding;

        explain_rule(inference->arena, &lesson, i, &finding);
        finding.status = status_of(&finding, electorate->all_trusted);
        if (finding.supporting >= supporters_min)
            *LIST_PUSH(inference->arena, &inference->findings->all) = finding;
    }
    arena_free(&scratch);
}

static void infer_class(struct arena *scratch, struct inference *inference,
                        enum outcome_class class)
{
    const struct survey *survey = inference->everyone.survey;
    struct findings *findings = inference->findings;
    size_t first = findings->all.count;

    if (inference->trusted.survey)
        add_findings(inference, &inference->trusted, class, first, WITNESSES_TO_CONFIRM);
    add_findings(inference, &inference->everyone, class, first, 0);

    size_t count = findings->all.count - first;
    struct class_findings of_class = {class, count ? &findings->all.items[first] : NULL, count,
                                      cover_findings(scratch, survey, findings, first)};
    tally_findings(inference->arena, survey, inference->everyone.suspects, &of_class,
                   &findings->unexplained);
    identify_findings(inference->arena, survey, &of_class, inference->options);
}

const struct findings *findings_infer(struct arena *arena, const struct evidence *evidence,
                                      const struct findings_options *options)
{
    struct arena scratch = {0};
    struct findings *findings = ARENA_NEW(arena, struct findings);
    struct inference inference = {arena, options, electorate_make(&scratch, evidence, false),
                                  .findings = findings};

    if (!inference.everyone.all_trusted) {
        struct electorate trusted = electorate_make(&scratch, evidence, true);

        if (trusted.survey->machine_count >= WITNESSES_TO_CONFIRM)
            inference.trusted = trusted;
    }
    findings->variant = evidence->variant;
    findings->machines_confirm = options->machines_confirm;
    for (enum outcome_class each = 0; each < CLASS_COUNT; each++)
        if (has_failures(inference.everyone.survey, each))
            infer_class(&scratch, &inference, each);
    for (size_t i = 0; i < inference.suspects.count; i++)
        *LIST_PUSH(arena, &findings->suspects) = inference.suspects.items[i];

    const struct electorate *everyone = &inference.everyone;
    struct frontier *frontier = frontier_make(arena, everyone->survey, findings);
    if (!options->undirected)
        speculate(arena, everyone->survey, everyone->space, everyone->suspects, frontier);
    findings->frontier = frontier;
    arena_free(&scratch);
    return findings;
}
