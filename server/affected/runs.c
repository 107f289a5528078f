#include "server/affected/runs.h"

#include <string.h>

#include "common/base/text.h"
#include "server/index/deadline.h"
#include "server/names/chips.h"

struct measured_line {
    struct flag_line line;
    unsigned distance;
};

/* A build that lists no instruction sets may have another line on each chip. */
struct build_line {
    const struct measured_line *measured;
    uint32_t chip;
    struct build_line *next;
};

/* Where one of the family's toolchains lies among its versions. */
struct version_place {
    const char *version; /* NULL for another family's */
    bool own;            /* the setup means this version */
    int side;            /* of the setup's */
};

struct run_source {
    struct view view;
    struct bounded_map *cache;
    const struct resolved_setup *setup;
    struct version_place *places;             /* by toolchain */
    const struct member **representatives[2]; /* by `trusted_only`, and then by chip */
    struct build_line **lines_by_build;
    struct map lines;           /* by canonical form and target */
    struct map toolchain_marks; /* by versions, as filter_mark() gives them */
    bool *admitted;             /* by build: whether strangers' results with it are read */
    size_t untrusted_words;
};

struct revision_runs {
    struct arena *arena;
    struct run_source *source;
    const struct partition *partition;
    struct map lists[2];              /* by `trusted_only`, and then by versions */
    struct other_versions *others[2]; /* by `trusted_only` */
};

static const char *member_value(const struct view *view, const struct member *member,
                                const struct factor *factor)
{
    const char *text =
        dictionary_text(view->dictionary, factor, member_terms(member, factor).ids[0]);

    return text ? text : "";
}

const char *run_value(const struct view *view, const struct counted_run *run,
                      const struct factor *factor)
{
    return member_value(view, run->members[factor_dimension(factor)], factor);
}

static bool is_heard(const struct member *environment, bool trusted_only)
{
    return !environment->hidden && (environment->trusted || !trusted_only);
}

static void place_versions(struct run_source *source)
{
    const struct resolved_setup *setup = source->setup;

    FOR_EACH_MEMBER (toolchain, source->view.dictionary, DIMENSION_TOOLCHAIN) {
        const struct tool *compiler = &toolchain->input.toolchain->compiler;
        struct version_place *place = &source->places[toolchain->id];

        if (!text_equal(compiler->family, setup->family))
            continue;
        place->version = compiler->version ? compiler->version : "";
        place->own = strlist_has(setup->versions, place->version);
        if (!place->own)
            place->side = version_compare(place->version, setup->asked->toolchain.compiler.version);
    }
}

struct run_source *run_source_open(const struct view *view, struct bounded_map *cache,
                                   const struct resolved_setup *setup)
{
    const struct dictionary *dictionary = view->dictionary;
    struct arena *arena = view->arena;
    struct run_source *source = ARENA_NEW(arena, struct run_source);
    size_t builds = dictionary->members[DIMENSION_BUILD].count;

    *source = (struct run_source){
        *view,
        cache,
        setup,
        ARENA_ARRAY(arena, struct version_place, dictionary->members[DIMENSION_TOOLCHAIN].count),
        .lines_by_build = ARENA_ARRAY(arena, struct build_line *, builds),
        .admitted = ARENA_ARRAY(arena, bool, builds)};
    place_versions(source);
    for (int trusted_only = 0; trusted_only < 2; trusted_only++) {
        const struct member **by_chip = source->representatives[trusted_only] =
            ARENA_ARRAY(arena, const struct member *, dictionary->chips.count);

        FOR_EACH_MEMBER (environment, dictionary, DIMENSION_ENVIRONMENT)
            if (!by_chip[environment->chip] && is_heard(environment, trusted_only))
                by_chip[environment->chip] = environment;
    }
    return source;
}

struct revision_runs *revision_runs_open(struct arena *arena, struct run_source *source,
                                         uint32_t revision)
{
    struct revision_runs *runs = ARENA_NEW(arena, struct revision_runs);

    *runs = (struct revision_runs){arena, source, index_partition(source->view.index, revision)};
    return runs;
}

struct target design_target(const struct view *view, const struct member *environment)
{
    const struct cpu_design *design =
        cpu_design_find(view->arena, member_value(view, environment, factor_find("microarch")));

    return target_named(design ? design->march : NULL);
}

static const struct measured_line *read_line(struct run_source *source, const struct result *build,
                                             const struct member *environment)
{
    struct arena *arena = source->view.arena;
    struct flag_line line =
        line_cache_read(source->cache, arena, source->setup->family, build->flags,
                        build->isa.count ? target_with_isa(build->march, build->isa)
                                         : design_target(&source->view, environment));

    if (!line.target.known && build->isa.count)
        line.target = target_with_isa(line.target.name, build->isa);
    const char *key = arena_printf(arena, "%s\n%s\n%u", line.text,
                                   line.target.name ? line.target.name : "", line.target.features);
    struct measured_line *shared = MAP_ENTRY(arena, &source->lines, key, struct measured_line);
    if (!shared->line.text)
        *shared = (struct measured_line){line, flag_line_distance(&source->setup->line, &line)};
    return shared;
}

