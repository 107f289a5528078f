/* Records the catalogue's manifests, and keeps stored outcomes in step with their rules. */
#include <inttypes.h>
#include <time.h>

#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/protocol/abridged.h"
#include "common/protocol/bundle.h"
#include "server/store/descriptions.h"
#include "server/store/private.h"

/* Raise this when result_judge() changes its mind, and every stored result is judged again. */
enum { JUDGE_VERSION = 1 };

struct publication {
    struct database *db;
    struct arena arena;
    LIST(const struct variant *) stale; /* by revision id; set where the rules have changed */
    struct map outcomes;                /* by revision, build and reading */
};

/* All that decides an outcome and is not part of the revision. */
static const char *rules_digest(struct arena *arena, const struct variant *variant)
{
    struct hash hash;

    hash_start(&hash);
    hash_add_number(&hash, JUDGE_VERSION);
    for (size_t i = 0; i < variant->checks.count; i++) {
        hash_add_number(&hash, variant->checks.items[i].excused_by);
        hash_add_number(&hash, variant->checks.items[i].allowed_error);
    }
    return hash_finish(&hash, arena);
}

static void store_revision(struct publication *publication, const struct variant *variant,
                           int64_t manifest)
{
    const struct binding *names =
        BIND(TEXT(variant->reproducer->id), TEXT(variant->name), TEXT(variant->revision));
    const char *rules = rules_digest(&publication->arena, variant);
    struct database *db = publication->db;
    int64_t id = sql_number(
        db, "SELECT id FROM revision WHERE reproducer = ?1 AND variant = ?2 AND hash = ?3", names);

    if (!id) {
        id = sql_insert(db,
                        "INSERT INTO revision (reproducer, variant, hash, added, rules)"
                        " VALUES (?1, ?2, ?3, ?4, ?5)",
                        BIND(names[0], names[1], names[2], NUMBER(time(NULL)), TEXT(rules)));
    } else if (sql_change(db, "UPDATE revision SET rules = ?2 WHERE id = ?1 AND rules IS NOT ?2",
                          BIND(NUMBER(id), TEXT(rules)))) {
        while (publication->stale.count <= (size_t)id)
            *LIST_PUSH(&publication->arena, &publication->stale) = NULL;
        publication->stale.items[id] = variant;
    }
    sql_change(db, "UPDATE revision SET manifest = ?2, current = 1 WHERE id = ?1",
               BIND(NUMBER(id), NUMBER(manifest)));
}

static enum outcome judge_stored(struct publication *publication, int64_t revision, int64_t build,
                                 int64_t reading)
{
    struct database *db = publication->db;
    struct arena scratch = {0};
    const char *key =
        arena_printf(&scratch, "%" PRId64 " %" PRId64 " %" PRId64, revision, build, reading);
    enum outcome *outcome = map_get(&publication->outcomes, key);

    if (!outcome) {
        const char *text =
            sql_text(db, &scratch,
                     "SELECT json_patch(b.description, r.description) FROM build b, reading r"
                     " WHERE b.id = ?1 AND r.id = ?2",
                     BIND(NUMBER(build), NUMBER(reading)));
        const struct result *result = result_read(db, &scratch, text);

        outcome = ARENA_NEW(&publication->arena, enum outcome);
        *outcome = result_judge(publication->stale.items[revision], result);
        map_put(&publication->arena, &publication->outcomes, key, outcome);
    }
    arena_free(&scratch);
    return *outcome;
}

static void judge_again(struct publication *publication)
{
    struct query q = query_start(publication->db,
                                 "SELECT id, revision, build, reading, outcome FROM result", NULL);

    while (query_next(&q)) {
        int64_t revision = query_number(&q, 1);

        if ((size_t)revision >= publication->stale.count || !publication->stale.items[revision])
            continue;
        enum outcome outcome =
            judge_stored(publication, revision, query_number(&q, 2), query_number(&q, 3));
        if (outcome != query_number(&q, 4))
            sql_change(publication->db, "UPDATE result SET outcome = ?2 WHERE id = ?1",
                       BIND(NUMBER(query_number(&q, 0)), NUMBER(outcome)));
    }
}

/* `before` is a JSON list of the revisions that were current. */
static struct id_list changed_revisions(const struct publication *publication, struct arena *arena,
                                        const char *before)
{
    const struct binding *list = BIND(TEXT(before));
    struct query q = query_start(publication->db,
                                 "SELECT id, current != (id IN (SELECT value FROM json_each(?1)))"
                                 " FROM revision",
                                 list);
    struct id_list changed = {0};

    while (query_next(&q)) {
        uint32_t id = (uint32_t)query_number(&q, 0);

        if (query_number(&q, 1) || (id < publication->stale.count && publication->stale.items[id]))
            *LIST_PUSH(arena, &changed) = id;
    }
    return changed;
}

