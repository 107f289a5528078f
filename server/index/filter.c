#include "server/index/filter.h"

#include <string.h>

#include "common/base/text.h"
#include "server/index/deadline.h"
#include "server/index/index.h"

const struct filter_op_info filter_ops[FILTER_OP_COUNT] = {
    [FILTER_ANY] = {"", "is any of these"},      [FILTER_NOT] = {".not", "is none of these"},
    [FILTER_ALL] = {".all", "has all of these"}, [FILTER_GTE] = {".gte", "is at least this"},
    [FILTER_GT] = {".gt", "is above this"},      [FILTER_LTE] = {".lte", "is at most this"},
    [FILTER_LT] = {".lt", "is below this"},
};

bool filter_op_applies(enum filter_op op, const struct factor *factor)
{
    if (op == FILTER_ALL)
        return factor->values != NULL;
    return op < FILTER_GTE || factor->ordered;
}

struct filter filter_with(struct arena *arena, struct filter filter, const char *factor,
                          enum filter_op op, struct strlist values)
{
    /* With no room left, the push copies the list that the original still holds. */
    filter.clauses.capacity = 0;
    *LIST_PUSH(arena, &filter.clauses) =
        (struct filter_clause){factor_find(factor), op, strlist_clone(arena, values)};
    return filter;
}

struct filter filter_with_value(struct arena *arena, struct filter filter, const char *factor,
                                const char *value)
{
    return filter_with(arena, filter, factor, FILTER_ANY, STRLIST(value ? value : ""));
}

struct filter filter_with_revision(struct arena *arena, struct filter filter,
                                   const struct member *revision)
{
    const struct result *names = revision->input.result;

    filter.reach = revision->state;
    filter.revision = revision->id;
    filter = filter_with_value(arena, filter, "reproducer", names->reproducer);
    filter = filter_with_value(arena, filter, "variant", names->variant);
    return filter_with_value(arena, filter, "revision", names->revision);
}

static bool text_meets(const char *text, enum filter_op op, const char *value)
{
    if (op < FILTER_GTE)
        return strcmp(text ? text : "", value) == 0;
    if (!text)
        return false;
    int order = version_compare(text, value);
    if (order == 0)
        return op == FILTER_GTE || op == FILTER_LTE;
    return (order > 0) == (op == FILTER_GTE || op == FILTER_GT);
}

static bool clause_admits(const struct filter_clause *clause, const struct dictionary *dictionary,
                          const struct member *member)
{
    const char **texts = dictionary_vocabulary(dictionary, clause->factor)->texts.items;
    struct term_ids terms = member_terms(member, clause->factor);

    for (size_t v = 0; v < clause->values.count; v++) {
        bool met = false;

        for (size_t t = 0; t < terms.count && !met; t++)
            met = text_meets(texts[terms.ids[t]], clause->op, clause->values.items[v]);
        if (clause->op == FILTER_ALL ? !met : met)
            return clause->op != FILTER_ALL && clause->op != FILTER_NOT;
    }
    return clause->op == FILTER_ALL || clause->op == FILTER_NOT;
}

bool filter_admits(const struct filter *filter, const struct dictionary *dictionary,
                   enum dimension dimension, const struct member *member)
{
    for (size_t i = 0; i < filter->clauses.count; i++) {
        const struct filter_clause *clause = &filter->clauses.items[i];

        if (factor_dimension(clause->factor) == dimension &&
            !clause_admits(clause, dictionary, member))
            return false;
    }
    return true;
}

/* The first id from `id` on that is not refused, or `count`. It passes over eight at a time. */
static size_t next_unrefused(const uint8_t *marks, size_t id, size_t count)
{
    const uint64_t all_refused = MARK_REFUSED * UINT64_C(0x0101010101010101);
    uint64_t eight;

    while (id < count && marks[id] & MARK_REFUSED) {
        bool all = id + sizeof eight <= count &&
                   (memcpy(&eight, marks + id, sizeof eight), (eight & all_refused) == all_refused);

        id += all ? sizeof eight : 1;
    }
    return id;
}

static uint8_t words_in_text(struct strlist words, const char *text)
{
    uint8_t found = 0;

    for (size_t i = 0; text && i < words.count; i++)
        if (strcasestr(text, words.items[i]))
            found |= 1 << i;
    return found;
}

