#include "common/analysis/infer/explain.h"

#include <string.h>

#include "common/analysis/infer/permits.h"
#include "common/analysis/infer/verdict.h"
#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

/* A rival may cost this much more to state than the clause, and still be worth a mention. */
static const double RIVAL_EXTRA_BITS = 9;
enum { CONFOUNDERS_MAX = 4 };

static void add_to_series(struct arena *arena, struct version_history *history, const char *version,
                          bool bad)
{
    const char *name = arena_copy(arena, version, strcspn(version, "."));
    struct release_series *last =
        history->series.count ? &history->series.items[history->series.count - 1] : NULL;

    if (last && text_equal(last->name, name))
        last->first_fixed = bad ? NULL : last->first_fixed ? last->first_fixed : version;
    else if (bad)
        *LIST_PUSH(arena, &history->series) = (struct release_series){name, version};
}

static struct version_history trace_versions(struct arena *arena, struct scale *scale,
                                             const struct rule *rule, size_t position)
{
    const struct clause *clause = &rule->clauses[position];
    const struct variable *variable = clause->variable;
    struct version_history history = {variable->factor, arena_strdup(arena, variable->family)};
    struct rule rest = rule_without(rule, position);

    scale_weigh(scale, &rest);
    const struct split *weights = scale_values(scale, variable);
    for (size_t v = 0; v < variable->value_count; v++) {
        bool bad = clause->chosen[v];

        if (!bad && weights[v].good <= weights[v].bad)
            continue;
        const char *version = arena_strdup(arena, variable->values[v].text);
        strlist_add(arena, bad ? &history.bad : &history.good, version);
        add_to_series(arena, &history, version, bad);
        if (bad)
            history.first_fixed = NULL;
        else if (!history.bad.count)
            history.last_good = version;
        else if (!history.first_fixed)
            history.first_fixed = version;
    }
    return history;
}

/* What is known of the failures inside one rule. */
struct inside {
    struct diagnoses diagnoses;
    struct strlist compilers;
    bool separate_assembler; /* whether any of those compilers uses one */
    bool binutils_cleared;   /* whether the manifest blames something else */
};

static struct inside look_inside(const struct lesson *lesson, const struct rule *rule)
{
    const struct survey *survey = lesson->survey;
    struct scale *scale = lesson->scale;
    const struct reproducer *reproducer = survey->variant ? survey->variant->reproducer : NULL;
    struct inside inside = {.binutils_cleared = reproducer &&
                                                reproducer->cause != CAUSE_UNDETERMINED &&
                                                reproducer->component != COMPONENT_ASSEMBLER &&
                                                reproducer->component != COMPONENT_LINKER};

    scale_weigh(scale, rule);
    for (size_t i = 0; i < survey->diagnoses.count; i++) {
        const struct survey_diagnosis *given = &survey->diagnoses.items[i];

        if (given->class == scale->class && scale_covers(scale, survey, given->record) &&
            !lesson->suspects[record_witness(survey, given->record)->machine])
            *LIST_PUSH(scale->arena, &inside.diagnoses) = given;
    }
    for (size_t i = 0; i < survey->parts[SIDE_TOOLCHAIN].count; i++) {
        struct terms terms = survey->parts[SIDE_TOOLCHAIN].items[i];
        const char *compiler = terms_value(terms, "compiler");

        if (!scale->by_part[SIDE_TOOLCHAIN][i].bad || !compiler)
            continue;
        strlist_add_unique(scale->arena, &inside.compilers, compiler);
        inside.separate_assembler |= !text_equal(terms_value(terms, "assembler_version"),
                                                 terms_value(terms, "compiler_version"));
    }
    return inside;
}

/* Whether the variable could be the true cause in the clause's place, for all that is known. */
static bool could_rival(const struct variable *rival, const struct clause *clause,
                        const struct finding *finding, const struct inside *inside)
{
    enum topic topic = rival->traits->topic;

    if (topic == clause->variable->traits->topic || rival->traits->role == ROLE_LAST_RESORT)
        return false;
    /* A diagnosis varied the toolchain and the flags on one machine. */
    if (finding->cause != CAUSE_UNDETERMINED && rival->side != SIDE_HOST &&
        clause->variable->side != SIDE_HOST)
        return false;
    if (topic == TOPIC_ASSEMBLER && !inside->separate_assembler)
        return false;
    bool differs = finding->outcome_class == CLASS_DIFFERS;
    if ((topic == TOPIC_ASSEMBLER || topic == TOPIC_LINKER) &&
        (differs || inside->binutils_cleared))
        return false;
    /* A permit is what makes a result `differs`, and no reason for anything worse. */
    return !text_equal((differs ? clause->variable : rival)->factor->name, "permit");
}

