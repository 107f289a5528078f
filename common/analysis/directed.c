/* A run teaches most where a rule could be wrong. Inside the rule, that is a run with something
 * that no failure has had. Just outside it, that is a run that differs from the failures in one
 * demand, in a way that nobody has tried. A run that misses two demands teaches nothing. */
#include "common/analysis/directed.h"

#include <stdlib.h>

#include "common/analysis/infer/frontier.h"
#include "common/analysis/infer/wording.h"
#include "common/base/text.h"

const char *const aim_names[AIM_COUNT] = {"separate", "settle", "confirm", "narrow", "cover"};

static const double WORTH_SEPARATING = 30, WORTH_SETTLING = 16, WORTH_CONFIRMING = 12,
                    WORTH_NARROWING = 8, WORTH_COVERING = 3, WORTH_CROSSING = 2;
/* Scales for an untrusted witness, a guess, and news that bears on no rule. */
static const double UNTRUSTED = 0.25, GUESS = 0.25, ELSEWHERE = 0.05;

/* Past these, one more witness changes nothing. */
enum { DISPUTE_WITNESSES_MAX = 7, GUESS_REPEATS_MAX = 3 };

/* What a run, or one part of it, would teach. The rest describes its largest share. */
struct gain {
    double worth, largest;
    enum aim aim;
    const struct trait *trait;
    const struct confounder *confounder;
};

/* A host, toolchain or build, as one probe sees it. */
struct prospect {
    struct trait_list traits;
    uint32_t unmet;
    uint32_t rivals_unmet; /* a bit for each confounder whose conditions it does not meet */
    struct gain gains[REGIONS];
};

struct study {
    const struct probe *probe;
    struct prospect *prospects[SIDES];
    struct map asked;            /* from a trait's key to a bit for each region */
    uint32_t separated[REGIONS]; /* a bit for each confounder */
};

struct planner {
    struct arena *arena;
    const struct findings *findings;
    const struct offer *offer;
    struct parts parts[SIDES];
    bool *open; /* for each toolchain and build: whether it can still be asked for */
    LIST(struct study) studies;
};

struct pick {
    size_t at[SIDES];
    double worth;
    struct gain gain; /* from the study that gains most */
    const struct probe *probe;
};

static void gain_add(struct gain *sum, struct gain more)
{
    double worth = sum->worth + more.worth;

    if (more.largest > sum->largest)
        *sum = more;
    sum->worth = worth;
}

static struct gain gain_of(double worth, enum aim aim, const struct trait *trait)
{
    return (struct gain){worth, worth, aim, trait};
}

static uint32_t times_tried(const struct study *study, const struct trait *trait, size_t region)
{
    const struct experience *known = map_get(&study->probe->experience, trait->key);
    const uint32_t *asked = map_get(&study->asked, trait->key);

    return (known ? known->settings[region] : 0) + (asked ? *asked >> region & 1 : 0);
}

static struct gain gain_as_witness(const struct planner *planner, const struct study *study,
                                   const struct trait *trait)
{
    const struct finding *finding = study->probe->finding;
    bool by_machine = planner->findings->machines_confirm || !finding;
    double scale = planner->offer->host.trusted ? 1 : UNTRUSTED;

    if (!text_equal(trait->term.factor->name, by_machine ? "machine" : "volunteer"))
        return (struct gain){0};
    if (finding && finding->status == FINDING_DISPUTED)
        return gain_of(finding->supporting + finding->contradicting < DISPUTE_WITNESSES_MAX
                           ? scale * WORTH_SETTLING
                           : 0,
                       AIM_SETTLE, trait);

    /* Untrusted witnesses cannot confirm, so a second is all that is worth asking for. */
    bool wanted =
        !finding ? study->probe->demand_count && study->probe->settings < GUESS_REPEATS_MAX
                 : finding->status == FINDING_UNCONFIRMED &&
                       (planner->offer->host.trusted || finding->inside.failing_volunteers < 2);
    return gain_of(wanted ? scale * WORTH_CONFIRMING : 0, AIM_CONFIRM, trait);
}

