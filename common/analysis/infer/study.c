#include "common/analysis/infer/study.h"

#include <math.h>

#include "common/analysis/infer/wager.h"
#include "common/base/text.h"

static const double WORTH_SEPARATING = 30, WORTH_SETTLING = 16, WORTH_CONFIRMING = 12,
                    WORTH_NARROWING = 8, WORTH_COVERING = 16, WORTH_CROSSING = 2,
                    WORTH_REPEATING = 1;
/* Scales for an untrusted witness, a guess, and news that bears on no rule. */
static const double UNTRUSTED = 0.25, GUESS = 0.25, ELSEWHERE = 0.05;

/* A run is worth what it tells of the hunches, and more if it is likely to prove the finding wrong.
 * That goes most for a failure outside it, since a rule lists no value until that has failed. */
static const double WORTH_A_BIT = 20, WORTH_WIDENING = 20, WORTH_REFUTING = 6;
/* Less than this comes from a few stray hunches. */
static const double DOUBT_MIN = 2;
/* What a run must be worth while a rule is young. The later runs of one request are chosen blind to
 * the first one's outcome, so small doubts are better left to the next agent. */
static const double BAR_FIRST = 4, BAR_LATER = 18;
enum { SETTINGS_TO_MATURE = 40 };

/* Past these, one more witness changes nothing. */
enum { DISPUTE_WITNESSES_MAX = 7, TRIES_MAX = 3 };
enum { SETTINGS_A_REPEAT = 7 };

/* A host, toolchain or build, as one probe sees it. */
struct prospect {
    struct trait_list traits;
    uint32_t unmet;
    uint32_t rivals_unmet; /* a bit for each confounder whose conditions it does not meet */
    uint32_t others_met;   /* a bit for each finding that it meets and that would hide this one */
    struct gain gains[REGIONS];
};

struct study {
    struct arena *arena;
    const struct findings *findings;
    bool trusted;              /* the agent */
    const struct parts *parts; /* what it offers, for each side */
    const struct probe *probe;
    struct prospect *prospects[SIDES];
    struct wager *wager;         /* NULL if the probe has no hunches */
    struct gain witness;         /* of any run inside */
    bool begun;                  /* whether a run that bears on the probe is assumed done */
    struct map asked;            /* from a trait's key to a bit for each region */
    uint32_t separated[REGIONS]; /* a bit for each confounder */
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
    const struct experience *known = experience_find(study->probe->experience, trait->key);
    const uint32_t *asked = map_get(&study->asked, trait->key);

    return (known ? known->settings[region] : 0) + (asked ? *asked >> region & 1 : 0);
}

static struct gain gain_as_witness(const struct study *study, const struct trait *trait)
{
    const struct finding *finding = study->probe->finding;
    bool by_machine = study->findings->machines_confirm || !finding;
    double scale = study->trusted ? 1 : UNTRUSTED;

    if (!text_equal(trait->term.factor->name, by_machine ? "machine" : "volunteer"))
        return (struct gain){0};
    if (finding && finding->status == FINDING_DISPUTED)
        return gain_of(finding->supporting + finding->contradicting < DISPUTE_WITNESSES_MAX
                           ? scale * WORTH_SETTLING
                           : 0,
                       AIM_SETTLE, trait);

    /* Untrusted witnesses cannot confirm, so a second is all that is worth asking for. */
    bool wanted = !finding ? study->probe->demand_count && study->probe->settings < TRIES_MAX
                           : finding->status == FINDING_UNCONFIRMED &&
                                 (study->trusted || finding->inside.failing_volunteers < 2);
    return gain_of(wanted ? scale * WORTH_CONFIRMING : 0, AIM_CONFIRM, trait);
}

/* Whether every setting inside the rule has the trait. */
static bool is_constant(const struct probe *probe, const struct trait *trait)
{
    const struct experience *known = experience_find(probe->experience, trait->key);

    return known && known->settings[REGION_INSIDE] == probe->settings;
}

static struct gain gain_from_near_miss(const struct probe *probe, const struct demand *demand,
                                       const struct trait *trait)
{
    const struct factor *factor = trait->term.factor;

    /* Another family is worth one run, and not one for each of its versions. */
    if (text_equal(factor->name, demand->factor->within) ||
        (factor == demand->factor && !factor->values &&
         (!trait->family || strlist_has(demand->conditions.items[0].values, trait->family))))
        return gain_of(WORTH_NARROWING, AIM_NARROW, trait);
    /* The demand may only stand in for this trait, which all failures have and no near miss has. */
    if (traits_of(factor)->role == ROLE_PLAIN && side_of(factor) == side_of(demand->factor) &&
        is_constant(probe, trait))
        return gain_of(WORTH_CROSSING, AIM_SEPARATE, trait);
    return (struct gain){0};
}

