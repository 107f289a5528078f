#include "common/analysis/directed.h"

#include <stdlib.h>

#include "common/analysis/infer/study.h"
#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

const char *const aim_names[AIM_COUNT] = {"separate", "settle", "confirm", "narrow", "cover"};

struct planner {
    struct arena *arena;
    const struct findings *findings;
    const struct offer *offer;
    struct parts parts[SIDES];
    bool *open; /* for each toolchain and build: whether it can still be asked for */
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

        for (size_t s = 0; planner->open[i] && s < planner->studies.count; s++) {
            struct gain gain = study_gain(planner->studies.items[s], pick.at);

            pick.worth += gain.worth;
            if (gain.worth > pick.gain.worth)
                pick.gain = gain;
        }
        if (pick.worth > best.worth)
            best = pick;
    }
    return best;
}

static void assume_done(struct planner *planner, const size_t at[SIDES])
{
    planner->open[at[SIDE_TOOLCHAIN] * planner->parts[SIDE_BUILD].count + at[SIDE_BUILD]] = false;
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

static bool same_run(struct terms a, struct terms b)
{
    return text_equal(terms_value(a, "flags"), terms_value(b, "flags")) &&
           text_equal(terms_value(a, "threads"), terms_value(b, "threads"));
}

static bool is_offered(const struct offer *offer, struct terms build)
{
    for (size_t i = 0; i < offer->build_count; i++)
        if (same_run(offer->builds[i], build))
            return true;
    return false;
}

static int threads_of(struct terms build)
{
    const char *threads = terms_value(build, "threads");

    return threads ? (int)strtol(threads, NULL, 10) : 0;
}

static void list_candidates(struct planner *planner)
{
    const struct offer *offer = planner->offer;
    const struct frontier *frontier = planner->findings->frontier;
    size_t most = offer->build_count + frontier->builds.count, count = 0;
    struct terms *builds = ARENA_ARRAY(planner->arena, struct terms, most);
    const char **families = ARENA_ARRAY(planner->arena, const char *, most);

    for (size_t i = 0; i < offer->build_count; i++)
        if (build_is_portable(planner->arena, offer->builds[i]) &&
            can_execute(offer, offer->builds[i]))
            builds[count++] = offer->builds[i];
    for (size_t i = 0; i < frontier->builds.count; i++) {
        const struct known_build *known = &frontier->builds.items[i];

        if (text_equal(known->arch, terms_value(offer->host.terms, "arch")) &&
            can_execute(offer, known->terms) && !is_offered(offer, known->terms)) {
            families[count] = known->compiler;
            builds[count++] = known->terms;
        }
    }
    planner->parts[SIDE_BUILD] = (struct parts){builds, count};
    planner->open = ARENA_ARRAY(planner->arena, bool, offer->toolchain_count *count);
    for (size_t t = 0; t < offer->toolchain_count; t++)
        for (size_t b = 0; b < count; b++)
            planner->open[t * count + b] =
                (!families[b] ||
                 text_equal(families[b], terms_value(offer->toolchains[t], "compiler"))) &&
                !(offer->refuses &&
                  offer->refuses(offer->context, t, terms_value(builds[b], "flags"),
                                 threads_of(builds[b])));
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
