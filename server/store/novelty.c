/* Rations what a volunteer adds to the dictionary, which is in memory and in every facet. */
#include <inttypes.h>
#include <time.h>

#include "server/store/private.h"

struct novelty novelty_mark(const struct store *store, struct database *db)
{
    struct query q = query_start(db,
                                 "SELECT (SELECT max(id) FROM revision),"
                                 " (SELECT max(id) FROM environment),"
                                 " (SELECT max(id) FROM toolchain), (SELECT max(id) FROM build)",
                                 NULL);
    struct novelty mark = {.limit = store->policy.new_values_per_day};

    while (query_next(&q))
        for (size_t i = 0; i < COUNT_OF(mark.last_ids); i++)
            mark.last_ids[i] = query_number(&q, (int)i);
    return mark;
}

/* A row counts once, and once more for each KiB. */
static int64_t count_new(struct database *db, const struct novelty *mark)
{
    return sql_number(db,
                      "SELECT total(1 + length(CAST(description AS BLOB)) / 1024) FROM"
                      " (SELECT '' AS description FROM revision WHERE id > ?1"
                      "  UNION ALL SELECT description FROM environment WHERE id > ?2"
                      "  UNION ALL SELECT description FROM toolchain WHERE id > ?3"
                      "  UNION ALL SELECT description FROM build WHERE id > ?4)",
                      BIND(NUMBER(mark->last_ids[0]), NUMBER(mark->last_ids[1]),
                           NUMBER(mark->last_ids[2]), NUMBER(mark->last_ids[3])));
}

bool novelty_charge(struct database *db, int64_t volunteer, const struct novelty *mark,
                    struct error *error)
{
    int64_t count = mark->limit ? count_new(db, mark) : 0;

    /* The batch that crosses the limit is let in, or a large one would never be. */
    return !count ||
           sql_change(db,
                      "UPDATE volunteer"
                      " SET new_values = iif(new_values_day = ?2, new_values, 0) + ?3,"
                      "     new_values_day = ?2"
                      " WHERE id = ?1 AND (trusted OR new_values_day != ?2 OR new_values < ?4)",
                      BIND(NUMBER(volunteer), NUMBER(time(NULL) / DAY_S), NUMBER(count),
                           NUMBER(mark->limit))) ||
           error_set_field(error, NEW_VALUES_FIELD,
                           "a volunteer may bring %" PRId64 " new machines, toolchains, builds and "
                           "revisions a day (UTC), unless the operator trusts them",
                           mark->limit);
}