/* Breadth comes first. Once a finding has grown, the values that its demands rest on are tried
 * again, since one false result could have put a value in or left it out. */
static struct gain gain_from_repeat(const struct probe *probe, const struct trait *trait,
                                    size_t region, uint32_t tries)
{
    bool demanded = false;

    if (!probe->finding || tries >= TRIES_MAX || tries * SETTINGS_A_REPEAT > probe->settings)
        return (struct gain){0};
    for (size_t d = 0; d < probe->demand_count; d++)
        if (region == d || region == REGION_INSIDE)
            demanded |= gain_from_near_miss(probe, &probe->demands[d], trait).worth > 0 &&
                        (region == d || trait->term.factor == probe->demands[d].factor);
    return gain_of(demanded ? WORTH_REPEATING : 0, AIM_CONFIRM, trait);
}

static struct gain gain_from_trait(const struct study *study, const struct trait *trait,
                                   size_t region)
{
    const struct traits *traits = traits_of(trait->term.factor);
    const struct probe *probe = study->probe;

    uint32_t tries = times_tried(study, trait, region);

    if (tries)
        return gain_from_repeat(probe, trait, region, tries);
    if (traits->role == ROLE_WITNESS)
        return (struct gain){0};
    /* Once there are findings, to look around is the job of the agents' own matrices. */
    if (!probe->finding && study->findings->all.count)
        return (struct gain){0};
    if (region != REGION_INSIDE)
        return gain_from_near_miss(probe, &probe->demands[region], trait);
    /* A factor that is dear to name is one that is seldom to blame. */
    return gain_of(traits->role == ROLE_PLAIN ? WORTH_COVERING / traits->bits : 0, AIM_COVER,
                   trait);
}

static void appraise(struct study *study)
{
    struct trait_list host = study->prospects[SIDE_HOST][0].traits;

    study->witness = (struct gain){0};
    for (size_t t = 0; t < host.count; t++)
        if (!times_tried(study, &host.items[t], REGION_INSIDE))
            gain_add(&study->witness, gain_as_witness(study, &host.items[t]));
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < study->parts[side].count; i++) {
            struct prospect *prospect = &study->prospects[side][i];

            for (size_t region = 0; region < REGIONS; region++) {
                bool reachable = prospect->unmet ? region == region_of(prospect->unmet)
                                                 : region == REGION_INSIDE ||
                                                       region < study->probe->demand_count;

                prospect->gains[region] = (struct gain){0};
                for (size_t t = 0; reachable && t < prospect->traits.count; t++)
                    gain_add(&prospect->gains[region],
                             gain_from_trait(study, &prospect->traits.items[t], region));
            }
        }
}

/* Whether an outcome of one class, where it comes, leaves unknown if the other would have. */
static bool hides(enum outcome_class class, enum outcome_class hidden)
{
    return class == hidden || class == CLASS_COMPILER_CRASH || hidden == CLASS_DIFFERS;
}

static uint32_t others_met(const struct study *study, enum side side, struct terms terms)
{
    uint32_t met = 0, bit = 1;

    for (size_t i = 0; study->wager && i < study->findings->all.count; i++) {
        const struct finding *other = &study->findings->all.items[i];

        if (other == study->probe->finding || !hides(other->outcome_class, study->probe->class))
            continue;
        met |= conditions_met(other->conditions, side, terms) ? bit : 0;
        bit <<= 1;
    }
    return met;
}

