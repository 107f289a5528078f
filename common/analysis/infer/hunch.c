/* A Gibbs sampler. A rule has a few slots, and each step draws one slot anew, given the others: it
 * is left empty or gets a clause on any variable, with any set of values. Each chain holds on to
 * one failure, its anchor, since "it was all noise" is no reason to ask for any run. */
#include "common/analysis/infer/hunch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/analysis/infer/kinship.h"
#include "common/base/random.h"
#include "common/base/text.h"

enum { SLOTS = 4, CHAINS = 8, WARMING_SWEEPS = 4 };

/* What a vote for or against a rule is worth, if about one result in a hundred is false. */
static const double VOTE_BITS = 6.5;
/* Prices are set to keep findings modest. As odds they are too steep, so this much of them counts.
 */
static const double PRICE_SHARE = 0.35;
/* A fault seldom needs the lack of something. And one -march brings several features at once, so
 * that each would count again for the others. */
static const double NEGATION_BITS = 2, FEATURE_BITS = 1.5;

/* A value, in the order of kinship. */
struct link {
    const struct factor *factor;
    const struct value *value;
    struct kinship kinship; /* with its neighbour on the anchor's side */
    /* How well it and all beyond it fit the votes, in proportion, if it is left out or taken. */
    double fit[2];
};

/* A variable that a hunch may name. */
struct strand {
    const struct variable *variable;
    struct link *links;
    double price;
    size_t anchor; /* the anchor's link, or the number of links if it has none of the values */
    double bits;   /* in favour of a clause on it in the slot in hand */
    struct lead lead;
};

struct slot {
    struct strand *strand; /* NULL if it is empty */
    bool *chosen;
};

struct sampler {
    struct scale *scale;
    LIST(struct strand) strands;
    struct slot slots[SLOTS];
    uint64_t random;
};

static int compare_links(const void *left, const void *right)
{
    const struct link *a = left, *b = right;

    return kinship_compare(a->factor, a->value->text, b->value->text);
}

static void add_strand(struct sampler *sampler, const struct variable *variable)
{
    struct arena *arena = sampler->scale->arena;
    struct link *links = ARENA_ARRAY(arena, struct link, variable->value_count);

    for (size_t v = 0; v < variable->value_count; v++)
        links[v] = (struct link){variable->factor, &variable->values[v]};
    qsort(links, variable->value_count, sizeof *links, compare_links);
    *LIST_PUSH(arena, &sampler->strands) =
        (struct strand){variable, links,
                        PRICE_SHARE * variable->bits[sampler->scale->class] +
                            (text_equal(variable->factor->name, "isa") ? FEATURE_BITS : 0),
                        .lead.taking = ARENA_ARRAY(arena, struct hunch_set, variable->value_count)};
}

static size_t value_at(const struct strand *strand, size_t link)
{
    return (size_t)(strand->links[link].value - strand->variable->values);
}

static bool is_member(const struct strand *strand)
{
    return strand->variable->factor->values != NULL;
}

static bool lacks_anchor(const struct strand *strand)
{
    return strand->anchor == strand->variable->value_count;
}

static bool part_has(const struct value *value, uint32_t part)
{
    for (size_t i = 0; i < value->part_count; i++)
        if (value->parts[i] == part)
            return true;
    return false;
}

static void anchor_strand(struct strand *strand, const uint32_t anchor[SIDES])
{
    struct link *links = strand->links;

    strand->anchor = 0;
    while (!lacks_anchor(strand) &&
           !part_has(links[strand->anchor].value, anchor[strand->variable->side]))
        strand->anchor++;
    for (size_t i = 0; !lacks_anchor(strand) && i < strand->variable->value_count; i++)
        if (i != strand->anchor)
            links[i].kinship = kinship_between(
                links[i].factor, links[i < strand->anchor ? i + 1 : i - 1].value->text,
                links[i].value->text);
}

static double bits_for(struct split covered)
{
    return VOTE_BITS * (double)(covered.bad - covered.good) / VOTE;
}

static double fit_given(const struct link *link, bool neighbour_taken)
{
    double chance = link->kinship.chance[neighbour_taken];

    return (1 - chance) * link->fit[false] + chance * link->fit[true];
}

