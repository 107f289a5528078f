/* What Jansson and SQLite do by themselves, for the server to be held against. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "server/store/sql.h"
#include "tests/bench/server/tools.h"

static int64_t insert_report(struct database *db, int64_t report, json_t *json)
{
    json_t *result;
    size_t i;

    json_array_foreach (json_object_get(json, "results"), i, result)
        sql_number(db, "INSERT INTO result VALUES (?1, ?2, ?3, ?4, ?5)",
                   BIND(NUMBER(report), NUMBER(json_integer_value(json_object_get(result, "seq"))),
                        TEXT(json_string_value(json_object_get(result, "reproducer"))),
                        NUMBER(json_integer_value(json_object_get(result, "toolchain"))),
                        TEXT(json_string_value(json_object_get(result, "outcome")))));
    json_decref(json);
    return (int64_t)i;
}

/* Parses each body, and commits its results to one indexed table. Prints results a second. */
bool bare_ingest(struct arena *arena, char **arguments, struct error *error)
{
    struct file bodies;
    int64_t results = 0, report = 0;
    bool ok = file_read(arena, arguments[0], INT32_MAX, &bodies, error);
    struct database *db = ok ? database_open(arguments[1], true, error) : NULL;

    if (!db)
        return false;
    sql_script(db, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                   "CREATE TABLE result (report, seq, reproducer, toolchain, outcome,"
                   " UNIQUE (report, seq))");
    int64_t start_ms = clock_ms();
    for (const char *line = bodies.data; ok && *line; line = strchr(line, '\n') + 1) {
        const char *body = strchr(line, ' ');

        sql_script(db, "BEGIN");
        results += insert_report(db, report++, json_loadb(body, strcspn(body, "\n"), 0, NULL));
        ok = sql_commit(db, error);
    }
    printf("%.0f\n", 1000.0 * (double)results / (double)(clock_ms() - start_ms));
    database_close(db);
    return ok;
}

/* The whole database's matrix, by toolchain's id, which spares it a join. Prints milliseconds. */
bool plain_group_by(struct arena *arena, char **arguments, struct error *error)
{
    struct database *db = database_open(arguments[0], false, error);
    int64_t start_ms = clock_ms();

    (void)arena;
    if (!db)
        return false;
    sql_number(db, "SELECT count(*) FROM result GROUP BY revision, toolchain, outcome", NULL);
    printf("%lld\n", (long long)(clock_ms() - start_ms));
    bool ok = database_ok(db, error);
    database_close(db);
    return ok;
}
