#include "server/findings/director.h"

#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum { THINKING_MS_MAX = 1000, RUNS_OF_REVISION_MAX = 12 };

struct choice {
    struct wanted_run run;
    double worth;
    size_t order;
};

struct director {
    struct arena *arena;
    const struct agent_offer *offer;
    const struct acquaintance *agent;
    struct terms *toolchains; /* for each of the offer's */
    const char **toolchain_keys;
    LIST(const struct findings *) revisions;
    LIST(struct choice) choices;
};

/* The director at work on one revision. */
struct sitting {
    const struct director *director;
    const struct variant *variant;
    const struct offered_revision *offered;
    struct arena scratch;
    struct map admitted; /* from a build's key to a bool */
};

static struct terms toolchain_terms(struct arena *arena, const struct toolchain_info *toolchain)
{
    return terms_read(arena, FACTOR_OF_TOOLCHAIN, &(struct factor_input){.toolchain = toolchain});
}

static const char *toolchain_key(struct arena *arena, struct terms terms)
{
    struct hash hash;

    hash_start(&hash);
    for (size_t i = 0; i < terms.count; i++)
        hash_add_list(&hash, STRLIST(terms.items[i].factor->name, terms.items[i].value));
    return hash_finish(&hash, arena);
}

static const char *build_key(struct arena *arena, const char *flags, int threads)
{
    return arena_printf(arena, "%d %s", threads, flags);
}

static const char *run_key(struct arena *arena, const struct revision_name *name,
                           const char *toolchain, const char *build)
{
    return arena_printf(arena, "%s %s %s %s", name->reproducer, name->revision, toolchain, build);
}

void director_recall(const struct view *view, struct acquaintance *agent)
{
    const struct dictionary *dictionary = view->dictionary;
    struct arena *arena = view->arena;
    struct filter filter = filter_with_value(arena, (struct filter){0}, "machine", agent->machine);

    filter = filter_with_value(arena, filter, "volunteer", agent->volunteer);
    struct cells cells =
        count_groups(arena, view->index, &filter, (struct factor_list){0},
                     DIMENSION_BIT(DIMENSION_REVISION) | DIMENSION_BIT(DIMENSION_TOOLCHAIN) |
                         DIMENSION_BIT(DIMENSION_BUILD));
    const char **keys =
        ARENA_ARRAY(arena, const char *, dictionary->members[DIMENSION_TOOLCHAIN].count);

    for (size_t i = 0; i < cells.count; i++) {
        const uint32_t *ids = cells.items[i].members, toolchain = ids[DIMENSION_TOOLCHAIN];
        const struct result *of =
            dictionary_member(dictionary, DIMENSION_REVISION, ids[DIMENSION_REVISION])
                ->input.result;
        const struct result *build =
            dictionary_member(dictionary, DIMENSION_BUILD, ids[DIMENSION_BUILD])->input.result;
        const struct toolchain_info *info =
            dictionary_member(dictionary, DIMENSION_TOOLCHAIN, toolchain)->input.toolchain;
        struct revision_name name = {of->reproducer, of->variant, of->revision};

        if (!keys[toolchain])
            keys[toolchain] = toolchain_key(arena, toolchain_terms(arena, info));
        map_put(arena, &agent->tried,
                run_key(arena, &name, keys[toolchain],
                        build_key(arena, strlist_join(arena, build->flags, " "), build->threads)),
                keys);
    }
}

/* To repeat a run on one machine adds no vote, and one that was skipped would be again. */
static bool refuses(void *context, size_t toolchain, const char *flags, int threads)
{
    struct sitting *sitting = context;
    const struct director *director = sitting->director;
    struct arena *arena = &sitting->scratch;
    const char *build = build_key(arena, flags, threads);
    bool *admitted = map_get(&sitting->admitted, build);

    if (!admitted) {
        admitted = ARENA_NEW(arena, bool);
        *admitted =
            offer_admits(director->offer, sitting->variant, strlist_words(arena, flags), threads);
        map_put(arena, &sitting->admitted, build, admitted);
    }
    const char *key = director->toolchain_keys[sitting->offered->toolchains.items[toolchain]];
    return !*admitted ||
           map_get(&director->agent->tried, run_key(arena, &sitting->offered->name, key, build));
}

