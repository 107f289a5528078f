/* Changes to all of a volunteer's results at once: trust, quarantine and deletion. */
#include "server/store/private.h"
#include "server/store/standing.h"

/* A change to some of one volunteer's environments. */
struct change {
    struct arena arena;
    int64_t volunteer;
    const char *machine; /* NULL for all of them */
    bool quarantined, trusted;

    bool *chosen; /* by environment id */
    struct id_list unused[DIMENSION_COUNT];
    int64_t deleted;
};

/* A `machine` of 0 means all. */
static void choose_environments(struct change *change, const struct dictionary *dictionary,
                                int64_t machine)
{
    size_t count = dictionary->members[DIMENSION_ENVIRONMENT].count;

    change->chosen = ARENA_ARRAY(&change->arena, bool, count);
    for (uint32_t id = 0; id < count; id++) {
        const struct member *member = dictionary_member(dictionary, DIMENSION_ENVIRONMENT, id);

        change->chosen[id] = member && member->volunteer == change->volunteer &&
                             (!machine || member->machine == machine);
    }
}

/* Flags, logs and vendors' strings are a volunteer's text too. */
static void delete_unused(struct change *change, struct database *db, const struct index *index)
{
    static const char *const deletions[DIMENSION_COUNT] = {
        [DIMENSION_REVISION] = "DELETE FROM revision WHERE id = ?1 AND manifest IS NULL",
        [DIMENSION_TOOLCHAIN] = "DELETE FROM toolchain WHERE id = ?1",
        [DIMENSION_BUILD] = "DELETE FROM build WHERE id = ?1",
        [DIMENSION_READING] = "DELETE FROM reading WHERE id = ?1",
    };

    for (int dimension = 0; dimension < DIMENSION_COUNT; dimension++) {
        if (!deletions[dimension])
            continue;
        struct id_list ids = index_used_only_by(&change->arena, index, change->chosen, dimension);
        for (size_t i = 0; i < ids.count; i++)
            if (sql_change(db, deletions[dimension], BIND(NUMBER(ids.items[i]))))
                *LIST_PUSH(&change->arena, &change->unused[dimension]) = ids.items[i];
    }
}

static bool write_deletion(struct store *store, struct database *db, void *context,
                           struct error *error)
{
    struct change *change = context;
    int64_t machine = sql_number(db,
                                 "SELECT id FROM machine"
                                 " WHERE volunteer = ?1 AND ?2 IN (own_id, public_id)"
                                 " ORDER BY own_id = ?2 DESC LIMIT 1",
                                 BIND(NUMBER(change->volunteer), TEXT(change->machine)));

    (void)error;
    if (change->machine && !machine)
        return true;
    choose_environments(change, &store->index.dictionary, machine);
    change->deleted = sql_number(db,
                                 "SELECT total(last_result - first_result + 1) FROM report r"
                                 " JOIN environment e ON e.id = r.environment"
                                 " JOIN batch b ON b.report = r.id"
                                 " WHERE r.volunteer = ?1 AND ?2 IN (0, e.machine)",
                                 BIND(NUMBER(change->volunteer), NUMBER(machine)));
    if (machine)
        sql_change(db, "DELETE FROM machine WHERE id = ?1", BIND(NUMBER(machine)));
    else
        sql_change(db, "DELETE FROM volunteer WHERE id = ?1", BIND(NUMBER(change->volunteer)));
    if (change->deleted)
        delete_unused(change, db, &store->index);
    return true;
}

static void mirror_deletion(struct index *index, void *context)
{
    const struct change *change = context;

    if (!change->chosen)
        return;
    index_remove(index, change->chosen);
    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++)
        for (size_t i = 0; i < change->unused[dimension].count; i++)
            dictionary_remove(&index->dictionary, dimension, change->unused[dimension].items[i]);
}

bool store_forget(struct store *store, int64_t volunteer, const char *machine, int64_t *deleted,
                  struct error *error)
{
    struct change change = {.volunteer = volunteer, .machine = machine};
    struct job job = {write_deletion, mirror_deletion, &change, .alone = true, .erases = true};
    bool ok = store_run(store, job, error);

    *deleted = change.deleted;
    arena_free(&change.arena);
    return ok;
}

static bool write_quarantine(struct store *store, struct database *db, void *context,
                             struct error *error)
{
    struct change *change = context;

    choose_environments(change, &store->index.dictionary, 0);
    return sql_change(db, "UPDATE volunteer SET quarantined = ?2 WHERE id = ?1",
                      BIND(NUMBER(change->volunteer), NUMBER(change->quarantined))) ||
           error_set_field(error, "volunteer", "there is no such volunteer");
}

static void mirror_quarantine(struct index *index, void *context)
{
    const struct change *change = context;

    index_hide(index, change->chosen, change->quarantined);
}

bool store_quarantine(struct store *store, int64_t volunteer, bool quarantined, struct error *error)
{
    struct change change = {.volunteer = volunteer, .quarantined = quarantined};
    struct job job = {write_quarantine, mirror_quarantine, &change, .alone = true};
    bool ok = store_run(store, job, error);

    arena_free(&change.arena);
    return ok;
}

static bool write_trust(struct store *store, struct database *db, void *context,
                        struct error *error)
{
    struct change *change = context;

    choose_environments(change, &store->index.dictionary, 0);
    return sql_change(db, "UPDATE volunteer SET trusted = ?2 WHERE id = ?1",
                      BIND(NUMBER(change->volunteer), NUMBER(change->trusted))) ||
           error_set_field(error, "volunteer", "there is no such volunteer");
}

static void mirror_trust(struct index *index, void *context)
{
    const struct change *change = context;
    const struct dictionary *dictionary = &index->dictionary;

    for (uint32_t id = 0; id < dictionary->members[DIMENSION_ENVIRONMENT].count; id++)
        if (change->chosen[id])
            dictionary_member(dictionary, DIMENSION_ENVIRONMENT, id)->trusted = change->trusted;
    for (uint32_t id = 0; id < dictionary->members[DIMENSION_REVISION].count; id++)
        if (index_changes(index, id))
            index_touch(index, id);
}

bool store_trust(struct store *store, int64_t volunteer, bool trusted, struct error *error)
{
    struct change change = {.volunteer = volunteer, .trusted = trusted};
    struct job job = {write_trust, mirror_trust, &change, .alone = true};
    bool ok = store_run(store, job, error);

    arena_free(&change.arena);
    return ok;
}