static const struct measured_line *find_line(struct run_source *source, const struct member *build,
                                             const struct member *environment, bool trusted)
{
    struct build_line **first = &source->lines_by_build[build->id], *known = *first;
    bool by_chip = known && known->measured->line.native && !build->input.result->isa.count;

    if (!trusted && !source->admitted[build->id])
        return NULL;
    while (by_chip && known && known->chip != environment->chip)
        known = known->next;
    if (known)
        return known->measured;
    if (by_chip && !trusted) {
        if (source->untrusted_words > UNTRUSTED_WORDS_MAX)
            return NULL;
        source->untrusted_words += build->input.result->flags.count;
    }
    known = ARENA_NEW(source->view.arena, struct build_line);
    *known = (struct build_line){read_line(source, build->input.result, environment),
                                 environment->chip, *first};
    *first = known;
    return known->measured;
}

const struct flag_line *line_of_build(struct revision_runs *revision, const struct member *build,
                                      const struct member *environment)
{
    const struct measured_line *measured =
        find_line(revision->source, build, environment, environment->trusted);

    return measured ? &measured->line : NULL;
}

struct filter setup_filter(struct arena *arena, const struct resolved_setup *setup,
                           struct strlist versions)
{
    struct filter family = filter_with_value(arena, (struct filter){0}, "compiler", setup->family);

    return filter_with(arena, family, "compiler_version", FILTER_ANY, versions);
}

static int compare_numbers(uintptr_t a, uintptr_t b)
{
    return (a > b) - (a < b);
}

static int compare_lengths(const void *a, const void *b)
{
    return compare_numbers((*(const struct member *const *)a)->input.result->flags.count,
                           (*(const struct member *const *)b)->input.result->flags.count);
}

/* Admits the builds that trusted volunteers have used, and then the shortest of the others. */
static void admit_builds(struct run_source *source, struct filter filter)
{
    const struct view *view = &source->view;
    LIST(const struct member *) others = {0};
    struct arena scratch = {0};
    const struct counts *used[2];

    filter = filter_with_value(&scratch, filter, "suite", NULL);
    for (int trusted = 0; trusted < 2; trusted++) {
        filter.trusted_only = trusted;
        used[trusted] =
            count_margins(&scratch, view->index, &filter, DIMENSION_BIT(DIMENSION_BUILD))
                .of[DIMENSION_BUILD];
    }
    FOR_EACH_MEMBER (build, view->dictionary, DIMENSION_BUILD) {
        source->admitted[build->id] |=
            counts_total(&used[true][build->id]) ||
            strlist_equal(build->input.result->flags, source->setup->asked->flags);
        if (!source->admitted[build->id] && counts_total(&used[false][build->id]))
            *LIST_PUSH(&scratch, &others) = build;
    }
    LIST_SORT(&others, compare_lengths);
    for (size_t i = 0; i < others.count; i++) {
        size_t words = source->untrusted_words + others.items[i]->input.result->flags.count;

        if (words > UNTRUSTED_WORDS_MAX)
            break;
        source->untrusted_words = words;
        source->admitted[others.items[i]->id] = true;
    }
    arena_free(&scratch);
}

static const uint8_t *mark_toolchains(struct run_source *source, struct strlist versions,
                                      const char *key)
{
    struct arena *arena = source->view.arena;
    uint8_t *marks = map_get(&source->toolchain_marks, key);

    if (!marks) {
        struct filter filter = setup_filter(arena, source->setup, versions);

        marks = filter_mark(arena, &filter, source->view.dictionary, DIMENSION_TOOLCHAIN);
        map_put(arena, &source->toolchain_marks, key, marks);
        admit_builds(source, filter);
    }
    return marks;
}

/* Sums a block's results by build and chip. */
static void add_block(struct revision_runs *revision, const struct block *block, bool trusted,
                      struct run_list *runs)
{
    struct run_source *source = revision->source;
    const struct dictionary *dictionary = source->view.dictionary;
    struct member *const *environments = dictionary->members[DIMENSION_ENVIRONMENT].items;
    struct rollup sums = {.dimensions = CHIP_BIT | DIMENSION_BIT(DIMENSION_BUILD)};

