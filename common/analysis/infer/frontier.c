#include "common/analysis/infer/frontier.h"

#include <string.h>

#include "common/base/text.h"
#include "common/protocol/flag_policy.h"

enum { GUESSES_MAX = 4, KNOWN_BUILDS_MAX = 1000 };

bool term_could_matter(struct term term)
{
    enum role role = traits_of(term.factor)->role;

    if (text_equal(term.factor->name, "isa"))
        return isa_is_major(term.value);
    if (text_equal(term.factor->name, "flag"))
        return !flag_is_resolved(term.value);
    return role == ROLE_PLAIN || role == ROLE_WITNESS || text_equal(term.factor->name, "flags");
}

static void add_trait(struct arena *arena, struct trait_list *traits, struct trait trait)
{
    trait.key = strlist_join(arena,
                             STRLIST(trait.lacking ? "!" : "", trait.term.factor->name,
                                     trait.family ? trait.family : "", trait.term.value),
                             "\n");
    *LIST_PUSH(arena, traits) = trait;
}

struct trait_list traits_list(struct arena *arena, const struct probe *probe, enum side side,
                              struct terms terms)
{
    struct trait_list traits = {0};

    for (size_t i = 0; i < terms.count; i++) {
        const char *within = terms.items[i].factor->within;

        if (term_could_matter(terms.items[i]))
            add_trait(arena, &traits,
                      (struct trait){.term = terms.items[i],
                                     .family = within ? terms_value(terms, within) : NULL});
    }
    for (size_t i = 0; side == SIDE_BUILD && i < probe->constants.count; i++) {
        struct term constant = probe->constants.items[i];

        if (!terms_have(terms, constant.factor, constant.value))
            add_trait(arena, &traits, (struct trait){.term = constant, .lacking = true});
    }
    return traits;
}

uint32_t probe_unmet(const struct probe *probe, enum side side, struct terms terms)
{
    uint32_t unmet = 0;

    for (size_t d = 0; d < probe->demand_count; d++)
        unmet |= (uint32_t)!conditions_met(probe->demands[d].conditions, side, terms) << d;
    return unmet;
}

size_t region_of(uint32_t unmet)
{
    if (!unmet)
        return REGION_INSIDE;
    return unmet & (unmet - 1) ? REGIONS : (size_t)__builtin_ctz(unmet);
}

bool build_is_portable(struct arena *arena, struct terms build)
{
    const char *flags = terms_value(build, "flags");
    struct error ignored;

    return flags && !strstr(flags, "=native") &&
           flags_allowed(strlist_words(arena, flags), &ignored);
}

static struct demand *add_demand(struct probe *probe, const struct factor *factor)
{
    if (probe->demand_count < DEMANDS_MAX)
        probe->demand_count++;
    probe->demands[probe->demand_count - 1].factor = factor;
    return &probe->demands[probe->demand_count - 1];
}

/* A version's condition comes straight after its family's, and joins that demand. Permits are
 * listed together when they only came together, so they are one demand. */
static void split_demands(struct arena *arena, struct conditions conditions, struct probe *probe)
{
    struct demand *demand = NULL;

    for (size_t i = 0; i < conditions.count; i++) {
        const struct condition *condition = &conditions.items[i];
        bool apart =
            condition->op != CONDITION_IN && !text_equal(condition->factor->name, "permit");

        for (size_t v = 0; v < condition->values.count; v++) {
            if (!demand || (v == 0 ? !condition->factor->within : apart))
                demand = add_demand(probe, condition->factor);
            demand->factor = condition->factor;
            conditions_add(arena, &demand->conditions, condition->factor, condition->op,
                           condition->values.items[v]);
        }
    }
}

static void note_constants(struct arena *arena, struct probe *probe, struct terms build, bool first)
{
    size_t kept = 0;

    for (size_t i = 0; first && i < build.count; i++)
        if (build.items[i].factor->values && term_could_matter(build.items[i]))
            terms_add(arena, &probe->constants, build.items[i].factor,
                      arena_strdup(arena, build.items[i].value));
    for (size_t i = 0; i < probe->constants.count; i++)
        if (terms_have(build, probe->constants.items[i].factor, probe->constants.items[i].value))
            probe->constants.items[kept++] = probe->constants.items[i];
    probe->constants.count = kept;
}

