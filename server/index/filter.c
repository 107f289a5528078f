#include "server/index/filter.h"

#include <string.h>

#include "common/base/text.h"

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
        (struct clause){factor_find(factor), op, strlist_clone(arena, values)};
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

static bool clause_admits(const struct clause *clause, const struct dictionary *dictionary,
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
        const struct clause *clause = &filter->clauses.items[i];

        if (factor_dimension(clause->factor) == dimension &&
            !clause_admits(clause, dictionary, member))
            return false;
    }
    return true;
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
    uint8_t *by_term = ARENA_ARRAY(arena, uint8_t, vocabulary->texts.count);

    for (size_t term = 0; term < vocabulary->texts.count; term++)
        by_term[term] = words_in_text(words, vocabulary->texts.items[term]);
    for (uint32_t id = 0; id < dictionary->members[dimension].count; id++) {
        const struct member *member = dictionary_member(dictionary, dimension, id);
        struct term_ids terms = member ? member_terms(member, factor) : (struct term_ids){0};

        for (size_t i = 0; i < terms.count; i++)
            selection->marks[dimension][id] |= by_term[terms.ids[i]];
    }
}

static void mark_members(struct selection *selection, const struct filter *filter,
                         const struct dictionary *dictionary, enum dimension dimension)
{
    bool any = false;

    for (uint32_t id = 0; id < dictionary->members[dimension].count; id++) {
        const struct member *member = dictionary->members[dimension].items[id];
        uint8_t *mark = &selection->marks[dimension][id];

        if (!member)
            continue;
        if (member->input.variant)
            *mark |= words_in_text(filter->words, member->input.variant->reproducer->title);
        if (member->hidden || member->state > filter->reach ||
            (filter->trusted_only && dimension == DIMENSION_ENVIRONMENT && !member->trusted))
            *mark |= MARK_REFUSED;
        any |= !(*mark & MARK_REFUSED);
        /* Rollups leave out what is hidden or not current, so refusing it narrows nothing. */
        if (member->state != REVISION_CURRENT)
            selection->needs_rows |= !(*mark & MARK_REFUSED);
        else if (*mark && !member->hidden)
            selection->narrowed |= DIMENSION_BIT(dimension);
    }
    selection->empty |= !any;
}

/* Where each chip's environments are marked alike, any one of them can stand for the rest. */
static void choose_stand_ins(struct selection *selection, const struct dictionary *dictionary)
{
    const uint8_t *marks = selection->marks[DIMENSION_ENVIRONMENT];
    bool alike = true;

    for (uint32_t id = 0; id < dictionary->members[DIMENSION_ENVIRONMENT].count; id++) {
        const struct member *member = dictionary->members[DIMENSION_ENVIRONMENT].items[id];

        if (!member || member->hidden)
            continue;
        uint32_t *stand_in = &selection->stand_ins[member->chip];
        alike &= !*stand_in || marks[*stand_in] == marks[id];
        *stand_in = id;
    }
    if (alike && selection->narrowed & DIMENSION_BIT(DIMENSION_ENVIRONMENT))
        selection->narrowed ^= DIMENSION_BIT(DIMENSION_ENVIRONMENT) | CHIP_BIT;
}

/* Many members share a value, so the clause is decided once for each value that stands alone. */
static void mark_clause(struct arena *arena, struct selection *selection,
                        const struct clause *clause, const struct dictionary *dictionary)
{
    enum { UNDECIDED, ADMITTED, REFUSED };
    enum dimension dimension = factor_dimension(clause->factor);
    const struct vocabulary *vocabulary = dictionary_vocabulary(dictionary, clause->factor);
    uint8_t *by_term = ARENA_ARRAY(arena, uint8_t, vocabulary->texts.count);

    for (uint32_t id = 0; id < dictionary->members[dimension].count; id++) {
        const struct member *member = dictionary->members[dimension].items[id];
        uint8_t *mark = &selection->marks[dimension][id], own = UNDECIDED;

        if (!member || *mark & MARK_REFUSED)
            continue;
        uint32_t term = vocabulary->sole_terms.items[id];
        uint8_t *verdict = term == SEVERAL_TERMS ? &own : &by_term[term];
        if (*verdict == UNDECIDED)
            *verdict = clause_admits(clause, dictionary, member) ? ADMITTED : REFUSED;
        if (*verdict == REFUSED)
            *mark |= MARK_REFUSED;
    }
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

struct selection filter_select(struct arena *arena, const struct filter *filter,
                               const struct dictionary *dictionary)
{
    static const enum dimension smallest_first[FACTOR_DIMENSIONS] = {
        DIMENSION_REVISION, DIMENSION_OUTCOME, DIMENSION_TOOLCHAIN, DIMENSION_BUILD,
        DIMENSION_ENVIRONMENT};
    struct selection selection = {.wanted = (1 << filter->words.count) - 1};

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        selection.marks[dimension] =
            ARENA_ARRAY(arena, uint8_t, dictionary->members[dimension].count);
    for (size_t i = 0; filter->words.count && i < factor_count; i++)
        mark_words(arena, &selection, filter->words, dictionary, &factors[i]);
    if (filter->ranged)
        mark_toolchains(arena, &selection, filter, dictionary);
    for (size_t i = 0; i < FACTOR_DIMENSIONS && !selection.empty; i++) {
        for (size_t k = 0; k < filter->clauses.count; k++)
            if (factor_dimension(filter->clauses.items[k].factor) == smallest_first[i])
                mark_clause(arena, &selection, &filter->clauses.items[k], dictionary);
        mark_members(&selection, filter, dictionary, smallest_first[i]);
    }
    selection.stand_ins = ARENA_ARRAY(arena, uint32_t, dictionary->chips.count);
    if (!selection.empty)
        choose_stand_ins(&selection, dictionary);
    select_ids(arena, &selection, filter);
    return selection;
}