static struct gain gain_from_trait(const struct planner *planner, const struct study *study,
                                   const struct trait *trait, size_t region)
{
    const struct factor *factor = trait->term.factor;
    const struct probe *probe = study->probe;
    enum role role = traits_of(factor)->role;
    bool idle_guess = !probe->finding && probe->demand_count && planner->findings->all.count;

    if (times_tried(study, trait, region))
        return (struct gain){0};
    if (role == ROLE_WITNESS)
        return region == REGION_INSIDE ? gain_as_witness(planner, study, trait) : (struct gain){0};
    if (idle_guess)
        return (struct gain){0};
    if (region == REGION_INSIDE)
        return gain_of(role == ROLE_PLAIN ? WORTH_COVERING : 0, AIM_COVER, trait);

    const struct factor *demanded = probe->demands[region].factor;
    if (factor == demanded && !factor->values)
        return gain_of(WORTH_NARROWING, AIM_NARROW, trait);
    /* The demand may only stand in for this trait, which failures have and no near miss has. */
    if (role == ROLE_PLAIN && side_of(factor) == side_of(demanded) &&
        times_tried(study, trait, REGION_INSIDE))
        return gain_of(WORTH_CROSSING, AIM_SEPARATE, trait);
    return (struct gain){0};
}

static void appraise(const struct planner *planner, struct study *study)
{
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < planner->parts[side].count; i++) {
            struct prospect *prospect = &study->prospects[side][i];

            for (size_t region = 0; region < REGIONS; region++) {
                bool reachable = prospect->unmet ? region == region_of(prospect->unmet)
                                                 : region == REGION_INSIDE ||
                                                       region < study->probe->demand_count;

                prospect->gains[region] = (struct gain){0};
                for (size_t t = 0; reachable && t < prospect->traits.count; t++)
                    gain_add(&prospect->gains[region],
                             gain_from_trait(planner, study, &prospect->traits.items[t], region));
            }
        }
}

static void add_study(struct planner *planner, const struct probe *probe)
{
    struct study *study = LIST_PUSH(planner->arena, &planner->studies);

    study->probe = probe;
    for (enum side side = 0; side < SIDES; side++) {
        study->prospects[side] =
            ARENA_ARRAY(planner->arena, struct prospect, planner->parts[side].count);
        for (size_t i = 0; i < planner->parts[side].count; i++) {
            struct terms terms = planner->parts[side].items[i];
            struct prospect *prospect = &study->prospects[side][i];

            *prospect = (struct prospect){traits_list(planner->arena, probe, side, terms),
                                          probe_unmet(probe, side, terms)};
            for (size_t c = 0; probe->finding && c < probe->finding->confounders.count; c++)
                if (!conditions_met(probe->finding->confounders.items[c].instead, side, terms))
                    prospect->rivals_unmet |= (uint32_t)1 << c;
        }
    }
    appraise(planner, study);
}

static size_t region_at(const struct study *study, const size_t at[SIDES])
{
    uint32_t unmet = 0;

    for (enum side side = 0; side < SIDES; side++)
        unmet |= study->prospects[side][at[side]].unmet;
    return region_of(unmet);
}

/* A bit for each confounder that predicts another outcome for this run than the rule does. */
static uint32_t separated_at(const struct study *study, const size_t at[SIDES], size_t region)
{
    const struct finding *finding = study->probe->finding;
    uint32_t rivals_unmet = 0, separated = 0;

    for (enum side side = 0; side < SIDES; side++)
        rivals_unmet |= study->prospects[side][at[side]].rivals_unmet;
    if (region == REGION_INSIDE)
        return rivals_unmet;
    for (size_t c = 0; finding && c < finding->confounders.count; c++)
        if (finding->confounders.items[c].factor == study->probe->demands[region].factor)
            separated |= ~rivals_unmet & (uint32_t)1 << c;
    return separated;
}

