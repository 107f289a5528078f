#include "server/store/editions.h"

#include <string.h>
#include <time.h>

#include "common/protocol/bundle.h"
#include "server/store/private.h"

static const char *edition_text(struct database *db, struct arena *arena)
{
    return sql_text(db, arena, "SELECT document FROM edition", NULL);
}

const char *record_edition(const struct view *view)
{
    return edition_text(view->db, view->arena);
}

const char *record_edition_digest(const struct view *view)
{
    return sql_text(view->db, view->arena, "SELECT digest FROM edition", NULL);
}

bool edition_stored(struct database *db, struct arena *arena, struct edition *edition,
                    struct error *error)
{
    const char *text = edition_text(db, arena);

    *edition = (struct edition){0};
    return !text || edition_parse(arena, text, strlen(text), edition, error) ||
           error_prefix(error, "the stored catalogue");
}

struct installation {
    struct arena arena;
    struct store *store;
    const struct edition *edition;
    bool start_over;

    struct id_list changed;    /* revisions whose results are now judged or counted otherwise */
    LIST(struct cell) results; /* theirs */
};

static bool approve_proposals(struct installation *installation, struct database *db,
                              struct error *error)
{
    struct arena *arena = &installation->arena;
    struct catalogue added = {0};
    struct strlist left_out = edition_apply(arena, installation->edition, &added);

    if (left_out.count)
        return error_set(error, "this server cannot read %s", left_out.items[0]);
    for (size_t i = 0; i < added.reproducers.count; i++)
        sql_change(db,
                   "UPDATE proposal SET state = 'approved', reason = NULL, files = ?2, decided = ?3"
                   " WHERE public_id = ?1 AND state != 'approved'",
                   BIND(TEXT(bundle_digest(arena, added.reproducers.items[i])),
                        TEXT(bundle_text(arena, added.reproducers.items[i])), NUMBER(time(NULL))));
    return true;
}

/* Read before the index is locked, since it takes a pass over all results. */
static void read_changed_results(struct installation *installation, struct database *db)
{
    json_t *ids = json_array();

    for (size_t i = 0; i < installation->changed.count; i++)
        json_array_append_new(ids, json_integer(installation->changed.items[i]));
    const struct binding *list = BIND(TEXT(json_to_text(&installation->arena, ids, JSON_COMPACT)));
    json_decref(ids);
    struct query q = query_start(
        db, SELECT_CELLS " WHERE revision IN (SELECT value FROM json_each(?1)) ORDER BY id", list);
    while (query_next(&q))
        *LIST_PUSH(&installation->arena, &installation->results) = query_cell(&q);
}

static bool write_edition(struct store *store, struct database *db, void *context,
                          struct error *error)
{
    struct installation *installation = context;
    const struct edition *edition = installation->edition;
    struct edition last;

    if (!installation->start_over && (!edition_stored(db, &installation->arena, &last, error) ||
                                      !edition_follows(edition, &last, error)))
        return false;
    if (!approve_proposals(installation, db, error))
        return false;
    sql_insert(db, "INSERT OR REPLACE INTO edition VALUES (1, ?1, ?2)",
               BIND(TEXT(edition->digest), TEXT(edition->text)));
    /* A store that was opened without a catalogue is not serving, and the next start publishes. */
    if (store->catalogue.reproducers.count)
        installation->changed =
            publish_edition(db, &installation->arena, &store->catalogue, edition);
    if (installation->changed.count)
        read_changed_results(installation, db);
    return true;
}

static void mirror_edition(struct index *index, void *context)
{
    const struct installation *installation = context;

    for (size_t i = 0; i < installation->changed.count; i++)
        index_drop_revision(index, installation->changed.items[i]);
    mirror_revisions_again(installation->store);
    for (size_t i = 0; i < installation->results.count; i++)
        index_add(index, &installation->results.items[i]);
}

bool store_edition(struct store *store, const struct edition *edition, bool start_over,
                   const struct deed *deed, struct error *error)
{
    struct installation installation = {
        .store = store, .edition = edition, .start_over = start_over};
    bool ok = store_run(
        store,
        (struct job){write_edition, mirror_edition, &installation, .alone = true, .deed = deed},
        error);

    arena_free(&installation.arena);
    return ok;
}
