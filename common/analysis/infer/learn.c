#include "common/analysis/infer/learn.h"

#include <math.h>

#include "common/analysis/infer/verdict.h"

/* If one result in fifty is false, a vote is worth log2(49) bits either way. */
static const struct prices TOLERANT = {5.6, 5.6};
/* No number of failures makes up for a pass. */
static const struct prices EXACT = {40, 1e9};

/* A tolerant rule must save this much more than it costs: odds of a thousand to one. */
static const double SIGNIFICANT_BITS = 10;
/* Compilers are deterministic, so an account with no exceptions is believed this much sooner. Each
 * failure that it leaves unexplained is a sign of noise, and takes some of that away. */
static const double EXACTNESS_BITS = 22, UNEXPLAINED_BITS = 8;
static const double EVERYWHERE_SHARE = 0.9;

enum {
    /* A handful is so few cells, of which so many fail, that no failure there is a fluke. */
    HANDFUL_CELLS_MAX = 40,
    HANDFUL_CELLS_A_FAILURE = 10,
    HANDFUL_RULES_MAX = 3,
    /* Elsewhere it takes three to make a rule. */
    SUPPORT_MIN = 3 * VOTE,
    SUPPORT_REPLICATED_MIN = 3 * VOTE / 2, /* two machines that fail in the same cell */
    /* Past both of these, the evidence is plainly too noisy for an exact account. */
    EXACT_CELLS_MAX = 5000,
    EXACT_ERRORS_MAX = 20 * VOTE,
};

struct learner {
    const struct survey *survey;
    struct scale *scale;
    struct fitter *fitter;
    bool handful;
};

/* The bits that it takes to say which of these votes failed. */
static double entropy(struct split split)
{
    double bad = (double)split.bad / VOTE, good = (double)split.good / VOTE;

    if (split.bad <= 0 || split.good <= 0)
        return 0;
    return bad * log2((bad + good) / bad) + good * log2((bad + good) / good);
}

static struct split minus(struct split a, struct split b)
{
    return (struct split){a.bad - b.bad, a.good - b.good};
}

static struct split weigh_all(struct scale *scale)
{
    return scale_weigh(scale, &(struct rule){0});
}

static const struct variable *blamed_variable(const struct learner *learner,
                                              const struct rule *rule)
{
    static const char *const blamed[COMPONENT_COUNT] = {
        [COMPONENT_COMPILER] = "compiler_version",
        [COMPONENT_ASSEMBLER] = "assembler_version",
        [COMPONENT_LINKER] = "linker_version",
        [COMPONENT_DRIVER] = "gpu_driver",
    };
    const struct survey *survey = learner->survey;
    struct diagnoses inside = {0};

    scale_weigh(learner->scale, rule);
    for (size_t i = 0; i < survey->diagnoses.count; i++)
        if (survey->diagnoses.items[i].class == learner->scale->class &&
            scale_covers(learner->scale, survey, survey->diagnoses.items[i].record))
            *LIST_PUSH(learner->scale->arena, &inside) = &survey->diagnoses.items[i];

    struct verdict verdict = verdict_reach(survey, inside);
    if (verdict.cause != CAUSE_TOOLCHAIN_BUG || !blamed[verdict.component])
        return NULL;
    const struct factor *factor = factor_find(blamed[verdict.component]);
    enum side side = side_of(factor);
    struct terms terms = survey->parts[side].items[verdict.example->at[side]];
    return space_find(learner->scale->space, factor,
                      factor->within ? terms_value(terms, factor->within) : NULL);
}

/* Experiments outrank correlation: the part that they blame is named, and whatever only stood in
 * for it then drops out. */
static struct rule heed_experiments(const struct learner *learner, const struct search *search,
                                    struct rule rule)
{
    const struct variable *variable = blamed_variable(learner, &rule);
    struct fit fit;

    if (!variable)
        return rule;
    size_t position = rule_position(&rule, variable);
    if (position == rule.count) {
        if (rule.count == CLAUSES_MAX || !fit_clause(search->fitter, variable, TOLERANT, &fit))
            return rule;
        rule.clauses[rule.count++] = fit_keep(search->fitter, &fit);
    }
    rule.clauses[position].pinned = true;
    return search_polish(search, rule);
}

