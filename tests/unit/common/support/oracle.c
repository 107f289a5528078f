#include "tests/unit/common/support/oracle.h"

#include "common/base/text.h"

enum { ATTEMPTS = 4, CANDIDATES = 24, RUNS_MAX = 16 };

struct oracle {
    struct fleet *fleet;
    size_t given;      /* the observations that it started with */
    const bool *fails; /* for each setting */
};

/* Between 0 and 2. It is RECOVERED only if the cause is. */
static const double RECOVERED = 2;

static double mark_of(const struct fleet *fleet, const struct findings *findings)
{
    if (fleet_is_recovered(fleet, findings))
        return RECOVERED;
    if (findings->all.count != 1)
        return 0;
    struct conditions conditions = findings->all.items[0].conditions;
    return fleet_overlap(fleet, conditions) + fleet_names_cause(fleet, conditions) / 2.0;
}

static const struct findings *infer(struct arena *arena, const struct fleet *fleet)
{
    return findings_infer(arena, &fleet->evidence, &(struct findings_options){.undirected = true});
}

static double mark_now(const struct fleet *fleet)
{
    struct arena scratch = {0};
    double mark = mark_of(fleet, infer(&scratch, fleet));

    arena_free(&scratch);
    return mark;
}

/* Adds the best of some runs: failures, and those that the first finding gets wrong. */
static double add_run(const struct oracle *oracle)
{
    struct fleet *fleet = oracle->fleet;
    struct arena scratch = {0};
    const struct findings *findings = infer(&scratch, fleet);
    const bool *met = findings->all.count
                          ? fleet_meeting(&scratch, fleet, findings->all.items[0].conditions)
                          : oracle->fails;
    LIST(size_t) kinds[3] = {0}; /* failures inside and outside the finding, and passes inside it */

    for (size_t i = 0; i < fleet->settings.count; i++)
        if (oracle->fails[i] || met[i])
            *LIST_PUSH(&scratch, &kinds[oracle->fails[i] ? !met[i] : 2]) = i;

    struct observation *run = LIST_PUSH(fleet->arena, &fleet->evidence.observations), best = {0};
    double best_mark = -1;
    for (size_t i = 0; i < CANDIDATES && best_mark < RECOVERED; i++) {
        size_t kind = i % COUNT_OF(kinds);

        while (!kinds[kind].count)
            kind = (kind + 2) % COUNT_OF(kinds);
        size_t at = kinds[kind].items[fleet_random(fleet, kinds[kind].count)];
        *run = (struct observation){fleet->settings.items[at],
                                    oracle->fails[at] ? OUTCOME_WRONG : OUTCOME_PASS, 1};
        double mark = mark_now(fleet);
        if (mark > best_mark) {
            best_mark = mark;
            best = *run;
        }
    }
    *run = best;
    arena_free(&scratch);
    return best_mark;
}

/* Returns how many of its runs are needed. Inference passes over an observation of no runs. */
static size_t drop_idle_runs(const struct oracle *oracle)
{
    struct evidence *evidence = &oracle->fleet->evidence;
    size_t needed = 0;

    for (size_t i = oracle->given; i < evidence->observations.count; i++) {
        evidence->observations.items[i].runs = 0;
        evidence->observations.items[i].runs = mark_now(oracle->fleet) < RECOVERED;
        needed += evidence->observations.items[i].runs;
    }
    return needed;
}

static size_t attempt(const struct oracle *oracle)
{
    double mark = mark_now(oracle->fleet);

    for (size_t runs = 0; mark < RECOVERED && runs < RUNS_MAX; runs++)
        mark = add_run(oracle);
    size_t needed = mark < RECOVERED ? SIZE_MAX : drop_idle_runs(oracle);
    oracle->fleet->evidence.observations.count = oracle->given;
    return needed;
}

static bool has_failed(const struct fleet *fleet, struct conditions conditions)
{
    for (size_t i = 0; i < fleet->evidence.observations.count; i++) {
        const struct observation *seen = &fleet->evidence.observations.items[i];

        if (seen->outcome != OUTCOME_PASS && fleet_meets(fleet, conditions, seen->setting))
            return true;
    }
    return false;
}

/* The condition's values that have not failed yet, each with more of the cause than can be spared.
 */
static size_t count_values_to_show(const struct fleet *fleet, size_t position)
{
    struct arena scratch = {0};
    struct conditions narrow = {0};
    size_t count = 0;

    for (size_t i = 0; i < fleet->cause.count; i++)
        *LIST_PUSH(&scratch, &narrow) = fleet->cause.items[i];
    struct strlist values = fleet->cause.items[position].values;
    for (size_t v = 0; v < values.count; v++) {
        narrow.items[position].values = strlist_clone(&scratch, STRLIST(values.items[v]));
        count += !has_failed(fleet, narrow) && fleet_overlap(fleet, narrow) > 1 - FLEET_OVERLAP_MIN;
    }
    arena_free(&scratch);
    return count;
}

struct oracle_runs oracle_count(struct fleet *fleet)
{
    const struct oracle oracle = {fleet, fleet->evidence.observations.count,
                                  fleet_meeting(fleet->arena, fleet, fleet->cause)};
    struct oracle_runs runs = {mark_now(fleet) < RECOVERED, SIZE_MAX};

    for (size_t i = 0; i < fleet->cause.count; i++) {
        size_t values = count_values_to_show(fleet, i);

        runs.at_least = values > runs.at_least ? values : runs.at_least;
    }
    for (int i = 0; i < ATTEMPTS && runs.found > runs.at_least; i++) {
        size_t found = attempt(&oracle);

        runs.found = found < runs.found ? found : runs.found;
    }
    return runs;
}