static void note_inside(struct arena *arena, struct arena *scratch, const struct survey *survey,
                        struct experience *const by_part[SIDES], struct probe *probe)
{
    for (size_t i = 0; i < survey->parts[SIDE_BUILD].count; i++) {
        struct terms build = survey->parts[SIDE_BUILD].items[i];
        const char *flags = terms_value(build, "flags");

        if (!by_part[SIDE_BUILD][i].settings[REGION_INSIDE])
            continue;
        note_constants(arena, probe, build, !probe->settings);
        probe->settings += by_part[SIDE_BUILD][i].settings[REGION_INSIDE];
        if (flags && (!probe->flags || strlen(flags) < strlen(probe->flags)) &&
            build_is_portable(scratch, build))
            probe->flags = arena_strdup(arena, flags);
    }
    for (size_t i = 0; i < survey->parts[SIDE_HOST].count; i++) {
        const char *vendor = terms_value(survey->parts[SIDE_HOST].items[i], "cpu_vendor");

        if (vendor && by_part[SIDE_HOST][i].settings[REGION_INSIDE] &&
            !strlist_has(probe->vendors, vendor))
            strlist_add(arena, &probe->vendors, arena_strdup(arena, vendor));
    }
}

static void note_traits(struct arena *arena, const struct probe *probe, struct map *sums,
                        struct trait_list traits, const struct experience *more)
{
    for (size_t i = 0; i < traits.count; i++) {
        struct experience *known = map_get(sums, traits.items[i].key);

        /* Only witnesses inside a rule matter, and there may be thousands of others. */
        if (traits_of(traits.items[i].term.factor)->role == ROLE_WITNESS &&
            (!more->settings[REGION_INSIDE] || (!probe->finding && !probe->demand_count)))
            continue;
        if (!known) {
            known = ARENA_NEW(arena, struct experience);
            map_put(arena, sums, traits.items[i].key, known);
        }
        for (size_t region = 0; region < REGIONS; region++)
            known->settings[region] += more->settings[region];
    }
}

static void gather_experience(struct arena *arena, const struct survey *survey, struct probe *probe)
{
    struct arena scratch = {0};
    struct experience *by_part[SIDES];
    uint32_t *unmet[SIDES];
    struct map sums = {0};

    for (enum side side = 0; side < SIDES; side++) {
        by_part[side] = ARENA_ARRAY(&scratch, struct experience, survey->parts[side].count);
        unmet[side] = ARENA_ARRAY(&scratch, uint32_t, survey->parts[side].count);
        for (size_t i = 0; i < survey->parts[side].count; i++)
            unmet[side][i] = probe_unmet(probe, side, survey->parts[side].items[i]);
    }
    for (size_t i = 0; i < survey->record_count; i++) {
        const uint32_t *at = survey->records[i].at;
        size_t region =
            region_of(unmet[SIDE_HOST][at[SIDE_HOST]] | unmet[SIDE_TOOLCHAIN][at[SIDE_TOOLCHAIN]] |
                      unmet[SIDE_BUILD][at[SIDE_BUILD]]);

        for (enum side side = 0; region < REGIONS && side < SIDES; side++)
            by_part[side][at[side]].settings[region]++;
    }
    note_inside(arena, &scratch, survey, by_part, probe);
    for (enum side side = 0; side < SIDES; side++)
        for (size_t i = 0; i < survey->parts[side].count; i++)
            if (memcmp(&by_part[side][i], &(struct experience){0}, sizeof(struct experience)) != 0)
                note_traits(&scratch, probe, &sums,
                            traits_list(&scratch, probe, side, survey->parts[side].items[i]),
                            &by_part[side][i]);
    probe->experience = experiences_pack(arena, &sums);
    arena_free(&scratch);
}