static struct offer offer_for(struct sitting *sitting)
{
    const struct director *director = sitting->director;
    const struct machine *machine = &director->offer->machine;
    bool on_gpu = language_needs_gpu(sitting->variant->language) && machine->gpus.count;
    struct factor_input host = {.machine = machine,
                                .gpu = on_gpu ? &machine->gpus.items[0] : NULL,
                                .machine_id = director->agent->machine,
                                .volunteer_id = director->agent->volunteer};
    size_t count = sitting->offered->toolchains.count;
    struct terms *toolchains = ARENA_ARRAY(&sitting->scratch, struct terms, count);

    for (size_t i = 0; i < count; i++)
        toolchains[i] = director->toolchains[sitting->offered->toolchains.items[i]];
    return (struct offer){
        {terms_read(&sitting->scratch, FACTOR_OF_MACHINE, &host), director->agent->trusted},
        machine->cpu.isa,
        toolchains,
        count,
        director->revisions.items,
        director->revisions.count,
        .refuses = refuses,
        .context = sitting};
}

static void consider(struct director *director, const struct findings *findings)
{
    const struct variant *variant = findings->variant;
    struct revision_name name = {variant->reproducer->id, variant->name, variant->revision};
    struct sitting sitting = {director, variant, offer_find(director->offer, &name)};

    if (!sitting.offered)
        return;
    struct offer offer = offer_for(&sitting);
    struct directed_runs runs =
        directed_rank(director->arena, findings, &offer, RUNS_OF_REVISION_MAX);
    for (size_t i = 0; i < runs.count; i++) {
        const struct directed_run *run = &runs.items[i];
        struct choice choice = {{sitting.offered->name,
                                 sitting.offered->toolchains.items[run->toolchain], run->flags,
                                 run->threads, run->finding, run->reason},
                                run->worth,
                                director->choices.count};

        *LIST_PUSH(director->arena, &director->choices) = choice;
    }
    arena_free(&sitting.scratch);
}

static int by_worth(const void *a, const void *b)
{
    const struct choice *left = a, *right = b;

    if (left->worth != right->worth)
        return left->worth > right->worth ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

struct wanted_runs director_choose(struct arena *arena, struct insights insights,
                                   const struct agent_offer *offer,
                                   const struct acquaintance *agent)
{
    size_t count = offer->toolchains.count;
    struct director director = {arena, offer, agent, ARENA_ARRAY(arena, struct terms, count),
                                ARENA_ARRAY(arena, const char *, count)};
    int64_t deadline_ms = clock_ms() + THINKING_MS_MAX;
    struct wanted_runs runs = {0};

    for (size_t i = 0; i < count; i++) {
        director.toolchains[i] = toolchain_terms(arena, &offer->toolchains.items[i]);
        director.toolchain_keys[i] = toolchain_key(arena, director.toolchains[i]);
    }
    for (size_t i = 0; i < insights.count; i++)
        *LIST_PUSH(arena, &director.revisions) = insights.items[i]->findings;
    for (int open = 1; open >= 0; open--)
        for (size_t i = 0; i < insights.count; i++)
            if ((insights.items[i]->questions.count > 0) == open && clock_ms() < deadline_ms)
                consider(&director, insights.items[i]->findings);
    if (director.choices.count)
        qsort(director.choices.items, director.choices.count, sizeof(struct choice), by_worth);
    for (size_t i = 0; i < director.choices.count && i < WANTED_RUNS_MAX; i++)
        *LIST_PUSH(arena, &runs) = director.choices.items[i].run;
    return runs;
}