static void mark_words(struct arena *arena, struct selection *selection, struct strlist words,
                       const struct dictionary *dictionary, const struct factor *factor)
{
    const struct vocabulary *vocabulary = dictionary_vocabulary(dictionary, factor);
    enum dimension dimension = factor_dimension(factor);
    struct id_range ids = marked_ids(selection, dictionary, dimension);
    /* Many members share a value, so it is searched once, unless there is only one member. */
    size_t searched = ids.first == ids.last ? 0 : vocabulary->texts.count;
    uint8_t *by_term = ARENA_ARRAY(arena, uint8_t, searched), in_any = 0;

    for (size_t term = 0; term < searched; term++)
        in_any |= by_term[term] = words_in_text(words, vocabulary->texts.items[term]);
    for (uint32_t id = ids.first; id <= ids.last && (in_any || !searched); id++) {
        const struct member *member = dictionary_member(dictionary, dimension, id);
        struct term_ids terms = member ? member_terms(member, factor) : (struct term_ids){0};

        for (size_t i = 0; i < terms.count; i++)
            selection->marks[dimension][id - ids.first] |=
                searched ? by_term[terms.ids[i]]
                         : words_in_text(words, vocabulary->texts.items[terms.ids[i]]);
    }
}

static void mark_revisions(struct selection *selection, const struct filter *filter,
                           const struct dictionary *dictionary)
{
    if (filter->revision)
        selection->narrowed |= DIMENSION_BIT(DIMENSION_REVISION);
    for (uint32_t id = selection->revisions.first; id <= selection->revisions.last; id++) {
        const struct member *member = dictionary->members[DIMENSION_REVISION].items[id];
        uint8_t *mark = &selection->marks[DIMENSION_REVISION][id - selection->revisions.first];

        if (!member)
            continue;
        if (filter->words.count && member->input.variant)
            *mark |= words_in_text(filter->words, member->input.variant->reproducer->title);
        if (member->state > filter->reach)
            *mark |= MARK_REFUSED;
        /* Rollups leave out what is not current, so refusing it narrows nothing. */
        if (member->state != REVISION_CURRENT)
            selection->needs_rows |= !(*mark & MARK_REFUSED);
        else if (*mark)
            selection->narrowed |= DIMENSION_BIT(DIMENSION_REVISION);
    }
}

/* Hidden environments are refused, which narrows nothing, since rollups leave them out too. If the
 * filter treats all environments of each chip alike, a rollup by chip can answer it. */
static void mark_environments(struct selection *selection, const struct filter *filter,
                              const struct dictionary *dictionary)
{
    struct member *const *members = dictionary->members[DIMENSION_ENVIRONMENT].items;
    size_t count = dictionary->members[DIMENSION_ENVIRONMENT].count;
    uint8_t *marks = selection->marks[DIMENSION_ENVIRONMENT], any = 0;
    uint32_t *representatives = selection->representatives;
    bool alike = true, trusted_only = filter->trusted_only;

    for (uint32_t id = 0; id < count; id++) {
        /* With no rollup to choose, those that are refused already need no look. */
        if (selection->needs_rows && (id = (uint32_t)next_unrefused(marks, id, count)) == count)
            break;
        const struct member *member = members[id];

        if (!member)
            continue;
        if (member->hidden) {
            marks[id] |= MARK_REFUSED;
            continue;
        }
        uint8_t mark = marks[id] |= trusted_only && !member->trusted ? MARK_REFUSED : 0;
        if (!representatives[member->chip])
            representatives[member->chip] = id;
        alike &= marks[representatives[member->chip]] == mark;
        any |= mark;
    }
    if (any)
        selection->narrowed |= alike ? CHIP_BIT : DIMENSION_BIT(DIMENSION_ENVIRONMENT);
}

static void mark_members(struct selection *selection, const struct filter *filter,
                         const struct dictionary *dictionary, enum dimension dimension)
{
    struct id_range ids = marked_ids(selection, dictionary, dimension);
    size_t count = (size_t)ids.last - ids.first + 1, position = 0;
    const uint8_t *marks = selection->marks[dimension];

    if (dimension == DIMENSION_REVISION)
        mark_revisions(selection, filter, dictionary);
    else if (dimension == DIMENSION_ENVIRONMENT)
        mark_environments(selection, filter, dictionary);
    /* Some mark is not 0 if the first is not, or if any differs from the one before it. */
    else if (marks[0] || memcmp(marks, marks + 1, count - 1) != 0)
        selection->narrowed |= DIMENSION_BIT(dimension);
    while ((position = next_unrefused(marks, position, count)) < count &&
           !dictionary->members[dimension].items[ids.first + position])
        position++;
    selection->empty |= position == count;
}

