#include "common/analysis/directed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/infer/study.h"
#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

const char *const aim_names[AIM_COUNT] = {"separate", "settle", "confirm", "narrow", "cover"};

struct planner {
    struct arena *arena;
    const struct findings *findings;
    const struct offer *offer;
    struct parts parts[SIDES];
    /* For each toolchain and build, what it was last worth; 0 if it cannot be asked for. Runs only
     * lose by what is chosen before them, so most need not be appraised again. */
    double *ceilings;
    LIST(struct study *) studies;
};

struct pick {
    size_t at[SIDES];
    double worth;
    struct gain gain; /* from the study that gains most */
};

static void add_study(struct planner *planner, const struct probe *probe)
{
    *LIST_PUSH(planner->arena, &planner->studies) = study_make(
        planner->arena, planner->findings, probe, planner->offer->host.trusted, planner->parts);
}

static struct pick best_pick(const struct planner *planner)
{
    size_t builds = planner->parts[SIDE_BUILD].count;
    struct pick best = {0};

    for (size_t i = 0; i < planner->parts[SIDE_TOOLCHAIN].count * builds; i++) {
        struct pick pick = {{[SIDE_TOOLCHAIN] = i / builds, [SIDE_BUILD] = i % builds}};

        if (planner->ceilings[i] <= best.worth)
            continue;
        for (size_t s = 0; s < planner->studies.count; s++) {
            struct gain gain = study_gain(planner->studies.items[s], pick.at);

            pick.worth += gain.worth;
            if (gain.worth > pick.gain.worth)
                pick.gain = gain;
        }
        planner->ceilings[i] = pick.worth;
        if (pick.worth > best.worth)
            best = pick;
    }
    return best;
}

static void assume_done(struct planner *planner, const size_t at[SIDES])
{
    planner->ceilings[at[SIDE_TOOLCHAIN] * planner->parts[SIDE_BUILD].count + at[SIDE_BUILD]] = 0;
    for (size_t i = 0; i < planner->studies.count; i++)
        study_assume_done(planner->studies.items[i], at);
}

static bool can_execute(const struct offer *offer, struct terms build)
{
    for (size_t i = 0; i < build.count; i++)
        if (text_equal(build.items[i].factor->name, "isa") &&
            !strlist_has(offer->isa, build.items[i].value))
            return false;
    return true;
}

static int threads_of(struct terms build)
{
    const char *threads = terms_value(build, "threads");

    return threads ? (int)strtol(threads, NULL, 10) : 0;
}

/* Whether the other's builds are ones that the variant's own matrix would have, and resolve the
 * same. */
static bool is_built_alike(const struct variant *variant, const struct variant *other)
{
    if (!variant || !other)
        return variant == other;
    return variant->language == other->language && variant->openmp == other->openmp &&
           strlist_equal(variant->required_flags, other->required_flags) &&
           memcmp(variant->axes, other->axes, sizeof variant->axes) == 0 && !other->flag_sets.count;
}

/* A new reproducer has met few compiler families and flag lists. Once it misbehaves, it borrows
 * from the like one that has met most. Returns its own frontier if there is none. */
static const struct frontier *find_lender(const struct planner *planner)
{
    const struct frontier *lender = planner->findings->frontier;

    for (size_t i = 0; i < planner->offer->other_count; i++) {
        const struct findings *other = planner->offer->others[i];

        if (other->frontier->builds.count > lender->builds.count &&
            is_built_alike(planner->findings->variant, other->variant))
            lender = other->frontier;
    }
    return lender;
}

struct known_builds {
    LIST(const struct known_build *) all;
    struct map listed;
};

static void add_builds(const struct planner *planner, const struct frontier *frontier,
                       struct known_builds *builds)
{
    const char *arch = terms_value(planner->offer->host.terms, "arch");

    for (size_t i = 0; i < frontier->builds.count; i++) {
        const struct known_build *known = &frontier->builds.items[i];

        if (!text_equal(known->arch, arch) || !can_execute(planner->offer, known->terms))
            continue;
        const char *key =
            arena_printf(planner->arena, "%s %d %s", known->compiler, threads_of(known->terms),
                         terms_value(known->terms, "flags"));
        if (map_get(&builds->listed, key))
            continue;
        map_put(planner->arena, &builds->listed, key, builds);
        *LIST_PUSH(planner->arena, &builds->all) = known;
    }
}

