#include "common/analysis/infer/verdict.h"

#include <stdlib.h>
#include <string.h>

enum { VERIFIED_MAX = 8 };

/* Those who stand behind one claim, each counted once. */
struct backing {
    struct map counted;
    int64_t trusted, volunteers, machines;
};

static bool count_once(struct arena *arena, struct backing *backing, char kind, uint32_t who)
{
    const char *key = arena_printf(arena, "%c%u", kind, who);

    if (map_get(&backing->counted, key))
        return false;
    map_put(arena, &backing->counted, key, backing);
    return true;
}

static void back(struct arena *arena, struct backing *backing, const struct witness *witness)
{
    if (count_once(arena, backing, 'v', witness->volunteer)) {
        backing->volunteers++;
        backing->trusted += witness->trusted;
    }
    backing->machines += count_once(arena, backing, 'm', witness->machine);
}

static int64_t lead_of(const struct backing *a, const struct backing *b)
{
    if (a->trusted != b->trusted)
        return a->trusted - b->trusted;
    return a->volunteers != b->volunteers ? a->volunteers - b->volunteers
                                          : a->machines - b->machines;
}

struct verdict verdict_reach(const struct survey *survey, struct diagnoses diagnoses)
{
    struct claim {
        struct backing backing;
        struct verdict verdict;
    } claims[CAUSE_COUNT * COMPONENT_COUNT] = {0};
    const struct claim *best = &claims[0];
    struct arena scratch = {0};
    bool tied = false;

    for (size_t i = 0; i < diagnoses.count; i++) {
        const struct diagnosis *diagnosis = diagnoses.items[i]->diagnosis;
        const struct record *record = diagnoses.items[i]->record;
        struct claim *claim = &claims[diagnosis->cause * COMPONENT_COUNT + diagnosis->component];

        if (diagnosis->cause == CAUSE_UNDETERMINED)
            continue;
        back(&scratch, &claim->backing, record_witness(survey, record));
        if (!claim->verdict.example || record < claim->verdict.example)
            claim->verdict = (struct verdict){diagnosis->cause, diagnosis->component, record};
    }
    for (size_t i = 1; i < COUNT_OF(claims); i++) {
        int64_t lead = lead_of(&claims[i].backing, &best->backing);

        if (lead >= 0) {
            best = &claims[i];
            tied = lead == 0;
        }
    }
    arena_free(&scratch);
    return tied ? (struct verdict){0} : best->verdict;
}

struct cure {
    struct strlist flags;
    const char *key;
    size_t breadth; /* its earliest place in any diagnosis's list */
    struct backing backing;
};

struct cures {
    struct cure **items;
    size_t count, capacity;
};

static int compare_cures(const void *left, const void *right)
{
    const struct cure *a = *(struct cure *const *)left, *b = *(struct cure *const *)right;
    int64_t lead = lead_of(&a->backing, &b->backing);

    if (lead)
        return lead > 0 ? -1 : 1;
    if (a->breadth != b->breadth)
        return a->breadth < b->breadth ? -1 : 1;
    return strcmp(a->key, b->key);
}

static struct cures rank_cures(struct arena *arena, const struct survey *survey,
                               struct diagnoses diagnoses)
{
    struct cures cures = {0};
    struct map by_key = {0};

    for (size_t i = 0; i < diagnoses.count; i++) {
        const struct diagnosis *diagnosis = diagnoses.items[i]->diagnosis;

        for (size_t w = 0; w < diagnosis->workarounds.count; w++) {
            const char *key = strlist_join(arena, diagnosis->workarounds.items[w], " ");
            struct cure *cure = map_get(&by_key, key);

            if (!cure) {
                cure = *LIST_PUSH(arena, &cures) = ARENA_NEW(arena, struct cure);
                *cure = (struct cure){diagnosis->workarounds.items[w], key, w};
                map_put(arena, &by_key, key, cure);
            }
            if (w < cure->breadth)
                cure->breadth = w;
            back(arena, &cure->backing, record_witness(survey, diagnoses.items[i]->record));
        }
    }
    if (cures.count)
        qsort(cures.items, cures.count, sizeof *cures.items, compare_cures);
    return cures;
}

static void attach_remedy(struct arena *arena, const struct remedy *remedy, struct finding *finding)
{
    for (size_t i = 0; remedy->flags.count && i < finding->workarounds.count; i++)
        if (strlist_equal(finding->workarounds.items[i].flags, remedy->flags)) {
            finding->workarounds.items[i].text = remedy->text;
            return;
        }
    *LIST_PUSH(arena, &finding->workarounds) =
        (struct workaround){remedy->flags, remedy->text, remedy->kind};
}

/* The manifest's remedies are for the fault that it describes, which a finding may not be. */
static bool is_manifests_fault(const struct reproducer *reproducer, const struct finding *finding)
{
    if (finding->outcome_class == CLASS_COMPILER_CRASH)
        return false;
    return !finding->component || !reproducer->component ||
           finding->component == reproducer->component;
}

void workarounds_attach(struct arena *arena, const struct survey *survey,
                        struct diagnoses diagnoses, struct strlist compilers,
                        struct finding *finding)
{
    const struct reproducer *reproducer = survey->variant ? survey->variant->reproducer : NULL;
    struct arena scratch = {0};
    struct cures cures = rank_cures(&scratch, survey, diagnoses);

    for (size_t i = 0; i < cures.count && i < VERIFIED_MAX; i++)
        *LIST_PUSH(arena, &finding->workarounds) = (struct workaround){
            strlist_clone(arena, cures.items[i]->flags), NULL, REMEDY_FLAG,
            cures.items[i]->backing.machines, cures.items[i]->backing.volunteers};
    arena_free(&scratch);

    if (!reproducer || !is_manifests_fault(reproducer, finding))
        return;
    for (size_t i = 0; i < reproducer->remedies.count; i++) {
        const struct remedy *remedy = &reproducer->remedies.items[i];
        bool fits = false;

        for (size_t c = 0; c < compilers.count; c++)
            fits |= compilers_include(remedy->compilers, compilers.items[c]);
        if (fits)
            attach_remedy(arena, remedy, finding);
    }
}