/* By term: whether having it decides the clause, which is not FILTER_ALL. */
static bool *deciding_terms(struct arena *arena, const struct filter_clause *clause,
                            const struct vocabulary *vocabulary)
{
    bool *decides = ARENA_ARRAY(arena, bool, vocabulary->texts.count);

    for (size_t v = 0; v < clause->values.count; v++) {
        const char *value = clause->values.items[v];

        if (clause->op < FILTER_GTE) {
            uint32_t term = vocabulary_find(vocabulary, value);

            if (term != NO_TERM)
                decides[term] = true;
            decides[NO_TERM] |= !*value;
        } else if (!deadline_passed()) {
            for (size_t term = 0; term < vocabulary->texts.count; term++)
                decides[term] |= text_meets(vocabulary->texts.items[term], clause->op, value);
        }
    }
    return decides;
}

/* For a clause that is not FILTER_ALL. Many members share a value, so it is decided once for each
 * value. */
static void mark_values(uint8_t *marks, const struct filter_clause *clause,
                        const struct dictionary *dictionary)
{
    struct arena scratch = {0};
    struct member *const *members = dictionary->members[factor_dimension(clause->factor)].items;
    const uint32_t *sole_terms = dictionary->sole_terms[clause->factor - factors].items;
    size_t count = dictionary->sole_terms[clause->factor - factors].count;
    const bool *decides =
        deciding_terms(&scratch, clause, dictionary_vocabulary(dictionary, clause->factor));
    bool wanted = clause->op != FILTER_NOT;

    for (size_t id = 0; (id = next_unrefused(marks, id, count)) < count; id++) {
        if (!members[id])
            continue;
        bool has = sole_terms[id] != SEVERAL_TERMS && decides[sole_terms[id]];
        if (sole_terms[id] == SEVERAL_TERMS) {
            struct term_ids terms = member_terms(members[id], clause->factor);

            for (size_t t = 0; t < terms.count && !has; t++)
                has = decides[terms.ids[t]];
        }
        marks[id] |= has == wanted ? 0 : MARK_REFUSED;
    }
    arena_free(&scratch);
}

static void mark_clauses(uint8_t *marks, const struct filter *filter,
                         const struct dictionary *dictionary, enum dimension dimension)
{
    for (size_t i = 0; i < filter->clauses.count; i++) {
        const struct filter_clause *clause = &filter->clauses.items[i];

        if (factor_dimension(clause->factor) != dimension)
            continue;
        if (clause->op != FILTER_ALL)
            mark_values(marks, clause, dictionary);
        for (size_t v = 0; clause->op == FILTER_ALL && v < clause->values.count; v++)
            if (!deadline_passed())
                mark_values(marks,
                            &(struct filter_clause){
                                clause->factor, FILTER_ANY, {&clause->values.items[v], 1}},
                            dictionary);
    }
}

uint8_t *filter_mark(struct arena *arena, const struct filter *filter,
                     const struct dictionary *dictionary, enum dimension dimension)
{
    uint8_t *marks = ARENA_ARRAY(arena, uint8_t, dictionary->members[dimension].count);

    mark_clauses(marks, filter, dictionary, dimension);
    return marks;
}

static void choose_revisions(struct arena *arena, struct selection *selection,
                             const struct filter *filter, const struct dictionary *dictionary)
{
    const struct member *only = dictionary_member(dictionary, DIMENSION_REVISION, filter->revision);

    if (!filter->revision) {
        selection->revisions.last = (uint32_t)dictionary->members[DIMENSION_REVISION].count - 1;
        selection->marks[DIMENSION_REVISION] =
            filter_mark(arena, filter, dictionary, DIMENSION_REVISION);
        return;
    }
    /* The range is otherwise the id 0, which no revision has. */
    if (only && filter_admits(filter, dictionary, DIMENSION_REVISION, only))
        selection->revisions = (struct id_range){only->id, only->id};
    selection->marks[DIMENSION_REVISION] = ARENA_NEW(arena, uint8_t);
}

/* Where one revision has fewer results than there are machines, toolchains and builds, it is
 * quickest to refuse all that its results do not use, and to decide the clauses for the rest. */
