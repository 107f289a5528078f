#include "server/findings/analyst.h"

#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "server/findings/gather.h"
#include "server/findings/insight.h"
#include "server/store/records.h"

/* It rests as long as its last round took, within these bounds, to leave the cores to requests. */
enum { REST_MS_MIN = 200, REST_MS_MAX = 3000 };
/* Inference over so many results takes tens of megabytes. */
enum { MANY_RESULTS = 200000 };

struct subject {
    uint32_t revision;
    uint64_t changes; /* the index's count when it was last analysed */
    json_t *document;
    struct insight *insight; /* what the document was made from; NULL for a stored one */
};

struct analyst {
    struct store *store;
    struct arena arena;
    LIST(struct subject) subjects;
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock; /* for the documents, and for what follows */
    pthread_cond_t moved;
    uint64_t rounds_begun, rounds_ended, rounds_wanted;
};

static bool publish(struct analyst *analyst, struct subject *subject, struct insight *insight,
                    struct arena *arena, struct error *error)
{
    json_t *document = findings_encode(insight->findings);
    /* Stored first, so that an id that anyone has seen survives a restart. */
    bool ok = json_equal(document, subject->document) ||
              store_analysis(analyst->store, subject->revision,
                             json_to_text(arena, document, JSON_COMPACT), error);

    pthread_mutex_lock(&analyst->lock);
    json_decref(ok ? subject->document : document);
    insight_release(ok ? subject->insight : insight);
    if (ok) {
        subject->document = document;
        subject->insight = insight;
    }
    pthread_mutex_unlock(&analyst->lock);
    return ok;
}

static bool analyse(struct analyst *analyst, struct subject *subject, struct arena *arena,
                    struct error *error)
{
    struct evidence evidence = {0};
    struct view view;

    if (!view_open(&view, analyst->store, arena, error))
        return false;
    uint64_t changes = index_changes(view.index, subject->revision);
    if (changes != subject->changes)
        evidence = gather_evidence(&view, subject->revision);
    if (!view_close(&view, error))
        return false;
    if (changes == subject->changes)
        return true;
    /* That memory is mapped afresh, so what lies free in the heaps would only add to the peak. */
    if (evidence.observations.count > MANY_RESULTS)
        malloc_trim(0);

    struct findings_options options = {.machines_confirm =
                                           store_policy(analyst->store)->machines_confirm,
                                       .previous = subject->document,
                                       .now_s = time(NULL)};
    if (!publish(analyst, subject, insight_make(&evidence, &options), arena, error))
        return false;
    subject->changes = changes;
    store_note_change(analyst->store);
    return true;
}

static bool is_current(const struct view *view, uint32_t id)
{
    const struct member *revision = dictionary_member(view->dictionary, DIMENSION_REVISION, id);

    return revision && revision->state == REVISION_CURRENT;
}

static void free_subject(struct subject *subject)
{
    json_decref(subject->document);
    insight_release(subject->insight);
}

/* Makes the subjects the current revisions, which a signed catalogue can change at any time.
 * Returns whether any was dropped. */
static bool match_subjects(struct analyst *analyst, const struct view *view)
{
    size_t revisions = view->dictionary->members[DIMENSION_REVISION].count, kept = 0;
    bool *followed = ARENA_ARRAY(view->arena, bool, revisions);

    for (size_t i = 0; i < analyst->subjects.count; i++) {
        struct subject subject = analyst->subjects.items[i];

        followed[subject.revision] = true;
        if (is_current(view, subject.revision))
            analyst->subjects.items[kept++] = subject;
        else
            free_subject(&subject);
    }
    bool dropped = kept < analyst->subjects.count;
    analyst->subjects.count = kept;
    for (uint32_t id = 0; id < revisions; id++) {
        if (followed[id] || !is_current(view, id))
            continue;
        json_t *stored = record_analysis(view, id);
        /* Stored findings are checked even with no results, which may just have been deleted. */
        *LIST_PUSH(&analyst->arena, &analyst->subjects) =
            (struct subject){id, stored ? UINT64_MAX : 0, stored};
    }
    return dropped;
}

static bool load_subjects(struct analyst *analyst, struct error *error)
{
    struct arena arena = {0};
    struct view view;

    if (!view_open(&view, analyst->store, &arena, error))
        return false;
    pthread_mutex_lock(&analyst->lock);
    bool dropped = match_subjects(analyst, &view);
    pthread_mutex_unlock(&analyst->lock);
    bool ok = view_close(&view, error);
    if (dropped)
        store_note_change(analyst->store);
    arena_free(&arena);
    return ok;
}