static bool is_significant(const struct rule *rule, struct split all)
{
    if (!rule->count)
        return (double)all.bad >= EVERYWHERE_SHARE * (double)(all.bad + all.good);
    double saved = entropy(all) - entropy(rule->covered) - entropy(minus(all, rule->covered));
    return rule->covered.bad > rule->covered.good && saved - rule_bits(rule) > SIGNIFICANT_BITS;
}

/* Rules that allow for false results, each of which chance could hardly have made. */
static struct rule_set learn_tolerant(const struct learner *learner)
{
    const struct search search = {learner->scale, learner->fitter, TOLERANT, true};
    struct rule_set set = {0};

    scale_reset(learner->scale);
    while (set.count < FINDINGS_OF_CLASS_MAX) {
        struct split all = weigh_all(learner->scale);
        struct rule rule = search_rule(&search);

        if (!all.bad || !is_significant(&rule, all))
            break;
        set.rules[set.count] = heed_experiments(learner, &search, rule);
        scale_remove(learner->scale, &set.rules[set.count++]);
    }
    return set;
}

/* A cell fails if half its weight says so. The rest is a dispute, which the status shows. */
static void settle_cells(struct scale *scale)
{
    for (size_t i = 0; i < scale->ballot->cell_count; i++) {
        struct weight *weight = &scale->weights[i];

        if (weight->bad >= weight->good)
            weight->good = 0;
        else
            weight->bad = 0;
    }
}

/* With a part for each, a rule can be cut to fit any few failures. Each value of a last resort is
 * such a part. */
static int64_t support_needed(const struct rule *rule, size_t cells)
{
    int64_t parts = 0;

    if (cells == 1)
        return SUPPORT_REPLICATED_MIN;
    for (const struct clause *c = rule->clauses; c < rule->clauses + rule->count; c++) {
        bool by_value = c->variable->traits->role == ROLE_LAST_RESORT;

        parts += !by_value;
        for (size_t v = 0; by_value && v < c->variable->value_count; v++)
            parts += c->chosen[v];
    }
    return parts * VOTE > SUPPORT_MIN ? parts * VOTE : SUPPORT_MIN;
}

/* Rules that cover no passing cell. */
static struct rule_set learn_exact(const struct learner *learner, bool last_resorts)
{
    const struct search search = {learner->scale, learner->fitter, EXACT, last_resorts};

    struct rule_set set = {0};

    scale_reset(learner->scale);
    settle_cells(learner->scale);
    while (set.count < FINDINGS_OF_CLASS_MAX) {
        struct rule rule = search_rule(&search);
        int64_t support = rule.covered.bad;

        if (!support || rule.covered.good)
            break;
        set.rules[set.count] = heed_experiments(learner, &search, rule);
        size_t cells = scale_remove(learner->scale, &set.rules[set.count]);
        if (!learner->handful && support < support_needed(&rule, cells))
            break;
        set.count++;
    }
    return set;
}

/* How well a set of rules accounts for the ballot. */
struct account {
    double bits; /* to state the rules, and then the votes given the rules */
    struct split inside, outside;
};

/* Leaves the working weights with what is outside the rules. */
static struct account take_account(struct scale *scale, const struct rule_set *set)
{
    struct account account = {0};

    scale_reset(scale);
    struct split all = weigh_all(scale);
    for (size_t i = 0; i < set->count; i++) {
        account.bits += rule_bits(&set->rules[i]);
        scale_remove(scale, &set->rules[i]);
    }
    account.outside = weigh_all(scale);
    account.inside = minus(all, account.outside);
    account.bits += entropy(account.inside) + entropy(account.outside);
    return account;
}

static struct rule_set learn_shortest(const struct learner *learner)
{
    struct scale *scale = learner->scale;
    struct rule_set best = learn_tolerant(learner);
    struct account tolerant = take_account(scale, &best);
    int64_t errors = tolerant.inside.good + tolerant.outside.bad;
    double shortest = tolerant.bits;

    if (scale->ballot->cell_count > EXACT_CELLS_MAX && (!errors || errors > EXACT_ERRORS_MAX))
        return best;
    /* One machine has nobody to be outvoted by, so a pass inside a rule refutes it. Exact rules
     * then have only to do better than none. */
    if (learner->survey->machine_count == 1 && tolerant.inside.good)
        shortest = take_account(scale, &(struct rule_set){0}).bits;
    for (int last_resorts = 0; last_resorts <= 1; last_resorts++) {
        struct rule_set exact = learn_exact(learner, last_resorts);
        struct account account = take_account(scale, &exact);
        double doubt = UNEXPLAINED_BITS * (double)account.outside.bad / VOTE;
        double bits = account.bits - fmax(EXACTNESS_BITS - doubt, -SIGNIFICANT_BITS);

        bool settles_handful = learner->handful && !last_resorts && !account.outside.bad &&
                               exact.count <= HANDFUL_RULES_MAX;

        if (exact.count && (bits < shortest || settles_handful)) {
            best = exact;
            shortest = bits;
        }
    }
    return best;
}