static void refuse_unused(struct selection *selection, const struct index *index, uint32_t revision)
{
    const struct dictionary *dictionary = &index->dictionary;
    size_t members = 0;

    for (int dimension = DIMENSION_ENVIRONMENT; dimension <= DIMENSION_BUILD; dimension++)
        members += dictionary->members[dimension].count;
    if (!revision || revision >= index->partitions.count ||
        index->partitions.items[revision].added > members)
        return;
    const struct partition *partition = &index->partitions.items[revision];

    for (int dimension = DIMENSION_ENVIRONMENT; dimension <= DIMENSION_BUILD; dimension++)
        memset(selection->marks[dimension], MARK_REFUSED, dictionary->members[dimension].count);
    for (size_t b = 0; b < partition->blocks.count; b++) {
        const struct block *block = &partition->blocks.items[b];

        selection->marks[DIMENSION_TOOLCHAIN][block->toolchain] = 0;
        for (size_t i = 0; i < block->count; i++) {
            selection->marks[DIMENSION_ENVIRONMENT][block->pairs[i].environment] = 0;
            selection->marks[DIMENSION_BUILD][block->pairs[i].build] = 0;
        }
    }
    selection->needs_rows = true;
}

/* The ranges alone give the same answer, but would be looked for in every block. */
static void mark_toolchains(struct arena *arena, struct selection *selection,
                            const struct filter *filter, const struct dictionary *dictionary)
{
    size_t count = dictionary->members[DIMENSION_TOOLCHAIN].count;
    bool *used = ARENA_ARRAY(arena, bool, count);

    for (size_t i = 0; i < filter->toolchains.count; i++)
        if (filter->toolchains.items[i] < count)
            used[filter->toolchains.items[i]] = true;
    for (size_t id = 0; id < count; id++)
        if (!used[id])
            selection->marks[DIMENSION_TOOLCHAIN][id] |= MARK_REFUSED;
}

static void select_ids(struct arena *arena, struct selection *selection,
                       const struct filter *filter)
{
    static const struct id_range everything = {0, UINT32_MAX};
    const struct id_range *ranges = filter->ranged ? filter->ranges.items : &everything;

    selection->needs_rows |= filter->ranged || filter->first_id;
    for (size_t i = 0; i < (filter->ranged ? filter->ranges.count : 1); i++) {
        struct id_range range = ranges[i];

        if (range.first < filter->first_id)
            range.first = filter->first_id;
        if (range.first <= range.last)
            *LIST_PUSH(arena, &selection->ranges) = range;
    }
}

bool admits_suites(const struct selection *selection, const struct dictionary *dictionary)
{
    for (uint32_t id = selection->revisions.first; id <= selection->revisions.last; id++) {
        const struct member *revision = dictionary->members[DIMENSION_REVISION].items[id];

        if (!(revision_mark(selection, id) & MARK_REFUSED) && revision && revision->in_suite)
            return true;
    }
    return false;
}

struct selection filter_select(struct arena *arena, const struct filter *filter,
                               const struct index *index)
{
    const struct dictionary *dictionary = &index->dictionary;
    static const enum dimension smallest_first[FACTOR_DIMENSIONS] = {
        DIMENSION_REVISION, DIMENSION_OUTCOME, DIMENSION_TOOLCHAIN, DIMENSION_BUILD,
        DIMENSION_ENVIRONMENT};
    struct selection selection = {.wanted = (1 << filter->words.count) - 1};

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        if (dimension != DIMENSION_REVISION)
            selection.marks[dimension] =
                ARENA_ARRAY(arena, uint8_t, dictionary->members[dimension].count);
    selection.representatives = ARENA_ARRAY(arena, uint32_t, dictionary->chips.count);
    choose_revisions(arena, &selection, filter, dictionary);
    refuse_unused(&selection, index, filter->revision);
    for (size_t i = 0; filter->words.count && i < factor_count && !deadline_passed(); i++)
        mark_words(arena, &selection, filter->words, dictionary, &factors[i]);
    if (filter->ranged)
        mark_toolchains(arena, &selection, filter, dictionary);
    for (size_t i = 0; i < FACTOR_DIMENSIONS && !selection.empty; i++) {
        enum dimension dimension = smallest_first[i];

        if (dimension != DIMENSION_REVISION)
            mark_clauses(selection.marks[dimension], filter, dictionary, dimension);
        mark_members(&selection, filter, dictionary, dimension);
        selection.empty |= deadline_passed();
    }
    select_ids(arena, &selection, filter);
    return selection;
}
