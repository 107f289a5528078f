#include "tests/unit/server/support/campaign.h"

#include "common/base/text.h"
#include "server/directed/rank.h"
#include "server/findings/analysis.h"

enum { MACHINES = 60, FLAG_LISTS = 40, TOOLCHAINS_EACH = 3 };
enum { FIRST_REPORT_RUNS = 8, RUNS_A_VISIT = 4, VISITS_MAX = 300 };

struct visit {
    struct fleet *fleet;
    uint32_t host;
    bool done[TOOLCHAINS_EACH][FLAG_LISTS]; /* by the machine's own numbering of its toolchains */
};

static bool *done_mark(struct visit *visit, struct setting setting)
{
    size_t own = 0;

    while (visit->fleet->machines[visit->host].toolchains.items[own] != setting.toolchain)
        own++;
    return &visit->done[own][setting.build];
}

static struct visit visit_start(struct fleet *fleet, uint32_t host)
{
    struct visit visit = {fleet, host};

    for (size_t i = 0; i < fleet->evidence.observations.count; i++)
        if (fleet->evidence.observations.items[i].setting.machine == host)
            *done_mark(&visit, fleet->evidence.observations.items[i].setting) = true;
    return visit;
}

static size_t run_at_random(struct visit *visit, size_t count)
{
    struct fleet *fleet = visit->fleet;
    struct setting left[TOOLCHAINS_EACH * FLAG_LISTS];
    size_t left_count = 0, runs = 0;

    for (size_t i = 0; i < fleet->settings.count; i++) {
        struct setting setting = fleet->settings.items[i];

        if (setting.machine == visit->host && !*done_mark(visit, setting))
            left[left_count++] = setting;
    }
    for (; runs < count && left_count; runs++) {
        struct setting *chosen = &left[fleet_random(fleet, left_count)];

        fleet_run(fleet, *chosen);
        *chosen = left[--left_count];
    }
    return runs;
}

static uint32_t build_with(const struct fleet *fleet, const char *flags)
{
    uint32_t build = 0;

    while (!text_equal(terms_value(fleet->evidence.builds.items[build], "flags"), flags))
        build++;
    return build;
}

static bool has_done(void *context, size_t toolchain, const char *flags, int threads)
{
    const struct visit *visit = context;

    (void)threads;
    return visit->done[toolchain][build_with(visit->fleet, flags)];
}

static size_t run_as_directed(struct visit *visit, const struct coverage *coverage,
                              struct map lenders)
{
    struct fleet *fleet = visit->fleet;
    const struct fleet_machine *machine = &fleet->machines[visit->host];
    struct terms toolchains[TOOLCHAINS_EACH];
    struct arena scratch = {0};

    for (size_t i = 0; i < machine->toolchains.count; i++)
        toolchains[i] = fleet->evidence.toolchains.items[machine->toolchains.items[i]];
    struct run_options options = {.machine = fleet->evidence.machines.items[visit->host],
                                  .isa = machine->isa,
                                  .toolchains = toolchains,
                                  .toolchain_count = machine->toolchains.count,
                                  .lenders = lenders,
                                  .refuses = has_done,
                                  .context = visit};
    struct directed_runs runs = directed_rank(&scratch, coverage, &options, RUNS_A_VISIT);

    FOR_EACH (run, runs)
        fleet_run(fleet,
                  (struct setting){visit->host, machine->toolchains.items[run->toolchain],
                                   build_with(fleet, strlist_join(&scratch, run->flags, " "))});
    arena_free(&scratch);
    return runs.count;
}

static const struct coverage *passing_reproducer(const struct fleet *fleet)
{
    struct evidence evidence = fleet->evidence;

    evidence.observations.count = evidence.observations.capacity = 0;
    for (size_t i = 0; i < fleet->settings.count; i++)
        *LIST_PUSH(fleet->arena, &evidence.observations) =
            (struct observation){fleet->settings.items[i], OUTCOME_PASS, 1};
    return analysis_make(fleet->arena, &evidence, &(struct analysis_options){0}).coverage;
}

struct fleet *campaign_start(struct arena *arena, uint64_t seed, size_t cause_factors, double noise)
{
    struct fleet *fleet =
        fleet_make(arena, (struct fleet_spec){seed, MACHINES, FLAG_LISTS, TOOLCHAINS_EACH,
                                              cause_factors, noise});
    struct setting first;

    do
        first = fleet->settings.items[fleet_random(fleet, fleet->settings.count)];
    while (!fleet_fails(fleet, first));
    *LIST_PUSH(arena, &fleet->evidence.observations) =
        (struct observation){first, OUTCOME_WRONG, 1};

    struct visit visit = visit_start(fleet, first.machine);
    run_at_random(&visit, FIRST_REPORT_RUNS - 1);
    return fleet;
}

static void note_milestones(const struct fleet *fleet, const struct findings *findings, size_t runs,
                            struct campaign *campaign)
{
    const bool passed[MILESTONES] = {
        findings->all.count > 0,
        findings->all.count == 1 && findings->all.items[0].rules.count == 1 &&
            fleet_names_cause(fleet, findings->all.items[0].conditions),
        fleet_is_recovered(fleet, findings),
    };

    for (enum milestone each = 0; each < MILESTONES; each++)
        if (passed[each] && runs < campaign->runs_to[each])
            campaign->runs_to[each] = runs;
    campaign->reached = passed[MILESTONE_REACHED];
}

struct campaign campaign_run(struct fleet *fleet, bool directed)
{
    struct campaign campaign = {{CAMPAIGN_RUNS_MAX, CAMPAIGN_RUNS_MAX, CAMPAIGN_RUNS_MAX}};
    struct analysis analysis = {0};
    struct map lenders = {0};
    struct arena latest = {0};
    size_t runs = 0;

    lenders_add(fleet->arena, &lenders, passing_reproducer(fleet));
    for (size_t fresh = 1; campaign.visits < VISITS_MAX && runs < CAMPAIGN_RUNS_MAX;
         campaign.visits++) {
        if (fresh) {
            arena_free(&latest);
            analysis = analysis_make(&latest, &fleet->evidence, &(struct analysis_options){0});
            note_milestones(fleet, analysis.findings, runs, &campaign);
        }
        if (campaign.reached)
            break;
        struct visit visit = visit_start(fleet, (uint32_t)fleet_random(fleet, MACHINES));
        fresh = directed ? run_as_directed(&visit, analysis.coverage, lenders)
                         : run_at_random(&visit, RUNS_A_VISIT);
        runs += fresh;
    }
    arena_free(&latest);
    return campaign;
}
