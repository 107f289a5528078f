#include "server/findings/listing.h"

#include "common/base/text.h"
#include "server/web/url.h"

static const enum filter_op filter_op_of[CONDITION_OPS] = {
    [CONDITION_IN] = FILTER_ANY, [CONDITION_ALL] = FILTER_ALL, [CONDITION_NOT] = FILTER_NOT};

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));

    return text ? text : "";
}

static struct filter add_conditions(struct arena *arena, struct filter filter, json_t *conditions)
{
    json_t *condition, *value;
    size_t i, k;

    json_array_foreach (conditions, i, condition) {
        int op = text_index(text_of(condition, "op"), condition_op_names, CONDITION_OPS);
        const char *factor = text_of(condition, "factor");
        struct strlist values = {0};

        json_array_foreach (json_object_get(condition, "values"), k, value)
            strlist_add(arena, &values, json_string_value(value));
        /* Another version of the server may have stored it. The analyst will soon replace it. */
        if (op >= 0 && factor_find(factor))
            filter = filter_with(arena, filter, factor, filter_op_of[op], values);
    }
    return filter;
}

static struct listed_finding list_finding(struct arena *arena, const struct member *revision,
                                          json_t *stored)
{
    struct filter all = filter_with_revision(arena, (struct filter){0}, revision);
    struct listed_finding finding = {
        .json = json_copy(stored),
        .id = text_of(stored, "id"),
        .updated = text_of(stored, "updated"),
        .outcome_class = text_index(text_of(stored, "class"), outcome_class_names, CLASS_COUNT),
        .status = text_index(text_of(stored, "status"), finding_status_names, FINDING_STATUSES),
        .revision = revision,
        .filter = add_conditions(arena, all, json_object_get(stored, "conditions")),
    };

    json_set_text(finding.json, "title", revision->input.variant->reproducer->title);
    json_set_text(finding.json, "query", url_query_of(arena, &finding.filter));
    return finding;
}

struct listing listing_read(const struct view *view, struct analyst *analyst)
{
    struct listing listing = {0};

    for (uint32_t id = 0; id < view->dictionary->members[DIMENSION_REVISION].count; id++) {
        const struct member *revision = dictionary_member(view->dictionary, DIMENSION_REVISION, id);
        json_t *document = analyst_document(analyst, id), *stored;
        size_t i;

        json_array_foreach (json_object_get(document, "findings"), i, stored)
            *LIST_PUSH(view->arena, &listing) = list_finding(view->arena, revision, stored);
        json_decref(document);
    }
    return listing;
}

void listing_free(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        json_decref(listing->items[i].json);
    *listing = (struct listing){0};
}

struct filter listed_failures(struct arena *arena, struct filter filter,
                              const struct listed_finding *finding)
{
    static const char *const by_class[CLASS_COUNT] = {
        [CLASS_FAILS] = "wrong crash timeout flaky",
        [CLASS_COMPILER_CRASH] = "compiler-crash",
        [CLASS_DIFFERS] = "differs",
    };
    const char *outcomes =
        finding->outcome_class < CLASS_COUNT ? by_class[finding->outcome_class] : "";

    for (size_t i = 0; i < finding->filter.clauses.count; i++) {
        const struct clause *clause = &finding->filter.clauses.items[i];

        filter = filter_with(arena, filter, clause->factor->name, clause->op, clause->values);
    }
    return filter_with(arena, filter, "outcome", FILTER_ANY, strlist_words(arena, outcomes));
}
