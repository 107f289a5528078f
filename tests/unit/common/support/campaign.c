#include "tests/unit/common/support/campaign.h"

#include "common/analysis/directed.h"
#include "common/base/text.h"

enum { MACHINES = 60, FLAG_LISTS = 40, TOOLCHAINS_EACH = 3 };
enum { FIRST_REPORT_RUNS = 8, RUNS_A_VISIT = 4, VISITS_MAX = 1000 };

static size_t run_at_random(struct fleet *fleet, bool *done, uint32_t host, size_t count)
{
    struct arena scratch = {0};
    LIST(size_t) left = {0};
    size_t runs = 0;

    for (size_t i = 0; i < fleet->settings.count; i++)
        if (fleet->settings.items[i].host == host && !done[i])
            *LIST_PUSH(&scratch, &left) = i;
    for (; runs < count && left.count; runs++) {
        size_t *chosen = &left.items[fleet_random(fleet, left.count)];

        done[*chosen] = true;
        fleet_run(fleet, fleet->settings.items[*chosen]);
        *chosen = left.items[--left.count];
    }
    arena_free(&scratch);
    return runs;
}

static size_t run_as_directed(struct fleet *fleet, const struct findings *findings, uint32_t host)
{
    const struct fleet_machine *machine = &fleet->machines[host];
    const struct evidence *evidence = &fleet->evidence;
    struct terms toolchains[TOOLCHAINS_EACH];
    struct arena scratch = {0};

    for (size_t i = 0; i < machine->toolchains.count; i++)
        toolchains[i] = evidence->toolchains.items[machine->toolchains.items[i]];
    struct offer offer = {
        evidence->hosts.items[host], machine->isa,           toolchains,
        machine->toolchains.count,   evidence->builds.items, evidence->builds.count};
    struct directed_runs runs = directed_rank(&scratch, findings, &offer, RUNS_A_VISIT);

    for (size_t i = 0; i < runs.count; i++) {
        const char *flags = strlist_join(&scratch, runs.items[i].flags, " ");
        struct setting setting = {host, machine->toolchains.items[runs.items[i].toolchain]};

        while (!text_equal(terms_value(evidence->builds.items[setting.build], "flags"), flags))
            setting.build++;
        fleet_run(fleet, setting);
    }
    arena_free(&scratch);
    return runs.count;
}

static void make_first_report(struct fleet *fleet, bool *done)
{
    size_t first = fleet_random(fleet, fleet->settings.count);

    while (!fleet_fails(fleet, fleet->settings.items[first]))
        first = fleet_random(fleet, fleet->settings.count);
    done[first] = true;
    *LIST_PUSH(fleet->arena, &fleet->evidence.observations) =
        (struct observation){fleet->settings.items[first], OUTCOME_WRONG, 1};
    run_at_random(fleet, done, fleet->settings.items[first].host, FIRST_REPORT_RUNS - 1);
}

struct campaign campaign_run(uint64_t seed, size_t cause_factors, double noise, bool directed)
{
    struct arena arena = {0}, latest = {0};
    struct fleet *fleet =
        fleet_make(&arena, (struct fleet_spec){seed, MACHINES, FLAG_LISTS, TOOLCHAINS_EACH,
                                               cause_factors, noise});
    bool *done = ARENA_ARRAY(&arena, bool, fleet->settings.count);
    const struct findings *findings = NULL;
    struct campaign campaign = {0};

    make_first_report(fleet, done);
    for (size_t runs = 1; campaign.visits < VISITS_MAX && campaign.runs < CAMPAIGN_RUNS_MAX;
         campaign.visits++) {
        if (runs) {
            arena_free(&latest);
            findings = findings_infer(&latest, &fleet->evidence, &(struct findings_options){0});
            campaign.reached = fleet_is_recovered(fleet, findings);
        }
        if (campaign.reached)
            break;
        uint32_t host = (uint32_t)fleet_random(fleet, MACHINES);
        runs = directed ? run_as_directed(fleet, findings, host)
                        : run_at_random(fleet, done, host, RUNS_A_VISIT);
        campaign.runs += runs;
    }
    arena_free(&latest);
    arena_free(&arena);
    return campaign;
}
