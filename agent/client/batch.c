#include "agent/client/batch.h"

#include <inttypes.h>
#include <string.h>

#include "common/base/text.h"

/* Few enough that their JSON tree stays within a few megabytes. */
enum { BATCH_ITEMS_AIM = 500 };

struct taker {
    bool (*take)(void *context, const struct batch *batch, struct error *error);
    void *context;
    struct error *error;
    const char *needs;
};

/* The items from `first` to `end`, counting the results and then the diagnoses. */
static struct report slice(const struct report *report, size_t first, size_t end)
{
    size_t results = report->results.count;
    struct report part = *report;

    part.results.count = first < results ? (end < results ? end : results) - first : 0;
    part.diagnoses.count = end - first - part.results.count;
    if (part.results.count)
        part.results.items += first;
    if (first > results)
        part.diagnoses.items += first - results;
    return part;
}

/* Hands over the items as one batch, or in halves if that would be too large. */
static bool hand_over(const struct taker *taker, const struct report *report, size_t first,
                      size_t end)
{
    size_t middle = first + (end - first) / 2;

    if (end - first <= BATCH_ITEMS_AIM) {
        struct arena arena = {0};
        struct report part = slice(report, first, end);
        json_t *json = report_encode(&part);
        struct batch batch = {json_to_text(&arena, json, JSON_COMPACT), taker->needs};
        bool fits = middle == first || strlen(batch.body) <= BATCH_BYTES_AIM;

        json_decref(json);
        bool taken = fits && taker->take(taker->context, &batch, taker->error);
        arena_free(&arena);
        if (fits)
            return taken;
    }
    return hand_over(taker, report, first, middle) && hand_over(taker, report, middle, end);
}

static const char *result_key(struct arena *arena, const struct report *report, int64_t seq)
{
    return arena_printf(arena, "%s %" PRId64, report->id, seq);
}

/* A report's items by what they need, which is "" for nothing. */
struct groups {
    struct arena arena;
    struct strlist needs;
    struct map reports;
};

static struct report *group_of(struct groups *groups, const struct batcher *batcher,
                               const struct report *report, int64_t seq)
{
    const char *found = map_get(&batcher->needs_by_result, result_key(&groups->arena, report, seq));
    const char *needs = found ? found : "";
    struct report *group = map_get(&groups->reports, needs);

    if (!group) {
        group = ARENA_NEW(&groups->arena, struct report);
        *group = *report;
        memset(&group->results, 0, sizeof group->results);
        memset(&group->diagnoses, 0, sizeof group->diagnoses);
        map_put(&groups->arena, &groups->reports, needs, group);
        strlist_add(&groups->arena, &groups->needs, needs);
    }
    return group;
}

bool batcher_cut(struct batcher *batcher, const struct report *report,
                 bool (*take)(void *context, const struct batch *batch, struct error *error),
                 void *context, struct error *error)
{
    struct groups groups = {0};
    struct arena *arena = &groups.arena;
    bool ok = true;

    for (size_t i = 0; i < report->results.count; i++) {
        const struct result *result = &report->results.items[i];
        const struct reproducer *known = catalogue_find(batcher->catalogue, result->reproducer);

        if (!known || !(known->built_in || known->is_proposed))
            map_put(batcher->arena, &batcher->needs_by_result,
                    result_key(arena, report, result->seq),
                    arena_printf(batcher->arena, "%s@%s", result->reproducer, result->revision));
        struct report *group = group_of(&groups, batcher, report, result->seq);
        *LIST_PUSH(arena, &group->results) = *result;
    }
    for (size_t i = 0; i < report->diagnoses.count; i++) {
        const struct diagnosis *diagnosis = &report->diagnoses.items[i];
        struct report *group = group_of(&groups, batcher, report, diagnosis->result);

        *LIST_PUSH(arena, &group->diagnoses) = *diagnosis;
    }
    for (size_t i = 0; ok && i < groups.needs.count; i++) {
        const char *needs = groups.needs.items[i];
        const struct report *group = map_get(&groups.reports, needs);
        struct taker taker = {take, context, error, *needs ? needs : NULL};

        ok = hand_over(&taker, group, 0, group->results.count + group->diagnoses.count);
    }
    arena_free(arena);
    return ok;
}
