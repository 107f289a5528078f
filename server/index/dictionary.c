#include "server/index/dictionary.h"

#include <string.h>

#include "common/base/text.h"

const char *const revision_state_names[REVISION_STATE_COUNT] = {
    [REVISION_CURRENT] = "current", [REVISION_OLD] = "old", [REVISION_UNKNOWN] = "unknown"};

void dictionary_init(struct dictionary *dictionary)
{
    struct arena *arena = &dictionary->arena;

    *dictionary = (struct dictionary){0};
    dictionary->vocabularies = ARENA_ARRAY(arena, struct vocabulary, factor_count);
    for (size_t i = 0; i < factor_count; i++)
        *LIST_PUSH(arena, &dictionary->vocabularies[i].texts) = NULL;
    /* A cell has the id 0 in a dimension that was not asked for. */
    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        *LIST_PUSH(arena, &dictionary->members[dimension]) = NULL;
    for (uint32_t outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
        struct result *result = ARENA_NEW(arena, struct result);

        result->outcome = outcome;
        dictionary_add(dictionary, DIMENSION_OUTCOME,
                       (struct member){.id = outcome, .input.result = result});
    }
}

void dictionary_free(struct dictionary *dictionary)
{
    arena_free(&dictionary->arena);
    arena_free(&dictionary->member_arena);
}

static uint32_t intern_term(struct arena *arena, struct vocabulary *vocabulary, const char *text)
{
    uint32_t *term = map_get(&vocabulary->ids, text);

    if (!term) {
        term = ARENA_NEW(arena, uint32_t);
        *term = (uint32_t)vocabulary->texts.count;
        *LIST_PUSH(arena, &vocabulary->texts) = arena_strdup(arena, text);
        map_put(arena, &vocabulary->ids, text, term);
    }
    return *term;
}

static struct term_ids intern_terms(struct arena *arena, struct vocabulary *vocabulary,
                                    struct strlist values)
{
    static const uint32_t none = NO_TERM;

    if (!values.count)
        return (struct term_ids){&none, 1};
    uint32_t *ids = ARENA_ARRAY(arena, uint32_t, values.count);
    for (size_t i = 0; i < values.count; i++)
        ids[i] = intern_term(arena, vocabulary, values.items[i]);
    return (struct term_ids){ids, values.count};
}

void terms_sign(struct buffer *signature, struct term_ids terms)
{
    for (size_t i = 0; i < terms.count; i++) {
        unsigned char bytes[5];

        /* Seven bits in each byte, so that none is a NUL. */
        for (size_t k = 0; k < sizeof bytes; k++)
            bytes[k] = (unsigned char)(0x80 | terms.ids[i] >> 7 * k);
        buffer_add(signature, bytes, sizeof bytes);
    }
    buffer_add(signature, ";", 1);
}

dimension_set factor_needs(const struct factor *factor)
{
    bool of_chip =
        strlist_has(STRLIST("arch", "cpu_vendor", "microarch", "gpu", "gpu_arch"), factor->name);

    return of_chip ? CHIP_BIT : DIMENSION_BIT(factor_dimension(factor));
}

static void assign_chip(struct dictionary *dictionary, struct member *environment)
{
    struct buffer signature = {0};

    for (const struct factor *factor = factors; factor < factors + factor_count; factor++)
        if (factor_needs(factor) == CHIP_BIT)
            terms_sign(&signature, member_terms(environment, factor));
    const struct member *first = map_get(&dictionary->chips, signature.data);
    environment->chip = first ? first->chip : (uint32_t)dictionary->chips.count;
    if (!first)
        map_put(&dictionary->arena, &dictionary->chips, signature.data, environment);
    buffer_free(&signature);
}

void dictionary_add(struct dictionary *dictionary, enum dimension dimension, struct member member)
{
    struct arena *arena = &dictionary->arena, scratch = {0};
    struct member *copy = ARENA_NEW(&dictionary->member_arena, struct member);

    *copy = member;
    copy->terms = ARENA_ARRAY(arena, struct term_ids, factor_count);
    for (size_t i = 0; i < factor_count; i++) {
        struct vocabulary *vocabulary = &dictionary->vocabularies[i];

        if (factor_dimension(&factors[i]) != dimension)
            continue;
        struct term_ids terms = copy->terms[i] =
            intern_terms(arena, vocabulary, factor_values(&scratch, &factors[i], &member.input));
        while (vocabulary->sole_terms.count <= member.id)
            *LIST_PUSH(arena, &vocabulary->sole_terms) = NO_TERM;
        vocabulary->sole_terms.items[member.id] = terms.count == 1 ? terms.ids[0] : SEVERAL_TERMS;
    }
    arena_free(&scratch);
    if (dimension == DIMENSION_ENVIRONMENT)
        assign_chip(dictionary, copy);
    while (dictionary->members[dimension].count <= member.id)
        *LIST_PUSH(arena, &dictionary->members[dimension]) = NULL;
    dictionary->members[dimension].items[member.id] = copy;
}

void dictionary_remove(struct dictionary *dictionary, enum dimension dimension, uint32_t id)
{
    if (id < dictionary->members[dimension].count)
        dictionary->members[dimension].items[id] = NULL;
}

struct member *dictionary_member(const struct dictionary *dictionary, enum dimension dimension,
                                 uint32_t id)
{
    if (id >= dictionary->members[dimension].count)
        return NULL;
    return dictionary->members[dimension].items[id];
}

const struct vocabulary *dictionary_vocabulary(const struct dictionary *dictionary,
                                               const struct factor *factor)
{
    return &dictionary->vocabularies[factor - factors];
}

const char *dictionary_text(const struct dictionary *dictionary, const struct factor *factor,
                            uint32_t term)
{
    return dictionary_vocabulary(dictionary, factor)->texts.items[term];
}

int factor_order(const struct factor *factor, const char *a, const char *b)
{
    if (!a || !b)
        return !!a - !!b;
    if (factor->source == FACTOR_OF_OUTCOME)
        return text_index(a, outcome_names, OUTCOME_COUNT) -
               text_index(b, outcome_names, OUTCOME_COUNT);
    int order = version_compare(a, b);
    return order ? order : strcmp(a, b);
}
