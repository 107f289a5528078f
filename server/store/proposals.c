#include "server/store/proposals.h"

#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/protocol/bundle.h"
#include "server/store/private.h"

#define SELECT_PROPOSALS                                                                           \
    "SELECT p.public_id, p.reproducer, p.title, p.state, p.reason, v.public_id, r.public_id,"      \
    "       p.received, p.decided, r.id"                                                           \
    " FROM proposal p JOIN volunteer v ON v.id = p.volunteer"                                      \
    " LEFT JOIN report r ON r.volunteer = v.id AND r.own_id = p.report AND NOT v.quarantined"

/* Until it is approved, these are as the proposer's agent claimed them. */
static json_t *count_outcomes(const struct view *view, int64_t report_row)
{
    json_t *counts = json_object();
    const struct binding *row = BIND(NUMBER(report_row));
    struct query q = query_start(
        view->db, "SELECT outcome, count(*) FROM result WHERE report = ?1 GROUP BY outcome", row);

    while (query_next(&q))
        json_object_set_new(counts, outcome_names[query_number(&q, 0)],
                            json_integer(query_number(&q, 1)));
    return counts;
}

static json_t *read_proposal(const struct view *view, const struct query *q)
{
    static const char *const texts[] = {"id",     "reproducer", "title", "state",
                                        "reason", "volunteer",  "report"};
    enum { RECEIVED = COUNT_OF(texts), DECIDED, REPORT_ROW };
    int64_t decided_s = query_number(q, DECIDED);
    json_t *json = json_pack("{s:i}", "format", PROPOSAL_FORMAT);

    for (int i = 0; i < RECEIVED; i++)
        json_object_set_new(json, texts[i], json_pack("s?", query_text(q, i, view->arena)));
    json_object_update_new(
        json, json_pack("{s:s, s:s?, s:o}", "received",
                        clock_format(view->arena, query_number(q, RECEIVED)), "decided",
                        decided_s ? clock_format(view->arena, decided_s) : NULL, "counts",
                        count_outcomes(view, query_number(q, REPORT_ROW))));
    return json;
}

json_t *record_proposal(const struct view *view, const char *id)
{
    const struct binding *named = BIND(TEXT(id));
    struct query q = query_start(view->db, SELECT_PROPOSALS " WHERE p.public_id = ?1", named);
    json_t *json = NULL;

    while (query_next(&q))
        json = read_proposal(view, &q);
    if (!json)
        return NULL;
    const char *files =
        sql_text(view->db, view->arena, "SELECT files FROM proposal WHERE public_id = ?1", named);
    const struct reproducer *served = catalogue_find(
        &view->dictionary->catalogue, json_string_value(json_object_get(json, "reproducer")));
    json_object_set_new(json, "current",
                        json_boolean(served && text_equal(bundle_digest(view->arena, served), id)));
    json_object_set_new(json, "files", files ? json_loads(files, 0, NULL) : json_null());
    return json;
}

json_t *record_proposals(const struct view *view, bool all)
{
    const struct binding *wanted = BIND(NUMBER(all));
    struct query q = query_start(view->db,
                                 SELECT_PROPOSALS " WHERE ?1 OR p.state = 'pending'"
                                                  " AND NOT v.quarantined ORDER BY p.id",
                                 wanted);
    json_t *list = json_array();

    while (query_next(&q))
        json_array_append_new(list, read_proposal(view, &q));
    return list;
}

struct offer {
    int64_t volunteer;
    const struct reproducer *reproducer;
    const char *id, *files, *report;
};

static bool has_room(struct database *db, int64_t volunteer, bool replaces, struct error *error)
{
    const struct binding *who = BIND(NUMBER(volunteer));

    if (!sql_number(db, "SELECT 1 FROM volunteer WHERE id = ?1 AND NOT quarantined", who))
        return error_set_field(error, "Authorization", "this volunteer cannot make proposals");
    if (sql_number(db, "SELECT count(*) FROM proposal WHERE volunteer = ?1 AND state = 'pending'",
                   who) >= PROPOSALS_PENDING_EACH_MAX)
        return error_set_field(error, "files",
                               "%d of your proposals wait already, which is the limit",
                               PROPOSALS_PENDING_EACH_MAX);
    if (sql_number(db, "SELECT count(*) FROM proposal WHERE volunteer = ?1 AND received > ?2",
                   BIND(NUMBER(volunteer), NUMBER(time(NULL) - DAY_S))) >= PROPOSALS_A_DAY_EACH_MAX)
        return error_set_field(error, "files", "the limit is %d proposals a day",
                               PROPOSALS_A_DAY_EACH_MAX);
    /* A flood from new tokens cannot shut out the trusted, nor stop an author's revision. */
    if (!replaces && !sql_number(db, "SELECT trusted FROM volunteer WHERE id = ?1", who) &&
        sql_number(db,
                   "SELECT count(*) FROM proposal p JOIN volunteer v ON v.id = p.volunteer"
                   " WHERE p.state = 'pending' AND NOT v.quarantined",
                   NULL) >= PROPOSALS_PENDING_MAX)
        return error_set_field(error, "files",
                               "%d proposals wait for the maintainer; try again later",
                               PROPOSALS_PENDING_MAX);
    return true;
}

static bool write_proposal(struct store *store, struct database *db, void *context,
                           struct error *error)
{
    const struct offer *offer = context;

    (void)store;
    if (sql_number(db, "SELECT 1 FROM proposal WHERE public_id = ?1 AND state != 'superseded'",
                   BIND(TEXT(offer->id))))
        return true;
    bool replaces =
        sql_change(db,
                   "UPDATE proposal SET state = 'superseded', files = NULL, decided = ?3"
                   " WHERE volunteer = ?1 AND reproducer = ?2 AND state = 'pending'",
                   BIND(NUMBER(offer->volunteer), TEXT(offer->reproducer->id), NUMBER(time(NULL))));
    if (!has_room(db, offer->volunteer, replaces, error))
        return false;
    sql_insert(db,
               "INSERT OR REPLACE INTO proposal"
               " (public_id, volunteer, reproducer, title, report, received, files)"
               " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
               BIND(TEXT(offer->id), NUMBER(offer->volunteer), TEXT(offer->reproducer->id),
                    TEXT(offer->reproducer->title), TEXT(offer->report), NUMBER(time(NULL)),
                    TEXT(offer->files)));
    return true;
}

bool store_propose(struct store *store, struct arena *arena, int64_t volunteer,
                   const struct reproducer *reproducer, const char *report, struct error *error)
{
    struct offer offer = {volunteer, reproducer, bundle_digest(arena, reproducer),
                          bundle_text(arena, reproducer), report};

    return store_run(store, (struct job){.write = write_proposal, .context = &offer}, error);
}

static bool write_rejection(struct store *store, struct database *db, void *values,
                            struct error *error)
{
    (void)store;
    return sql_change(db,
                      "UPDATE proposal SET state = 'rejected', files = NULL, reason = ?2,"
                      " decided = ?3 WHERE public_id = ?1 AND state = 'pending'",
                      values) ||
           error_set_field(error, "proposal", "no pending proposal has this id");
}

bool store_reject(struct store *store, const char *id, const char *reason, const struct deed *deed,
                  struct error *error)
{
    const struct binding *values = BIND(TEXT(id), TEXT(reason), NUMBER(time(NULL)));

    return store_run(
        store, (struct job){.write = write_rejection, .context = (void *)values, .deed = deed},
        error);
}
