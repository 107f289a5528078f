#include "common/analysis/infer/identity.h"

#include "common/base/clock.h"
#include "common/base/hash.h"
#include "common/base/text.h"

enum { ID_DIGITS = 16 };

struct earlier {
    const json_t *json[COVER_RULES_MAX];
    struct cover cover;
};

static const char *member(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* A condition on a factor that no longer exists is passed over. */
static struct conditions read_conditions(struct arena *arena, const json_t *list)
{
    struct conditions conditions = {0};

    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i), *values = json_object_get(item, "values");
        const struct factor *factor = factor_find(member(item, "factor"));
        const char *name = member(item, "op");
        int op = name ? text_index(name, condition_op_names, CONDITION_OPS) : -1;

        for (size_t v = 0; factor && op >= 0 && v < json_array_size(values); v++)
            if (json_is_string(json_array_get(values, v)))
                conditions_add(arena, &conditions, factor, op,
                               json_string_value(json_array_get(values, v)));
    }
    return conditions;
}

static struct earlier read_earlier(struct arena *arena, const struct survey *survey,
                                   const json_t *list, enum outcome_class class)
{
    struct earlier earlier = {.cover = cover_make(arena, survey)};

    for (size_t i = 0; i < json_array_size(list) && earlier.cover.count < COVER_RULES_MAX; i++) {
        const json_t *json = json_array_get(list, i);

        if (!member(json, "id") || !text_equal(member(json, "class"), outcome_class_names[class]))
            continue;
        earlier.json[earlier.cover.count] = json;
        cover_add(&earlier.cover, survey,
                  read_conditions(arena, json_object_get(json, "conditions")));
    }
    return earlier;
}

static bool agree_on(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

/* How strongly each finding claims each earlier one's id; 0 for not at all. */
struct claims {
    double of[COVER_RULES_MAX][COVER_RULES_MAX];
};

static void weigh_claims(const struct survey *survey, const struct class_findings *findings,
                         const struct earlier *earlier, struct claims *claims)
{
    double sizes[COVER_RULES_MAX] = {0}, earlier_sizes[COVER_RULES_MAX] = {0};

    for (size_t i = 0; earlier->cover.count && i < survey->record_count; i++) {
        if (!record_split(&survey->records[i], findings->class).bad)
            continue;
        uint32_t now = cover_of(&findings->cover, &survey->records[i]);
        uint32_t before = cover_of(&earlier->cover, &survey->records[i]);

        for (size_t e = 0; e < earlier->cover.count; e++)
            earlier_sizes[e] += before >> e & 1;
        for (size_t f = 0; f < findings->count; f++) {
            sizes[f] += now >> f & 1;
            for (size_t e = 0; (now >> f & 1) && e < earlier->cover.count; e++)
                claims->of[f][e] += before >> e & 1;
        }
    }
    for (size_t f = 0; f < findings->count; f++) {
        json_t *json = finding_encode(survey->variant, &findings->items[f]);

        for (size_t e = 0; e < earlier->cover.count; e++) {
            double shared = claims->of[f][e];

            if (shared > 0)
                claims->of[f][e] = shared / (sizes[f] + earlier_sizes[e] - shared) +
                                   (findings->items[f].supporting ? 1 : 0) +
                                   (findings->items[f].status == FINDING_CONFIRMED ? 2 : 0) +
                                   (agree_on(json, earlier->json[e], "conditions") ? 4 : 0);
        }
        json_decref(json);
    }
}

static void inherit(struct arena *arena, const struct variant *variant, const json_t *earlier,
                    const char *now, struct finding *finding)
{
    finding->id = arena_strdup(arena, member(earlier, "id"));
    finding->created = arena_strdup(arena, member(earlier, "created"));
    finding->updated = arena_strdup(arena, member(earlier, "updated"));
    finding->changed = arena_strdup(arena, member(earlier, "changed"));

    json_t *json = finding_encode(variant, finding);
    if (!json_equal(json, earlier))
        finding->updated = now;
    if (!agree_on(json, earlier, "conditions") || !agree_on(json, earlier, "status"))
        finding->changed = now;
    json_decref(json);
}

static bool id_is_in(const json_t *list, const char *id)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        if (text_equal(member(json_array_get(list, i), "id"), id))
            return true;
    return false;
}

/* The same rule gets the same id on any server, unless an earlier finding has kept that id. */
static const char *new_id(struct arena *arena, const struct variant *variant,
                          const struct finding *finding, const json_t *taken)
{
    for (uint64_t attempt = 0;; attempt++) {
        struct hash hash;

        hash_start(&hash);
        hash_add_text(&hash, variant ? variant->reproducer->id : NULL);
        hash_add_text(&hash, variant ? variant->name : NULL);
        hash_add_text(&hash, variant ? variant->revision : NULL);
        hash_add_text(&hash, outcome_class_names[finding->outcome_class]);
        for (size_t i = 0; i < finding->conditions.count; i++) {
            hash_add_text(&hash, finding->conditions.items[i].factor->name);
            hash_add_text(&hash, condition_op_names[finding->conditions.items[i].op]);
            hash_add_list(&hash, finding->conditions.items[i].values);
        }
        hash_add_number(&hash, attempt);

        const char *id = arena_copy(arena, hash_finish(&hash, arena), ID_DIGITS);
        if (!id_is_in(taken, id))
            return id;
    }
}

void identify_findings(struct arena *arena, const struct survey *survey,
                       const struct class_findings *findings,
                       const struct findings_options *options)
{
    const json_t *list = json_object_get(options->previous, "findings");
    const char *now = clock_format(arena, options->now_s);
    struct arena scratch = {0};
    struct earlier earlier = read_earlier(&scratch, survey, list, findings->class);
    struct claims *claims = ARENA_NEW(&scratch, struct claims);

    weigh_claims(survey, findings, &earlier, claims);
    for (;;) {
        size_t best_f = 0, best_e = 0;
        double best = 0;

        for (size_t f = 0; f < findings->count; f++)
            for (size_t e = 0; e < earlier.cover.count; e++)
                if (!findings->items[f].id && earlier.json[e] && claims->of[f][e] > best) {
                    best = claims->of[f][e];
                    best_f = f;
                    best_e = e;
                }
        if (best == 0)
            break;
        inherit(arena, survey->variant, earlier.json[best_e], now, &findings->items[best_f]);
        earlier.json[best_e] = NULL;
    }
    for (size_t f = 0; f < findings->count; f++) {
        struct finding *finding = &findings->items[f];

        if (finding->id)
            continue;
        finding->id = new_id(arena, survey->variant, finding, list);
        finding->created = finding->updated = finding->changed = now;
    }
    arena_free(&scratch);
}