static struct gain gain_at(const struct study *study, const size_t at[SIDES])
{
    const struct probe *probe = study->probe;
    size_t region = region_at(study, at);
    struct gain gain = {0};

    if (region == REGIONS)
        return gain;
    for (enum side side = 0; side < SIDES; side++)
        gain_add(&gain, study->prospects[side][at[side]].gains[region]);

    uint32_t separated = separated_at(study, at, region) & ~study->separated[region];
    if (separated && probe->finding)
        gain_add(&gain,
                 (struct gain){WORTH_SEPARATING, WORTH_SEPARATING, AIM_SEPARATE, NULL,
                               &probe->finding->confounders.items[__builtin_ctz(separated)]});
    gain.worth *= probe->finding ? 1 : probe->demand_count ? GUESS : ELSEWHERE;
    return gain;
}

static struct pick best_pick(const struct planner *planner)
{
    size_t builds = planner->parts[SIDE_BUILD].count;
    struct pick best = {0};

    for (size_t i = 0; i < planner->parts[SIDE_TOOLCHAIN].count * builds; i++) {
        struct pick pick = {{[SIDE_TOOLCHAIN] = i / builds, [SIDE_BUILD] = i % builds}};

        for (size_t s = 0; planner->open[i] && s < planner->studies.count; s++) {
            struct gain gain = gain_at(&planner->studies.items[s], pick.at);

            pick.worth += gain.worth;
            if (gain.worth > pick.gain.worth) {
                pick.gain = gain;
                pick.probe = planner->studies.items[s].probe;
            }
        }
        if (pick.worth > best.worth)
            best = pick;
    }
    return best;
}

static void assume_done(struct planner *planner, const size_t at[SIDES])
{
    planner->open[at[SIDE_TOOLCHAIN] * planner->parts[SIDE_BUILD].count + at[SIDE_BUILD]] = false;
    for (size_t s = 0; s < planner->studies.count; s++) {
        struct study *study = &planner->studies.items[s];
        size_t region = region_at(study, at);

        if (region == REGIONS)
            continue;
        study->separated[region] |= separated_at(study, at, region);
        for (enum side side = 0; side < SIDES; side++) {
            struct trait_list traits = study->prospects[side][at[side]].traits;

            for (size_t t = 0; t < traits.count; t++) {
                uint32_t *asked = map_get(&study->asked, traits.items[t].key);

                if (!asked) {
                    asked = ARENA_NEW(planner->arena, uint32_t);
                    map_put(planner->arena, &study->asked, traits.items[t].key, asked);
                }
                *asked |= (uint32_t)1 << region;
            }
        }
        appraise(planner, study);
    }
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
                  offer->refuses(offer->context, t, terms_value(builds[b], "flags")));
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
    if (pick->gain.aim == AIM_CONFIRM)
        return pick->probe->finding ? "Adds a witness to an unconfirmed finding"
                                    : "Repeats a failure that no finding explains";

    const char *words =
        words_for_value(arena, trait->term.factor, trait->family, trait->term.value);
    const char *with = trait->lacking ? "without" : "with";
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

        if (!pick.probe)
            break;
        struct terms build = planner.parts[SIDE_BUILD].items[pick.at[SIDE_BUILD]];
        const char *threads = terms_value(build, "threads");
        *LIST_PUSH(arena, &runs) = (struct directed_run){
            pick.at[SIDE_TOOLCHAIN],
            strlist_words(arena, terms_value(build, "flags")),
            threads ? (int)strtol(threads, NULL, 10) : 0,
            pick.gain.aim,
            pick.probe->finding ? arena_strdup(arena, pick.probe->finding->id) : NULL,
            reason_for(arena, &pick),
            pick.worth,
        };
        assume_done(&planner, pick.at);
    }
    arena_free(&scratch);
    return runs;
}