    for (size_t i = 0; i < block->count; i++) {
        const struct pair *pair = &block->pairs[i];
        const struct member *environment = environments[pair->environment];
        struct cell key = {
            .members = {
                [DIMENSION_ENVIRONMENT] = environment->chip, [DIMENSION_BUILD] = pair->build}};

        if (is_heard(environment, trusted))
            rollup_cell(&sums, &key)->count++;
    }
    for (size_t i = 0; i < sums.count; i++) {
        const uint32_t *ids = sums.cells[i].members;
        const struct member *chip = source->representatives[trusted][ids[DIMENSION_ENVIRONMENT]];
        const struct member *build =
            dictionary->members[DIMENSION_BUILD].items[ids[DIMENSION_BUILD]];
        const struct measured_line *measured = find_line(source, build, chip, trusted);

        if (measured)
            *LIST_PUSH(revision->arena, runs) = (struct counted_run){
                {dictionary->members[DIMENSION_REVISION].items[block->revision], chip,
                 dictionary->members[DIMENSION_TOOLCHAIN].items[block->toolchain], build},
                &measured->line,
                measured->distance,
                block->outcome,
                sums.cells[i].count,
                trusted};
    }
    rollup_free(&sums);
}

static int compare_lines(const void *a, const void *b)
{
    const struct counted_run *first = a, *second = b;

    if (first->line == second->line)
        return 0;
    int order = strcmp(first->line->text, second->line->text);
    return order ? order : compare_numbers((uintptr_t)first->line, (uintptr_t)second->line);
}

struct run_list runs_of(struct revision_runs *revision, struct strlist versions, bool trusted_only)
{
    const struct partition *partition = revision->partition;

    if (!versions.count || !partition->blocks.count)
        return (struct run_list){0};
    const char *key = strlist_join(revision->arena, versions, "\n");
    struct run_list *runs = map_get(&revision->lists[trusted_only], key);

    if (runs)
        return *runs;
    runs = MAP_ENTRY(revision->arena, &revision->lists[trusted_only], key, struct run_list);
    if (!trusted_only) {
        *runs = runs_of(revision, versions, true);
        runs->capacity = 0; /* so that adding to it copies it */
    }
    const uint8_t *marks = mark_toolchains(revision->source, versions, key);
    size_t trusted_count = runs->count;
    for (size_t i = 0; i < partition->blocks.count; i++) {
        const struct block *block = &partition->blocks.items[i];

        if (!marks[block->toolchain] && block->count && outcome_is_evidence(block->outcome) &&
            !deadline_passed())
            add_block(revision, block, trusted_only, runs);
    }
    if (runs->count > trusted_count)
        LIST_SORT(runs, compare_lines);
    return *runs;
}

/* Keeps the lower of two versions if `sign` is -1, and the higher if it is 1. */
static void keep_version(const char **kept, const char *version, int sign)
{
    if (!*kept || version_compare(version, *kept) * sign > 0)
        *kept = version;
}

/* A first sweep finds all but `first_fixed`, which needs `last_failing`. */
static void note_version(struct other_versions *others, struct version_place place,
                         enum outcome outcome, int sweep)
{
    others->family_tried = true;
    others->not_built |= place.own && outcome == OUTCOME_BUILD_ERROR;
    others->misbehaves |= outcome_misbehaves(outcome);
    if (!*place.version || !outcome_is_evidence(outcome))
        return;
    if (!sweep && place.side)
        keep_version(place.side < 0 ? &others->below : &others->above, place.version,
                     place.side < 0 ? 1 : -1);
    if (!sweep && outcome > OUTCOME_DIFFERS)
        keep_version(&others->last_failing, place.version, 1);
    if (sweep && place.side > 0 && version_compare(place.version, others->last_failing) > 0)
        keep_version(&others->first_fixed, place.version, -1);
}

static bool any_is_heard(const struct dictionary *dictionary, const struct block *block,
                         bool trusted_only)
{
    for (size_t i = 0; i < block->count; i++)
        if (is_heard(dictionary->members[DIMENSION_ENVIRONMENT].items[block->pairs[i].environment],
                     trusted_only))
            return true;
    return false;
}

const struct other_versions *other_versions_of(struct revision_runs *revision, bool trusted_only)
{
    const struct run_source *source = revision->source;
    struct other_versions *others = revision->others[trusted_only];

    if (others)
        return others;
    others = revision->others[trusted_only] = ARENA_NEW(revision->arena, struct other_versions);
    for (int sweep = 0; sweep < (others->last_failing ? 2 : 1); sweep++) {
        for (size_t i = 0; i < revision->partition->blocks.count; i++) {
            const struct block *block = &revision->partition->blocks.items[i];
            struct version_place place = source->places[block->toolchain];

            if (place.version && any_is_heard(source->view.dictionary, block, trusted_only))
                note_version(others, place, block->outcome, sweep);
        }
    }
    return others;
}