static void run_round(struct analyst *analyst)
{
    struct error failure;

    if (!load_subjects(analyst, &failure))
        log_error("cannot follow the catalogue: %s", failure.message);
    for (size_t i = 0; i < analyst->subjects.count && !analyst->stopping; i++) {
        struct arena arena = {0};
        struct error error;

        if (!analyse(analyst, &analyst->subjects.items[i], &arena, &error))
            log_error("cannot update findings: %s", error.message);
        arena_free(&arena);
    }
}

static void rest(struct analyst *analyst, int64_t worked_ms)
{
    int64_t rest_ms = worked_ms < REST_MS_MIN ? REST_MS_MIN : worked_ms;
    int64_t end_ms = clock_ms() + (rest_ms < REST_MS_MAX ? rest_ms : REST_MS_MAX);
    struct timespec end = {end_ms / 1000, end_ms % 1000 * 1000000};

    while (!analyst->stopping && analyst->rounds_wanted <= analyst->rounds_ended &&
           clock_ms() < end_ms)
        pthread_cond_timedwait(&analyst->moved, &analyst->lock, &end);
}

static void *work(void *context)
{
    struct analyst *analyst = context;

    /* The pause lets requests in between the steps. */
    while (!analyst->stopping && store_roll_up(analyst->store))
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    pthread_mutex_lock(&analyst->lock);
    while (!analyst->stopping) {
        int64_t start_ms = clock_ms();

        analyst->rounds_begun++;
        pthread_mutex_unlock(&analyst->lock);
        run_round(analyst);
        pthread_mutex_lock(&analyst->lock);
        analyst->rounds_ended++;
        pthread_cond_broadcast(&analyst->moved);
        rest(analyst, clock_ms() - start_ms);
    }
    pthread_mutex_unlock(&analyst->lock);
    return NULL;
}

static void free_analyst(struct analyst *analyst)
{
    for (size_t i = 0; i < analyst->subjects.count; i++)
        free_subject(&analyst->subjects.items[i]);
    pthread_cond_destroy(&analyst->moved);
    pthread_mutex_destroy(&analyst->lock);
    arena_free(&analyst->arena);
    free(analyst);
}

struct analyst *analyst_start(struct store *store, struct error *error)
{
    struct analyst *analyst = must_realloc(NULL, sizeof *analyst);
    pthread_condattr_t attributes;

    *analyst = (struct analyst){store};
    pthread_mutex_init(&analyst->lock, NULL);
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&analyst->moved, &attributes);
    pthread_condattr_destroy(&attributes);
    if (load_subjects(analyst, error) &&
        (pthread_create(&analyst->thread, NULL, work, analyst) == 0 ||
         error_set(error, "cannot start a thread")))
        return analyst;
    free_analyst(analyst);
    return NULL;
}

void analyst_stop(struct analyst *analyst)
{
    pthread_mutex_lock(&analyst->lock);
    analyst->stopping = true;
    pthread_cond_broadcast(&analyst->moved);
    pthread_mutex_unlock(&analyst->lock);
    pthread_join(analyst->thread, NULL);
    free_analyst(analyst);
}

json_t *analyst_document(struct analyst *analyst, uint32_t revision)
{
    json_t *document = NULL;

    pthread_mutex_lock(&analyst->lock);
    for (size_t i = 0; i < analyst->subjects.count && !document; i++)
        if (analyst->subjects.items[i].revision == revision)
            document = json_incref(analyst->subjects.items[i].document);
    pthread_mutex_unlock(&analyst->lock);
    return document;
}

struct insights analyst_insights(struct analyst *analyst, struct arena *arena)
{
    struct insights insights = {0};

    pthread_mutex_lock(&analyst->lock);
    for (size_t i = 0; i < analyst->subjects.count; i++)
        if (analyst->subjects.items[i].insight)
            *LIST_PUSH(arena, &insights) = insight_hold(analyst->subjects.items[i].insight);
    pthread_mutex_unlock(&analyst->lock);
    return insights;
}

void analyst_catch_up(struct analyst *analyst)
{
    pthread_mutex_lock(&analyst->lock);
    /* The round under way may have passed a revision before the write. */
    uint64_t wanted = analyst->rounds_wanted = analyst->rounds_begun + 1;
    pthread_cond_broadcast(&analyst->moved);
    while (analyst->rounds_ended < wanted && !analyst->stopping)
        pthread_cond_wait(&analyst->moved, &analyst->lock);
    pthread_mutex_unlock(&analyst->lock);
}
