/* Prints the rules of the truth tables, how often planted causes are recovered and bystanders
 * blamed, and the time that large inputs take. The argument is the first seed. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/analysis/wording.h"
#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/findings/analysis.h"
#include "tests/unit/server/support/dealt.h"
#include "tests/unit/server/support/fleet.h"
#include "tests/unit/server/support/truth.h"

enum { FLEETS = 200, MACHINES = 60, FLAG_LISTS = 40, TOOLCHAINS_EACH = 3 };
static const double SHARE_RUN = 0.5, NOISE = 0.02;

static void print_truth_tables(void)
{
    struct arena arena = {0};
    struct truth_tables tables = truth_tables_infer(&arena);
    int failing = 0, outside = 0, passing_inside = 0;

    FOR_EACH (table, tables) {
        printf("%s\n", table->id);
        for (size_t i = 0; i < table->findings->all.count; i++)
            printf("    %s\n", table->findings->all.items[i].text);
        for (size_t i = 0; i < table->findings->unexplained.count; i++)
            printf("    Exception: %s\n", table->findings->unexplained.items[i].text);
        failing += table->failing;
        outside += table->failing_outside;
        passing_inside += table->passing_inside;
    }
    printf("\n%zu truth tables: %d of %d failing rows are exceptions (%.1f%%); rules cover %d "
           "passing rows\n",
           tables.count, outside, failing, 100.0 * outside / failing, passing_inside);
    arena_free(&arena);
}

struct suspicion {
    struct conditions conditions;
    double failed, ran;
};

static void suspect_terms(struct arena *arena, struct map *suspicions, struct terms terms,
                          bool failed)
{
    for (size_t i = 0; i < terms.count; i++) {
        const struct factor *factor = terms.items[i].factor;
        const char *family = factor->within ? terms_value(terms, factor->within) : NULL;
        const char *key = arena_printf(arena, "%s %s %s", factor->name, family ? family : "",
                                       terms.items[i].value);
        struct suspicion *suspicion = map_get(suspicions, key);

        if (!suspicion) {
            suspicion = ARENA_NEW(arena, struct suspicion);
            map_put(arena, suspicions, key, suspicion);
            if (family)
                *LIST_PUSH(arena, &suspicion->conditions) = (struct condition){
                    factor_find(factor->within), .values = strlist_clone(arena, STRLIST(family))};
            *LIST_PUSH(arena, &suspicion->conditions) = (struct condition){
                factor, .values = strlist_clone(arena, STRLIST(terms.items[i].value))};
        }
        suspicion->ran++;
        suspicion->failed += failed;
    }
}

/* The baseline ranks every single value by Ochiai's coefficient, as fault localisation does. Of
 * values that tie for first, it is credited with the one that matches the cause best. */
static void score_baseline(struct fleet *fleet, int *matched, int *recovered)
{
    const struct evidence *evidence = &fleet->evidence;
    struct map suspicions = {0};
    bool matches = false, names = false;
    double top = 0;

    for (size_t i = 0; i < evidence->observations.count; i++) {
        struct setting at = evidence->observations.items[i].setting;
        bool failed = evidence->observations.items[i].outcome != OUTCOME_PASS;

        suspect_terms(fleet->arena, &suspicions, evidence->machines.items[at.machine].terms,
                      failed);
        suspect_terms(fleet->arena, &suspicions, evidence->toolchains.items[at.toolchain], failed);
        suspect_terms(fleet->arena, &suspicions, evidence->builds.items[at.build], failed);
    }
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < suspicions.capacity; i++) {
            const struct suspicion *suspicion = suspicions.slots[i].value;
            double mark = suspicion ? suspicion->failed / sqrt(suspicion->ran) : -1;

            top = fmax(top, mark);
            if (pass && suspicion && mark == top &&
                fleet_overlap(fleet, suspicion->conditions) >= FLEET_OVERLAP_MIN) {
                matches = true;
                names |= fleet_names_cause(fleet, suspicion->conditions);
            }
        }
    *matched += matches;
    *recovered += names;
}

static void print_miss(struct fleet *fleet, const struct findings *findings)
{
    printf("    seed %" PRIu64 ": planted %s\n", fleet->spec.seed,
           words_for_conditions(fleet->arena, fleet->cause));
    for (size_t i = 0; i < findings->all.count; i++)
        printf("        found %s (overlap %.2f)\n", findings->all.items[i].when,
               fleet_overlap(fleet, findings->all.items[i].conditions));
}