static bool holds_reproduced(const struct scale *scale, size_t cell)
{
    return scale->ballot->reproduced[cell] && scale->weights[cell].bad > 0;
}

static size_t count_reproduced(const struct scale *scale)
{
    size_t count = 0;

    for (size_t i = 0; i < scale->ballot->cell_count; i++)
        count += holds_reproduced(scale, i);
    return count;
}

/* A failure that an agent turned on and off by experiment is no noise, however rare it is. */
static void learn_reproduced(const struct learner *learner, struct rule_set *set)
{
    struct scale *scale = learner->scale;
    const struct search search = {scale, learner->fitter, EXACT, true};

    take_account(scale, set);
    settle_cells(scale);
    for (size_t i = 0; i < scale->ballot->cell_count; i++)
        if (!holds_reproduced(scale, i))
            scale->weights[i].bad /= 4;
    for (size_t left = count_reproduced(scale); left && set->count < FINDINGS_OF_CLASS_MAX;) {
        struct rule rule = search_rule(&search);
        size_t before = left;

        if (rule.covered.good)
            break;
        set->rules[set->count] = heed_experiments(learner, &search, rule);
        scale_remove(scale, &set->rules[set->count]);
        left = count_reproduced(scale);
        if (left == before)
            break;
        set->count++;
    }
}

static bool has_pin(const struct rule *rule)
{
    for (size_t i = 0; i < rule->count; i++)
        if (rule->clauses[i].pinned)
            return true;
    return false;
}

/* Later rules can take over all the failures of an earlier one. */
static void drop_idle_rules(struct scale *scale, struct rule_set *set)
{
    for (size_t i = 0; set->count > 1 && i + 1 < set->count;) {
        struct rule_set others = {0};

        for (size_t other = 0; other < set->count; other++)
            if (other != i)
                others.rules[others.count++] = set->rules[other];
        take_account(scale, &others);
        if (scale_weigh(scale, &set->rules[i]).bad || has_pin(&set->rules[i]))
            i++;
        else
            *set = others;
    }
}

/* A rule that was learnt on what others left lacks the versions whose failures they took. */
static void complete_versions(struct scale *scale, struct rule_set *set, struct rule *rule,
                              size_t position)
{
    struct clause *clause = &rule->clauses[position];
    size_t count = clause->variable->value_count;
    struct rule rest = rule_without(rule, position);
    bool *chosen = ARENA_ARRAY(scale->arena, bool, count);

    take_account(scale, set);
    scale_weigh(scale, &rest);
    const struct split *weights = scale_values(scale, clause->variable);
    for (size_t v = 0; v < count; v++)
        chosen[v] = !weights[v].bad && !weights[v].good;

    scale_reset(scale);
    scale_weigh(scale, &rest);
    weights = scale_values(scale, clause->variable);
    for (size_t v = 0; v < count; v++)
        chosen[v] = clause->chosen[v] || (chosen[v] && weights[v].bad && !weights[v].good);
    clause->chosen = chosen;
}

static bool is_handful(const struct ballot *ballot)
{
    size_t failing = 0;

    if (ballot->cell_count > HANDFUL_CELLS_MAX)
        return false;
    for (size_t i = 0; i < ballot->cell_count; i++)
        failing += ballot->weights[i].bad >= ballot->weights[i].good;
    return failing * HANDFUL_CELLS_A_FAILURE >= ballot->cell_count;
}

struct rule_set learn_rules(const struct survey *survey, struct scale *scale)
{
    const struct learner learner = {survey, scale, fitter_make(scale), is_handful(scale->ballot)};
    struct rule_set set = learn_shortest(&learner);

    if (survey->diagnoses.count)
        learn_reproduced(&learner, &set);
    drop_idle_rules(scale, &set);
    for (size_t i = 1; i < set.count; i++)
        for (size_t position = 0; position < set.rules[i].count; position++)
            if (set.rules[i].clauses[position].variable->factor->ordered)
                complete_versions(scale, &set, &set.rules[i], position);
    return set;
}