struct study *study_make(struct arena *arena, const struct findings *findings,
                         const struct probe *probe, bool trusted, const struct parts parts[SIDES])
{
    struct study *study = ARENA_NEW(arena, struct study);

    *study = (struct study){arena, findings, trusted, parts, probe};
    study->wager = probe->hunches ? wager_make(arena, probe->hunches, parts) : NULL;
    for (enum side side = 0; side < SIDES; side++) {
        study->prospects[side] = ARENA_ARRAY(arena, struct prospect, study->parts[side].count);
        for (size_t i = 0; i < study->parts[side].count; i++) {
            struct terms terms = study->parts[side].items[i];
            struct prospect *prospect = &study->prospects[side][i];

            *prospect = (struct prospect){traits_list(arena, probe, side, terms),
                                          probe_unmet(probe, side, terms),
                                          .others_met = others_met(study, side, terms)};
            for (size_t c = 0; probe->finding && c < probe->finding->confounders.count; c++)
                if (!conditions_met(probe->finding->confounders.items[c].instead, side, terms))
                    prospect->rivals_unmet |= (uint32_t)1 << c;
        }
    }
    appraise(study);
    return study;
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

/* What the open questions ask for by name: a witness, or a run that parts a rule from its rival. */
static struct gain gain_from_questions(const struct study *study, const size_t at[SIDES],
                                       size_t region)
{
    const struct finding *finding = study->probe->finding;
    struct gain gain = region == REGION_INSIDE ? study->witness : (struct gain){0};

    if (region == REGIONS || !finding)
        return gain;
    uint32_t separated = separated_at(study, at, region) & ~study->separated[region];
    if (separated)
        gain_add(&gain, (struct gain){WORTH_SEPARATING, WORTH_SEPARATING, AIM_SEPARATE, NULL,
                                      &finding->confounders.items[__builtin_ctz(separated)]});
    return gain;
}

static struct gain gain_from_novelty(const struct study *study, const size_t at[SIDES],
                                     size_t region)
{
    struct gain gain = {0};

    for (enum side side = 0; region < REGIONS && side < SIDES; side++)
        gain_add(&gain, study->prospects[side][at[side]].gains[region]);
    return gain;
}

static bool is_expected_to_fail(const struct study *study, size_t region)
{
    return study->probe->finding && region == REGION_INSIDE;
}

static double worth_to_hunches(const struct study *study, const size_t at[SIDES], size_t region)
{
    uint32_t others = UINT32_MAX;

    for (enum side side = 0; side < SIDES; side++)
        others &= study->prospects[side][at[side]].others_met;
    /* A failure that another finding expects would say nothing of this one. */
    if (others)
        return 0;
    bool to_fail = is_expected_to_fail(study, region);
    double worth =
        WORTH_A_BIT * wager_bits(study->wager, at) +
        (to_fail ? WORTH_REFUTING : WORTH_WIDENING) * wager_upset(study->wager, at, to_fail);
    return worth < DOUBT_MIN ? 0 : worth;
}

/* While a rule is young it may well be wrong, so to try all that is new around it would be waste,
 * and the hunches decide. Novelty counts for more as the rule matures, and in the end all of it is
 * asked for, since the hunches are a small sample and miss the unlikely. */
static struct gain heed_hunches(const struct study *study, const size_t at[SIDES], size_t region,
                                struct gain novelty, bool asked_anyway)
{
    double maturity = fmin(1, (double)study->probe->settings / SETTINGS_TO_MATURE);
    double bar = (1 - maturity) * (study->begun ? BAR_LATER : BAR_FIRST);
    struct gain gain = novelty;

    if (!gain.trait)
        gain = gain_of(0, AIM_SEPARATE, wager_crux(study->wager, at));
    gain.worth = worth_to_hunches(study, at, region) + maturity * novelty.worth;
    return gain.trait && (asked_anyway || gain.worth >= bar) ? gain : (struct gain){0};
}

struct gain study_gain(const struct study *study, const size_t at[SIDES])
{
    const struct probe *probe = study->probe;
    size_t region = region_at(study, at);
    struct gain asked = gain_from_questions(study, at, region);
    struct gain gain = gain_from_novelty(study, at, region);

    if (study->wager)
        gain = heed_hunches(study, at, region, gain, asked.worth > 0);
    gain_add(&gain, asked);
    gain.probe = probe;
    gain.worth *= probe->finding ? 1 : probe->demand_count ? GUESS : ELSEWHERE;
    return gain;
}

void study_assume_done(struct study *study, const size_t at[SIDES])
{
    size_t region = region_at(study, at);

    study->begun |= study_gain(study, at).worth > 0;
    if (study->wager)
        wager_assume_done(study->wager, at, is_expected_to_fail(study, region));
    if (region == REGIONS)
        return;
    study->separated[region] |= separated_at(study, at, region);
    for (enum side side = 0; side < SIDES; side++) {
        struct trait_list traits = study->prospects[side][at[side]].traits;

        for (size_t t = 0; t < traits.count; t++) {
            uint32_t *asked = map_get(&study->asked, traits.items[t].key);

            if (!asked) {
                asked = ARENA_NEW(study->arena, uint32_t);
                map_put(study->arena, &study->asked, traits.items[t].key, asked);
            }
            *asked |= (uint32_t)1 << region;
        }
    }
    appraise(study);
}