static void print_recovery(uint64_t first_seed)
{
    int matched = 0, recovered = 0, baseline_matched = 0, baseline_recovered = 0;

    printf("\nPlanted causes that were missed:\n");
    for (uint64_t i = 0; i < FLEETS; i++) {
        struct arena arena = {0};
        struct fleet *fleet =
            fleet_make(&arena, (struct fleet_spec){first_seed + i, MACHINES, FLAG_LISTS,
                                                   TOOLCHAINS_EACH, 1 + i % 3, NOISE});

        fleet_run_share(fleet, SHARE_RUN);
        const struct findings *findings =
            findings_infer(&arena, &fleet->evidence, &(struct findings_options){0});
        matched += fleet_is_matched(fleet, findings);
        if (fleet_is_recovered(fleet, findings))
            recovered++;
        else
            print_miss(fleet, findings);
        score_baseline(fleet, &baseline_matched, &baseline_recovered);
        arena_free(&arena);
    }
    printf("Of %d fleets from seed %" PRIu64 ", with causes of 1 to 3 factors and 2%% noise:\n"
           "    findings:             %3d recovered, %3d matched whatever the factors named\n"
           "    best single factor:   %3d recovered, %3d matched whatever the factors named\n",
           FLEETS, first_seed, recovered, matched, baseline_recovered, baseline_matched);
}

static void print_false_claims(uint64_t first_seed, size_t machines, double share, double noise)
{
    int claims = 0;
    size_t results = 0;

    for (uint64_t i = 0; i < FLEETS; i++) {
        struct arena arena = {0};
        struct fleet *fleet =
            fleet_make(&arena, (struct fleet_spec){first_seed + i, machines, FLAG_LISTS,
                                                   TOOLCHAINS_EACH, 0, noise});

        fleet_run_share(fleet, share);
        claims +=
            findings_infer(&arena, &fleet->evidence, &(struct findings_options){0})->all.count > 0;
        results += fleet->evidence.observations.count;
        arena_free(&arena);
    }
    printf("    %2zu machine(s), about %4zu results, %2.0f%% noise: a rule in %d of %d fleets\n",
           machines, results / FLEETS, 100 * noise, claims, FLEETS);
}

static void print_bystanders(uint64_t first_seed)
{
    printf("\nThe real reports' toolchains, dealt to %d fleets:\n", FLEETS);
    struct dealt_score score = dealt_fleets_score(first_seed, FLEETS);
    printf("    of %d findings, %d name a bystander, and %d do so without its confounder\n",
           score.findings, score.bystanders, score.unstated);
}

/* Half of the volunteers are trusted, so everything is learnt twice. */
static void print_time(uint64_t seed, size_t toolchains_each, double share)
{
    struct arena arena = {0};
    struct fleet *fleet =
        fleet_make(&arena, (struct fleet_spec){seed, 2000, 200, toolchains_each, 3, NOISE});

    for (size_t i = 0; i < fleet->evidence.machines.count; i++) {
        struct evidence_machine *host = &fleet->evidence.machines.items[i];

        host->trusted = strtol(terms_value(host->terms, "volunteer") + 1, NULL, 10) % 2;
    }
    fleet_run_share(fleet, share);
    int64_t start_ms = clock_ms();
    const struct findings *findings =
        analysis_make(&arena, &fleet->evidence, &(struct analysis_options){0}).findings;
    int64_t took_ms = clock_ms() - start_ms;
    printf("    %7zu results, 2000 machines, %zu toolchains, 200 flag lists: %4" PRId64
           " ms, cause %s\n",
           fleet->evidence.observations.count, fleet->evidence.toolchains.count, took_ms,
           fleet_is_recovered(fleet, findings) ? "recovered" : "missed");
    arena_free(&arena);
}

int main(int argc, char **argv)
{
    int64_t seed = 0;

    if (argc != 2 || !text_to_number(argv[1], 0, INT32_MAX, &seed)) {
        fputs("usage: bench-findings FIRST_SEED\n", stderr);
        return 2;
    }
    print_truth_tables();
    print_bystanders(seed);
    print_recovery(seed);
    printf("\nPure noise:\n");
    print_false_claims(seed, MACHINES, SHARE_RUN, NOISE);
    print_false_claims(seed, MACHINES, SHARE_RUN, 0.3);
    print_false_claims(seed, 10, SHARE_RUN, NOISE);
    print_false_claims(seed, 1, 1, NOISE);
    print_false_claims(seed, 1, 1, 0.3);
    printf("\nTime for one revision:\n");
    print_time(seed, 3, 0.1);
    print_time(seed, 3, 1);
    return 0;
}