/* Sums over all ways to take the links from `end` up to the anchor. Returns that in bits. */
static double weigh_arm(struct strand *strand, const struct split *weights, size_t end)
{
    double bits = 0, beyond[2] = {1, 1}, scale = 1;

    for (size_t i = end; i != strand->anchor; i += end < strand->anchor ? 1 : -1) {
        struct link *link = &strand->links[i];
        double gain = bits_for(weights[value_at(strand, i)]);

        /* The larger is factored out, so that neither thousands of votes nor of values overflow. */
        bits += fmax(gain, 0);
        link->fit[false] = beyond[false] * (gain > 0 ? exp2(-gain) : 1);
        link->fit[true] = beyond[true] * (gain < 0 ? exp2(gain) : 1);
        double taken = fit_given(link, true);
        beyond[false] = fit_given(link, false) / taken;
        if ((scale *= taken) < 0x1p-500) {
            bits += log2(scale);
            scale = 1;
        }
    }
    return bits + log2(scale);
}

/* Under the rule that was weighed last. */
static double weigh_strand(struct scale *scale, struct strand *strand)
{
    const struct variable *variable = strand->variable;

    if (lacks_anchor(strand) && !is_member(strand))
        return -INFINITY;
    const struct split *weights = scale_values(scale, variable);
    if (lacks_anchor(strand))
        return bits_for(scale->total) - bits_for(weights[0]) - strand->price - NEGATION_BITS;
    return bits_for(weights[value_at(strand, strand->anchor)]) + weigh_arm(strand, weights, 0) +
           weigh_arm(strand, weights, variable->value_count - 1) - strand->price;
}

static void draw_arm(struct sampler *sampler, struct slot *slot, size_t end)
{
    const struct strand *strand = slot->strand;
    bool taken = true;

    for (size_t i = strand->anchor; i != end;) {
        i += end < strand->anchor ? -1 : 1;
        const struct link *link = &strand->links[i];

        taken = random_share(&sampler->random) * fit_given(link, taken) <
                link->kinship.chance[taken] * link->fit[true];
        slot->chosen[value_at(strand, i)] = taken;
    }
}

static void draw_values(struct sampler *sampler, struct slot *slot)
{
    const struct strand *strand = slot->strand;

    slot->chosen[is_member(strand) ? 0 : value_at(strand, strand->anchor)] = true;
    if (is_member(strand))
        return;
    draw_arm(sampler, slot, 0);
    draw_arm(sampler, slot, strand->variable->value_count - 1);
}

/* Returns NULL for an empty slot. */
static struct strand *draw_strand(struct sampler *sampler, double empty_bits)
{
    struct strand *strands = sampler->strands.items;
    double most = empty_bits;

    for (size_t i = 0; i < sampler->strands.count; i++)
        most = fmax(most, strands[i].bits);
    double sum = exp2(empty_bits - most);
    for (size_t i = 0; i < sampler->strands.count; i++)
        sum += exp2(strands[i].bits - most);

    double left = sum * random_share(&sampler->random);
    for (size_t i = 0; i < sampler->strands.count; i++) {
        left -= exp2(strands[i].bits - most);
        if (left < 0)
            return &strands[i];
    }
    return NULL;
}

static void draw_slot(struct sampler *sampler, struct slot *slot)
{
    struct rule rest = {0};

    slot->strand = NULL;
    for (const struct slot *other = sampler->slots; other < sampler->slots + SLOTS; other++)
        if (other->strand)
            rest.clauses[rest.count++] = (struct clause){other->strand->variable, other->chosen,
                                                         lacks_anchor(other->strand)};

    double empty_bits = bits_for(scale_weigh(sampler->scale, &rest));
    for (size_t i = 0; i < sampler->strands.count; i++) {
        struct strand *strand = &sampler->strands.items[i];

        strand->bits = rule_position(&rest, strand->variable) < rest.count
                           ? -INFINITY
                           : weigh_strand(sampler->scale, strand);
    }
    slot->strand = draw_strand(sampler, empty_bits);
    if (slot->strand)
        draw_values(sampler, slot);
}