/* A server keeps every revision's frontier, so equal values share a copy, which `values` finds. */
static struct terms copy_terms(struct arena *arena, struct arena *scratch, struct map *values,
                               struct terms terms)
{
    struct terms copy = {ARENA_ARRAY(arena, struct term, terms.count), terms.count};

    for (size_t i = 0; i < terms.count; i++) {
        char *value = map_get(values, terms.items[i].value);

        if (!value) {
            value = arena_strdup(arena, terms.items[i].value);
            map_put(scratch, values, value, value);
        }
        copy.items[i] = (struct term){terms.items[i].factor, value};
    }
    return copy;
}

static void gather_builds(struct arena *arena, const struct survey *survey,
                          struct frontier *frontier)
{
    struct arena scratch = {0};
    struct map listed = {0}, values = {0};
    struct terms *copies = ARENA_ARRAY(&scratch, struct terms, survey->parts[SIDE_BUILD].count);

    for (size_t i = 0; i < survey->record_count && frontier->builds.count < KNOWN_BUILDS_MAX; i++) {
        const uint32_t *at = survey->records[i].at, *last = survey->records[i ? i - 1 : 0].at;

        if (i && at[SIDE_TOOLCHAIN] == last[SIDE_TOOLCHAIN] && at[SIDE_BUILD] == last[SIDE_BUILD])
            continue;
        struct terms build = survey->parts[SIDE_BUILD].items[at[SIDE_BUILD]];
        const char *compiler =
            terms_value(survey->parts[SIDE_TOOLCHAIN].items[at[SIDE_TOOLCHAIN]], "compiler");
        const char *arch = terms_value(survey->parts[SIDE_HOST].items[at[SIDE_HOST]], "arch");
        const char *flags = terms_value(build, "flags"), *threads = terms_value(build, "threads");
        if (!compiler || !arch || !flags)
            continue;
        const char *key =
            arena_printf(&scratch, "%s\n%s\n%s\n%s", compiler, arch, flags, threads ? threads : "");
        if (map_get(&listed, key) || !build_is_portable(&scratch, build))
            continue;
        map_put(&scratch, &listed, key, frontier);

        struct known_build *known = LIST_PUSH(arena, &frontier->builds);
        *known = (struct known_build){arena_strdup(arena, compiler), arena_strdup(arena, arch)};
        if (!copies[at[SIDE_BUILD]].count)
            copies[at[SIDE_BUILD]] = copy_terms(arena, &scratch, &values, build);
        known->terms = copies[at[SIDE_BUILD]];
    }
    arena_free(&scratch);
}

static struct conditions guess_from(struct arena *arena, const struct listed_run *run)
{
    struct conditions guess = {0};

    conditions_add(arena, &guess, factor_find("compiler"), CONDITION_IN, run->compiler);
    conditions_add(arena, &guess, factor_find("compiler_version"), CONDITION_IN,
                   run->compiler_version);
    conditions_add(arena, &guess, factor_find("flags"), CONDITION_IN, run->flags);
    return guess;
}

struct frontier *frontier_make(struct arena *arena, const struct survey *survey,
                               const struct findings *findings)
{
    struct frontier *frontier = ARENA_NEW(arena, struct frontier);

    for (size_t i = 0; i < findings->all.count; i++) {
        struct probe *probe = LIST_PUSH(arena, &frontier->probes);

        probe->finding = &findings->all.items[i];
        probe->class = probe->finding->outcome_class;
        split_demands(arena, probe->finding->conditions, probe);
    }
    for (size_t i = 0; i < findings->unexplained.count && i < GUESSES_MAX; i++) {
        const struct listed_run *run = &findings->unexplained.items[i];

        if (!run->compiler || !run->compiler_version || !run->flags)
            continue;
        struct probe *probe = LIST_PUSH(arena, &frontier->probes);
        probe->class = class_of(run->outcome);
        split_demands(arena, guess_from(arena, run), probe);
    }
    for (size_t i = 0; i < frontier->probes.count; i++)
        gather_experience(arena, survey, &frontier->probes.items[i]);
    gather_experience(arena, survey, &frontier->everywhere);
    gather_builds(arena, survey, frontier);
    return frontier;
}
