#include "common/analysis/infer/wager.h"

#include <math.h>

#include "common/analysis/infer/kinship.h"
#include "common/base/random.h"
#include "common/base/text.h"

/* An outcome that so many results would get wrong anyway tells less than it seems to. */
static const double FALSE_SHARE = 0.01;

/* Hunches that agree on all the runs assumed done. */
struct camp {
    struct hunch_set hunches;
    int size;
};

/* A host, toolchain or build, as the hunches see it. */
struct bet {
    struct hunch_set admitting;
    struct trait crux;
    int crux_dissent; /* how many hunches are on the smaller side about it */
};

struct wager {
    struct arena *arena;
    struct bet *bets[SIDES];
    LIST(struct camp) camps;
    struct hunch_set calm; /* by which no run assumed done goes against the expectation */
    uint64_t random;
};

static struct hunch_set both(struct hunch_set a, struct hunch_set b)
{
    for (size_t i = 0; i < HUNCH_WORDS; i++)
        a.words[i] &= b.words[i];
    return a;
}

static struct hunch_set all_but(struct hunch_set set)
{
    for (size_t i = 0; i < HUNCH_WORDS; i++)
        set.words[i] = ~set.words[i];
    return set;
}

static int size_of(struct hunch_set set)
{
    int size = 0;

    for (size_t i = 0; i < HUNCH_WORDS; i++)
        size += __builtin_popcountll(set.words[i]);
    return size;
}

/* Each hunch guesses at a value that nobody has run, from what it says of the values beside it.
 * `above` is the position of the first that comes after it. */
static struct hunch_set guess_taking(struct wager *wager, const struct lead *lead,
                                     const char *value, size_t above)
{
    size_t near = above ? above - 1 : 0;
    bool between = above && above < lead->values.count;
    struct kinship from_near = kinship_between(lead->factor, lead->values.items[near], value);
    struct kinship to_far = between
                                ? kinship_between(lead->factor, value, lead->values.items[above])
                                : (struct kinship){{0.5, 0.5}};
    struct hunch_set taking = {0};

    for (size_t h = 0; h < HUNCHES; h++) {
        if (!hunch_set_has(&lead->naming, h))
            continue;
        double chance = from_near.chance[hunch_set_has(&lead->taking[near], h)];
        bool far = between && hunch_set_has(&lead->taking[above], h);
        double taken = chance * (far ? to_far.chance[true] : 1 - to_far.chance[true]);
        double left = (1 - chance) * (far ? to_far.chance[false] : 1 - to_far.chance[false]);

        if (random_share(&wager->random) * (taken + left) < taken)
            hunch_set_add(&taking, h);
    }
    return taking;
}

/* `seen` makes all the parts with one value share one guess. */
static struct hunch_set taking_of(struct wager *wager, const struct lead *lead, const char *value,
                                  struct map *seen)
{
    struct hunch_set *taking = map_get(seen, value);
    size_t at = 0;

    if (taking)
        return *taking;
    while (at < lead->values.count &&
           kinship_compare(lead->factor, lead->values.items[at], value) < 0)
        at++;
    taking = ARENA_NEW(wager->arena, struct hunch_set);
    *taking = at < lead->values.count && text_equal(lead->values.items[at], value)
                  ? lead->taking[at]
                  : guess_taking(wager, lead, value, at);
    map_put(wager->arena, seen, value, taking);
    return *taking;
}

static void place_bet(struct wager *wager, const struct lead *lead, struct terms terms,
                      struct map *seen, struct bet *bet)
{
    const struct factor *factor = lead->factor;
    const char *family = factor->within ? terms_value(terms, factor->within) : NULL;
    const char *value = factor->values ? lead->values.items[0] : terms_value(terms, factor->name);
    struct trait trait = {.term = {factor, value}, .family = family};
    struct hunch_set taking = {0};

    if (factor->values) {
        trait.lacking = !terms_have(terms, factor, value);
        taking = trait.lacking ? all_but(lead->taking[0]) : lead->taking[0];
    } else if (value && text_equal(family, lead->family)) {
        taking = taking_of(wager, lead, value, seen);
    }
    struct hunch_set refusing = both(lead->naming, all_but(taking));
    int refusals = size_of(refusing),
        dissent = refusals < HUNCHES / 2 ? refusals : HUNCHES - refusals;