static int64_t errors(struct split total, struct split covered)
{
    return total.bad - covered.bad + covered.good;
}

static void find_confounders(struct arena *arena, struct scale *scale, const struct rule *rule,
                             size_t position, const struct inside *inside, struct finding *finding)
{
    static const struct prices fewest_errors = {100, 100};
    const struct clause *clause = &rule->clauses[position];
    struct fitter *fitter = fitter_make(scale);
    struct rule rest = rule_without(rule, position);
    struct split own = scale_weigh(scale, rule), total = scale_weigh(scale, &rest);
    struct clause rivals[TOPIC_COUNT] = {0};
    struct fit fit;

    if (errors(total, own) >= total.good)
        return;
    for (size_t i = 0; i < scale->space->variables.count; i++) {
        const struct variable *variable = &scale->space->variables.items[i];
        struct clause *best = &rivals[variable->traits->topic];

        if (could_rival(variable, clause, finding, inside) &&
            fit_clause(fitter, variable, fewest_errors, &fit) &&
            errors(total, fit.covered) <= errors(total, own) &&
            fit.clause.bits < (best->variable ? best->bits : clause->bits + RIVAL_EXTRA_BITS))
            *best = fit_keep(fitter, &fit);
    }
    for (size_t topic = 0; topic < TOPIC_COUNT; topic++) {
        if (!rivals[topic].variable || finding->confounders.count == CONFOUNDERS_MAX)
            continue;
        struct confounder *confounder = LIST_PUSH(arena, &finding->confounders);

        confounder->factor = clause->variable->factor;
        confounder->rival = rivals[topic].variable->factor;
        clause_export(arena, clause, &confounder->named);
        clause_export(arena, &rivals[topic], &confounder->instead);
        confounder_put_in_words(arena, confounder);
    }
}

/* A trusted witness stands by the rule unless most of its settings inside the rule pass. */
static void hear_witnesses(const struct lesson *lesson, const struct rule *rule,
                           struct finding *finding)
{
    const struct survey *survey = lesson->survey;
    size_t count = lesson->machines_confirm ? survey->machine_count : survey->volunteer_count;
    struct split *votes = ARENA_ARRAY(lesson->scale->arena, struct split, count);

    scale_weigh(lesson->scale, rule);
    for (size_t i = 0; i < survey->record_count; i++) {
        const struct record *record = &survey->records[i];
        const struct witness *witness = record_witness(survey, record);

        if (scale_covers(lesson->scale, survey, record) && witness->trusted &&
            !lesson->suspects[witness->machine])
            split_add(&votes[lesson->machines_confirm ? witness->machine : witness->volunteer],
                      record_vote(record, finding->outcome_class));
    }
    for (size_t i = 0; i < count; i++) {
        finding->supporting += votes[i].bad > 0 && votes[i].bad >= votes[i].good;
        finding->contradicting += votes[i].good > votes[i].bad;
    }
}

void explain_rule(struct arena *arena, const struct lesson *lesson, size_t index,
                  struct finding *finding)
{
    struct rule fair = lesson->set.rules[index], *rule = &fair;
    struct scale *scale = lesson->scale;

    scale_reset(scale);
    *finding = (struct finding){.outcome_class = scale->class};
    struct strlist permits = permits_name_fairly(scale, rule);
    finding->conditions = rule_export(arena, rule);
    for (size_t i = 0; i < permits.count; i++)
        conditions_add(arena, &finding->conditions, factor_find("permit"), CONDITION_ALL,
                       permits.items[i]);
    hear_witnesses(lesson, rule, finding);

    struct inside inside = look_inside(lesson, rule);
    struct verdict verdict = verdict_reach(lesson->survey, inside.diagnoses);
    finding->cause = verdict.cause;
    finding->component = verdict.component;
    workarounds_attach(arena, lesson->survey, inside.diagnoses, inside.compilers, finding);

    for (size_t i = 0; i < rule->count; i++) {
        const struct variable *variable = rule->clauses[i].variable;

        if (variable->factor->ordered && variable->side != SIDE_BUILD)
            *LIST_PUSH(arena, &finding->versions) = trace_versions(arena, scale, rule, i);
    }
    for (size_t other = 0; other < index; other++)
        scale_remove(scale, &lesson->set.rules[other]);
    for (size_t i = 0; i < rule->count; i++)
        if (!rule->clauses[i].pinned)
            find_confounders(arena, scale, rule, i, &inside, finding);
}
