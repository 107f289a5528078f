#include "server/findings/gather.h"

#include "server/index/scan.h"
#include "server/store/records.h"

enum { DIAGNOSES_MAX = 2000 };

struct gathering {
    const struct view *view;
    struct evidence evidence;
    uint32_t *positions[FACTOR_DIMENSIONS]; /* by member id: its place in the evidence, plus 1 */
    size_t member_counts[FACTOR_DIMENSIONS];
};

static struct terms terms_of(const struct view *view, enum dimension dimension, uint32_t id)
{
    const struct member *member = dictionary_member(view->dictionary, dimension, id);
    struct terms terms = {0};

    for (const struct factor *factor = factors; factor < factors + factor_count; factor++) {
        struct term_ids ids = member_terms(member, factor);

        for (size_t i = 0; i < ids.count; i++)
            terms_add(view->arena, &terms, factor,
                      dictionary_text(view->dictionary, factor, ids.ids[i]));
    }
    return terms;
}

static uint32_t position_of(struct gathering *gathering, enum dimension dimension, uint32_t id)
{
    uint32_t *position = &gathering->positions[dimension][id];
    struct evidence *evidence = &gathering->evidence;
    struct arena *arena = gathering->view->arena;

    if (*position)
        return *position - 1;
    struct terms terms = terms_of(gathering->view, dimension, id);
    if (dimension == DIMENSION_ENVIRONMENT) {
        *LIST_PUSH(arena, &evidence->hosts) = (struct evidence_host){
            terms, dictionary_member(gathering->view->dictionary, dimension, id)->trusted};
        *position = (uint32_t)evidence->hosts.count;
    } else if (dimension == DIMENSION_TOOLCHAIN) {
        *LIST_PUSH(arena, &evidence->toolchains) = terms;
        *position = (uint32_t)evidence->toolchains.count;
    } else {
        *LIST_PUSH(arena, &evidence->builds) = terms;
        *position = (uint32_t)evidence->builds.count;
    }
    return *position - 1;
}

static struct setting setting_of(struct gathering *gathering, const uint32_t *ids)
{
    return (struct setting){
        position_of(gathering, DIMENSION_ENVIRONMENT, ids[DIMENSION_ENVIRONMENT]),
        position_of(gathering, DIMENSION_TOOLCHAIN, ids[DIMENSION_TOOLCHAIN]),
        position_of(gathering, DIMENSION_BUILD, ids[DIMENSION_BUILD]),
    };
}

/* Repeats are left for the inference to sum, which it does without holding up the index. */
static void add_observations(void *context, struct slice slice)
{
    struct gathering *gathering = context;
    struct evidence *evidence = &gathering->evidence;

    for (size_t i = slice.start; i < slice.end; i++)
        if (slice_selects(&slice, slice.pairs[i]))
            evidence->observations.items[evidence->observations.count++] = (struct observation){
                setting_of(gathering, block_cell(slice.block, i).members), slice.block->outcome, 1};
}

/* The database may be ahead of what was gathered, with members that the evidence lacks. */
static bool was_gathered(const struct gathering *gathering, const uint32_t *ids)
{
    for (int dimension = DIMENSION_ENVIRONMENT; dimension <= DIMENSION_BUILD; dimension++)
        if (ids[dimension] >= gathering->member_counts[dimension] ||
            !gathering->positions[dimension][ids[dimension]])
            return false;
    return true;
}

static void add_diagnoses(struct gathering *gathering, uint32_t revision)
{
    struct diagnosis_records records =
        record_revision_diagnoses(gathering->view, revision, DIAGNOSES_MAX);

    for (size_t i = 0; i < records.count; i++) {
        const uint32_t *ids = records.items[i].ids;

        if (was_gathered(gathering, ids))
            *LIST_PUSH(gathering->view->arena, &gathering->evidence.diagnoses) =
                (struct evidence_diagnosis){setting_of(gathering, ids), ids[DIMENSION_OUTCOME],
                                            &records.items[i].diagnosis};
    }
}

struct evidence gather_evidence(struct view *view, uint32_t revision)
{
    const struct member *member = dictionary_member(view->dictionary, DIMENSION_REVISION, revision);
    struct filter filter = filter_with_revision(view->arena, (struct filter){0}, member);
    struct gathering gathering = {view, {.variant = member->input.variant}};
    struct selection selection = filter_select(view->arena, &filter, view->dictionary);
    struct counts counts = count_all(view->arena, view->index, &filter);

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++) {
        gathering.member_counts[dimension] = view->dictionary->members[dimension].count;
        gathering.positions[dimension] =
            ARENA_ARRAY(view->arena, uint32_t, gathering.member_counts[dimension]);
    }
    gathering.evidence.observations.items =
        ARENA_ARRAY(view->arena, struct observation, counts_total(&counts));
    scan_rows(view->index, &selection, add_observations, &gathering);
    /* Diagnoses take several times as long as the rows, and a writer that waits for the index
     * holds up every reader behind it. */
    view_leave_index(view);
    add_diagnoses(&gathering, revision);
    return gathering.evidence;
}