static void list_candidates(struct planner *planner)
{
    const struct offer *offer = planner->offer;
    const struct frontier *own = planner->findings->frontier, *lender = find_lender(planner);
    struct known_builds known = {0};

    add_builds(planner, own, &known);
    if (lender != own && own->probes.count)
        add_builds(planner, lender, &known);

    size_t count = known.all.count;
    struct terms *builds = ARENA_ARRAY(planner->arena, struct terms, count);
    planner->parts[SIDE_BUILD] = (struct parts){builds, count};
    planner->ceilings = ARENA_ARRAY(planner->arena, double, offer->toolchain_count *count);
    for (size_t b = 0; b < count; b++) {
        builds[b] = known.all.items[b]->terms;
        const char *flags = terms_value(builds[b], "flags");
        int threads = threads_of(builds[b]);

        for (size_t t = 0; t < offer->toolchain_count; t++)
            if (text_equal(known.all.items[b]->compiler,
                           terms_value(offer->toolchains[t], "compiler")) &&
                !(offer->refuses && offer->refuses(offer->context, t, flags, threads)))
                planner->ceilings[t * count + b] = INFINITY;
    }
}

static const char *reason_for(struct arena *arena, const struct pick *pick)
{
    const struct confounder *confounder = pick->gain.confounder;
    const struct trait *trait = pick->gain.trait;

    if (confounder)
        return arena_printf(arena, "Tells the %s from the %s",
                            topic_nouns[traits_of(confounder->factor)->topic],
                            topic_nouns[traits_of(confounder->rival)->topic]);
    if (pick->gain.aim == AIM_SETTLE)
        return "Helps to settle a dispute";
    if (traits_of(trait->term.factor)->role == ROLE_WITNESS)
        return pick->gain.probe->finding ? "Adds a witness to an unconfirmed finding"
                                         : "Repeats a failure that no finding explains";

    const char *words =
        words_for_value(arena, trait->term.factor, trait->family, trait->term.value);
    const char *with = trait->lacking ? "without" : "with";
    if (pick->gain.aim == AIM_CONFIRM)
        return arena_printf(arena, "Few have tried this %s %s", with, words);
    if (pick->gain.aim == AIM_SEPARATE)
        return arena_printf(arena, "Shows whether the fault comes %s %s", with, words);
    return arena_printf(arena, "Nobody has tried this %s %s", with, words);
}

struct directed_runs directed_rank(struct arena *arena, const struct findings *findings,
                                   const struct offer *offer, size_t max)
{
    struct arena scratch = {0};
    struct terms host = offer->host.terms;
    struct planner planner = {&scratch, findings, offer, {[SIDE_HOST] = {&host, 1}}};
    struct directed_runs runs = {0};

    planner.parts[SIDE_TOOLCHAIN] =
        (struct parts){(struct terms *)offer->toolchains, offer->toolchain_count};
    list_candidates(&planner);
    for (size_t i = 0; i < findings->frontier->probes.count; i++)
        add_study(&planner, &findings->frontier->probes.items[i]);
    add_study(&planner, &findings->frontier->everywhere);

    while (runs.count < max) {
        struct pick pick = best_pick(&planner);

        if (!pick.gain.probe)
            break;
        struct terms build = planner.parts[SIDE_BUILD].items[pick.at[SIDE_BUILD]];
        *LIST_PUSH(arena, &runs) = (struct directed_run){
            pick.at[SIDE_TOOLCHAIN],
            strlist_words(arena, terms_value(build, "flags")),
            threads_of(build),
            pick.gain.aim,
            pick.gain.probe->finding ? arena_strdup(arena, pick.gain.probe->finding->id) : NULL,
            reason_for(arena, &pick),
            pick.worth,
        };
        assume_done(&planner, pick.at);
    }
    arena_free(&scratch);
    return runs;
}