/* Starts from the probe's own rule, as far as hunches can say it. */
static void fill_slot(struct sampler *sampler, struct slot *slot, const struct demand *demand)
{
    struct strlist values = demand->conditions.items[demand->conditions.count - 1].values;

    for (size_t i = 0; i < sampler->strands.count && !slot->strand; i++) {
        struct strand *strand = &sampler->strands.items[i];
        const struct variable *variable = strand->variable;

        if (variable->factor != demand->factor ||
            (is_member(strand) ? !strlist_has(values, variable->values[0].text)
                               : lacks_anchor(strand)))
            continue;
        slot->strand = strand;
        for (size_t v = 0; v < variable->value_count; v++)
            slot->chosen[v] = strlist_has(values, variable->values[v].text);
    }
}

static void keep_hunch(struct sampler *sampler, size_t hunch)
{
    for (const struct slot *slot = sampler->slots; slot < sampler->slots + SLOTS; slot++) {
        struct strand *strand = slot->strand;

        if (!strand)
            continue;
        hunch_set_add(&strand->lead.naming, hunch);
        for (size_t i = 0; !lacks_anchor(strand) && i < strand->variable->value_count; i++)
            if (slot->chosen[value_at(strand, i)])
                hunch_set_add(&strand->lead.taking[i], hunch);
    }
}

static void run_chain(struct sampler *sampler, const struct probe *probe,
                      const uint32_t anchor[SIDES], size_t first_hunch)
{
    for (size_t i = 0; i < sampler->strands.count; i++)
        anchor_strand(&sampler->strands.items[i], anchor);
    for (size_t s = 0; s < SLOTS; s++) {
        sampler->slots[s].strand = NULL;
        if (probe->finding && s < probe->demand_count)
            fill_slot(sampler, &sampler->slots[s], &probe->demands[s]);
    }
    for (size_t sweep = 0; sweep < WARMING_SWEEPS + HUNCHES / CHAINS; sweep++) {
        for (size_t s = 0; s < SLOTS; s++)
            draw_slot(sampler, &sampler->slots[s]);
        if (sweep >= WARMING_SWEEPS)
            keep_hunch(sampler, first_hunch + sweep - WARMING_SWEEPS);
    }
}

static const struct hunches *export_leads(struct arena *arena, const struct sampler *sampler)
{
    struct hunches *hunches = ARENA_NEW(arena, struct hunches);

    for (size_t s = 0; s < sampler->strands.count; s++) {
        const struct strand *strand = &sampler->strands.items[s];
        const struct variable *variable = strand->variable;

        if (memcmp(&strand->lead.naming, &(struct hunch_set){0}, sizeof(struct hunch_set)) == 0)
            continue;
        struct lead *lead = LIST_PUSH(arena, &hunches->leads);
        *lead = (struct lead){
            variable->factor, arena_strdup(arena, variable->family), .naming = strand->lead.naming,
            .taking = ARENA_ARRAY(arena, struct hunch_set, variable->value_count)};
        for (size_t i = 0; i < variable->value_count; i++) {
            strlist_add(arena, &lead->values, arena_strdup(arena, strand->links[i].value->text));
            lead->taking[i] = strand->lead.taking[i];
        }
    }
    return hunches;
}

const struct hunches *hunches_draw(struct arena *arena, struct scale *scale,
                                   const struct probe *probe, struct spots failures)
{
    struct sampler sampler = {scale};

    if (!failures.count || probe->demand_count > SLOTS)
        return NULL;
    for (size_t i = 0; i < scale->space->variables.count; i++) {
        const struct variable *variable = &scale->space->variables.items[i];

        if (variable->traits->role != ROLE_LAST_RESORT &&
            (!variable->factor->values ||
             term_could_matter((struct term){variable->factor, variable->values[0].text})))
            add_strand(&sampler, variable);
    }
    for (size_t s = 0; s < SLOTS; s++)
        sampler.slots[s].chosen = ARENA_ARRAY(scale->arena, bool, scale->space->values_max);
    for (size_t chain = 0; chain < CHAINS; chain++)
        run_chain(&sampler, probe, failures.items[chain * failures.count / CHAINS].at,
                  chain * (HUNCHES / CHAINS));
    return export_leads(arena, &sampler);
}