struct id_list publish_revisions(struct database *db, struct arena *arena,
                                 const struct catalogue *served)
{
    struct publication publication = {db};
    const char *before =
        sql_text(db, arena, "SELECT json_group_array(id) FROM revision WHERE current", NULL);

    sql_script(db, "UPDATE revision SET current = 0 WHERE current");
    for (size_t i = 0; i < served->reproducers.count; i++) {
        const struct reproducer *reproducer = served->reproducers.items[i];
        const char *digest =
            reproducer->digest ? reproducer->digest : bundle_digest(&publication.arena, reproducer);
        int64_t manifest = manifest_store(db, reproducer, digest);

        for (size_t v = 0; v < reproducer->variants.count; v++)
            store_revision(&publication, &reproducer->variants.items[v], manifest);
    }
    if (publication.stale.count)
        judge_again(&publication);
    /* Findings are only about current revisions, and nothing would keep others up to date. */
    sql_script(
        db, "DELETE FROM analysis WHERE revision IN (SELECT id FROM revision WHERE NOT current)");
    struct id_list changed = changed_revisions(&publication, arena, before);
    arena_free(&publication.arena);
    return changed;
}

static struct reproducer *load_stored_test(void *store, const char *digest)
{
    return manifest_load(store, digest);
}

struct catalogue catalogue_served(struct store *store, struct arena *arena,
                                  const struct signed_catalogue *signed_catalogue,
                                  struct strlist *left_out)
{
    struct catalogue served = store->catalogue;

    *left_out = signed_catalogue_apply(arena, signed_catalogue, &served);
    size_t missing =
        signed_catalogue_apply_suites(arena, signed_catalogue, &served, load_stored_test, store);
    if (missing)
        strlist_add(arena, left_out,
                    arena_printf(arena,
                                 "%zu of the suites' tests, which it has not been given; publish "
                                 "the suite again, or install the file that it was published to",
                                 missing));
    return served;
}

static struct suite_list suites_clone(struct arena *arena, struct suite_list suites)
{
    struct suite_list copy = {0};

    for (size_t i = 0; i < suites.all.count; i++) {
        struct suite own = suites.all.items[i];

        *LIST_PUSH(arena, &copy.all) = (struct suite){
            arena_strdup(arena, own.name), arena_strdup(arena, own.title),
            arena_strdup(arena, own.compiler), arena_strdup(arena, own.release), own.tests};
    }
    return copy;
}

void keep_suites(struct store *store, const struct catalogue *served)
{
    store->suites = suites_clone(&store->index.dictionary.arena, served->suites);
}

/* A suite's sources are too large to hold, so only the database keeps them. */
static bool adopt_reproducer(struct store *store, const struct reproducer *given,
                             struct error *error)
{
    struct arena scratch = {0};
    const struct reproducer *whole =
        given->abridgement ? given->abridgement->load(&scratch, given->abridgement->place, error)
                           : given;
    struct reproducer *kept = NULL;

    if (whole) {
        const char *digest = bundle_digest(&scratch, whole);

        manifest_store(store->writer, whole, digest);
        kept = manifest_load(store, digest);
    }
    if (kept) {
        kept->built_in = given->built_in;
        catalogue_add(&store->index.dictionary.arena, &store->catalogue, kept);
    }
    arena_free(&scratch);
    return whole != NULL;
}

bool publish_catalogue(struct store *store, const struct catalogue *catalogue, struct error *error)
{
    struct database *db = store->writer;
    struct arena arena = {0};
    struct signed_catalogue signed_catalogue;
    bool ok = signed_catalogue_stored(db, &arena, &signed_catalogue, error);

    store->catalogue.suites = suites_clone(&store->index.dictionary.arena, catalogue->suites);
    sql_script(db, "BEGIN IMMEDIATE");
    for (size_t i = 0; ok && i < catalogue->reproducers.count; i++)
        ok = adopt_reproducer(store, catalogue->reproducers.items[i], error);
    if (ok) {
        struct strlist left_out;
        struct catalogue served = catalogue_served(store, &arena, &signed_catalogue, &left_out);

        for (size_t i = 0; i < left_out.count; i++)
            log_error("the signed catalogue is served without %s", left_out.items[i]);
        keep_suites(store, &served);
        /* A restore may have brought in a newer catalogue than its proposals know of. */
        proposals_approve(db, &arena, &served);
        publish_revisions(db, &arena, &served);
        repair_future_times(db, time(NULL));
        ok = sql_commit(db, error);
    }
    arena_free(&arena);
    return ok;
}