    bet->admitting = both(bet->admitting, all_but(refusing));
    if (value && dissent > bet->crux_dissent) {
        bet->crux = trait;
        bet->crux_dissent = dissent;
    }
}

struct wager *wager_make(struct arena *arena, const struct hunches *hunches,
                         const struct parts parts[SIDES])
{
    struct wager *wager = ARENA_NEW(arena, struct wager);
    struct hunch_set all = all_but((struct hunch_set){0});

    *wager = (struct wager){arena, .calm = all};
    *LIST_PUSH(arena, &wager->camps) = (struct camp){all, HUNCHES};
    for (enum side side = 0; side < SIDES; side++) {
        wager->bets[side] = ARENA_ARRAY(arena, struct bet, parts[side].count);
        for (size_t i = 0; i < parts[side].count; i++)
            wager->bets[side][i].admitting = all;
    }
    for (size_t l = 0; l < hunches->leads.count; l++) {
        const struct lead *lead = &hunches->leads.items[l];
        enum side side = side_of(lead->factor);
        struct map seen = {0};

        for (size_t i = 0; i < parts[side].count; i++)
            place_bet(wager, lead, parts[side].items[i], &seen, &wager->bets[side][i]);
    }
    return wager;
}

static struct hunch_set expecting_failure(const struct wager *wager, const size_t at[SIDES])
{
    struct hunch_set set = wager->bets[0][at[0]].admitting;

    for (enum side side = 1; side < SIDES; side++)
        set = both(set, wager->bets[side][at[side]].admitting);
    return set;
}

static double entropy_of(double chance)
{
    return -chance * log2(chance) - (1 - chance) * log2(1 - chance);
}

double wager_bits(const struct wager *wager, const size_t at[SIDES])
{
    struct hunch_set failing = expecting_failure(wager, at);
    double bits = 0;

    for (size_t i = 0; i < wager->camps.count; i++) {
        int all = wager->camps.items[i].size;
        int some = size_of(both(wager->camps.items[i].hunches, failing));

        if (some > 0 && some < all)
            bits += all * (entropy_of(FALSE_SHARE + (1 - 2 * FALSE_SHARE) * some / all) -
                           entropy_of(FALSE_SHARE));
    }
    return bits / HUNCHES;
}

static struct hunch_set upsetting(const struct wager *wager, const size_t at[SIDES],
                                  bool expected_to_fail)
{
    struct hunch_set failing = expecting_failure(wager, at);

    return expected_to_fail ? all_but(failing) : failing;
}

double wager_upset(const struct wager *wager, const size_t at[SIDES], bool expected_to_fail)
{
    return (double)size_of(both(upsetting(wager, at, expected_to_fail), wager->calm)) / HUNCHES;
}

void wager_assume_done(struct wager *wager, const size_t at[SIDES], bool expected_to_fail)
{
    struct hunch_set failing = expecting_failure(wager, at);

    wager->calm = both(wager->calm, all_but(upsetting(wager, at, expected_to_fail)));
    for (size_t i = 0, count = wager->camps.count; i < count; i++) {
        struct camp camp = wager->camps.items[i];
        struct hunch_set some = both(camp.hunches, failing);
        int size = size_of(some);

        if (!size || size == camp.size)
            continue;
        wager->camps.items[i] = (struct camp){some, size};
        *LIST_PUSH(wager->arena, &wager->camps) =
            (struct camp){both(camp.hunches, all_but(failing)), camp.size - size};
    }
}

const struct trait *wager_crux(const struct wager *wager, const size_t at[SIDES])
{
    const struct bet *most = &wager->bets[0][at[0]];

    for (enum side side = 1; side < SIDES; side++)
        if (wager->bets[side][at[side]].crux_dissent > most->crux_dissent)
            most = &wager->bets[side][at[side]];
    return most->crux_dissent ? &most->crux : NULL;
}
