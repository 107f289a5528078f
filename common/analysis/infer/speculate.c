#include "common/analysis/infer/speculate.h"

#include "common/analysis/infer/hunch.h"

/* Hunches cost a thousand passes over the votes, and matter while those are few. A probe without
 * them is studied by what is untried around its rule, which is all the doubt that many votes leave.
 */
enum { RECORDS_MAX = 4000, VARIABLES_MAX = 1000, PROBES_MAX = 4 };

/* Two findings may be halves of one cause. So the failures that only other findings explain still
 * count, but all together for no more than a rule of their own costs. */
enum { OTHERS_WEIGHT_MAX = 2 * VOTE };

static bool probe_covers(const struct probe *probe, const struct space *space, struct spot spot)
{
    for (enum side side = 0; side < SIDES; side++)
        if (probe_unmet(probe, side, space->parts[side].items[spot.at[side]]))
            return false;
    return true;
}

static bool finding_covers(const struct frontier *frontier, const struct scale *scale,
                           struct spot spot)
{
    for (size_t i = 0; i < frontier->probes.count; i++) {
        const struct probe *probe = &frontier->probes.items[i];

        if (probe->finding && probe->class == scale->class &&
            probe_covers(probe, scale->space, spot))
            return true;
    }
    return false;
}

/* Sets the working weights for the probe, and returns its own failures. */
static struct spots weigh_for(const struct frontier *frontier, const struct probe *probe,
                              struct scale *scale)
{
    const struct ballot *ballot = scale->ballot;
    LIST(struct weight *) others = {0};
    struct spots own = {0};
    int64_t others_weight = 0;

    scale_reset(scale);
    for (size_t g = 0; g < ballot->groups.count; g++) {
        const struct group *group = &ballot->groups.items[g];

        for (uint32_t cell = group->first; cell < group->end; cell++) {
            struct spot spot = {{ballot->profiles[cell], group->toolchain, group->build}};
            struct weight *weight = &scale->weights[cell];

            if (weight->bad < weight->good)
                continue;
            if (!probe->finding || probe_covers(probe, scale->space, spot)) {
                *LIST_PUSH(scale->arena, &own) = spot;
            } else if (finding_covers(frontier, scale, spot)) {
                *LIST_PUSH(scale->arena, &others) = weight;
                others_weight += weight->bad;
            }
        }
    }
    for (size_t i = 0; others_weight > OTHERS_WEIGHT_MAX && i < others.count; i++)
        *others.items[i] = (struct weight){
            (int32_t)((int64_t)others.items[i]->bad * OTHERS_WEIGHT_MAX / others_weight)};
    return own;
}

/* Findings come before guesses, and a class with no finding needs only one set of hunches. */
static bool deserves_hunches(const struct frontier *frontier, const struct probe *probe)
{
    for (const struct probe *earlier = frontier->probes.items; earlier < probe; earlier++)
        if (!probe->finding && earlier->class == probe->class)
            return false;
    return true;
}

void speculate(struct arena *arena, const struct survey *survey, const struct space *space,
               const bool *suspects, struct frontier *frontier)
{
    size_t done = 0;

    if (survey->record_count > RECORDS_MAX || space->variables.count > VARIABLES_MAX)
        return;
    for (size_t i = 0; i < frontier->probes.count && done < PROBES_MAX; i++) {
        struct probe *probe = &frontier->probes.items[i];
        struct arena scratch = {0};

        if (!deserves_hunches(frontier, probe))
            continue;
        struct cover none = cover_make(&scratch, survey);
        const struct ballot *ballot =
            ballot_make(&scratch, survey, probe->class, &(struct exclusions){suspects, &none});
        struct scale *scale = scale_make(&scratch, space, ballot, probe->class);

        probe->hunches = hunches_draw(arena, scale, probe, weigh_for(frontier, probe, scale));
        done += probe->hunches != NULL;
        arena_free(&scratch);
    }
}
