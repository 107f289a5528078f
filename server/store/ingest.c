/* Stores one batch of a report. */
#include <string.h>
#include <time.h>

#include "common/base/hash.h"
#include "server/store/parts.h"
#include "server/store/private.h"

/* A dimension whose rows are a digest and a description. */
struct described_table {
    const char *select, *insert;
};

#define DESCRIBED_TABLE(name)                                                                      \
    {                                                                                              \
        "SELECT id FROM " name " WHERE digest = ?1",                                               \
            "INSERT INTO " name " (digest, description) VALUES (?1, ?2)"                           \
    }
static const struct described_table toolchain_table = DESCRIBED_TABLE("toolchain");
static const struct described_table build_table = DESCRIBED_TABLE("build");
static const struct described_table reading_table = DESCRIBED_TABLE("reading");

/* The results of a batch that have the same part share its `id`, which is 0 until it is known. */
struct part {
    const char *digest;
    int64_t *id;
};

struct parts {
    int64_t *revision;
    struct part build, reading;
};

struct ingest {
    struct arena *arena;
    const struct report *report;
    struct receipt *receipt;
    int64_t volunteer;

    /* Worked out before the job is queued, so that the one writer has less to do. */
    const char *machine_text, *machine_digest;
    struct parts *parts; /* by result */

    struct database *db;
    const struct dictionary *dictionary;
    int64_t now, machine_row, report_row;
    bool report_is_new;
    int64_t environments[GPUS_MAX + 1]; /* by GPU plus 1; 0 until it is needed */
    int64_t *toolchains;                /* likewise, by index */
};

static int64_t intern_machine(struct ingest *in)
{
    /* Without an id, a volunteer's machines are told apart by their descriptions. */
    const char *own_id = in->report->machine.id ? in->report->machine.id : in->machine_digest;
    const char *spare_id = random_id(in->arena);
    int64_t id = sql_number(in->db, "SELECT id FROM machine WHERE volunteer = ?1 AND own_id = ?2",
                            BIND(NUMBER(in->volunteer), TEXT(own_id)));

    if (id)
        return id;
    return sql_insert(in->db,
                      "INSERT INTO machine (volunteer, own_id, public_id) VALUES (?1, ?2,"
                      " iif(EXISTS (SELECT 1 FROM machine WHERE public_id = ?3), ?4, ?3))",
                      BIND(NUMBER(in->volunteer), TEXT(own_id),
                           TEXT(in->report->machine.id ? own_id : spare_id), TEXT(spare_id)));
}

static int64_t intern_environment(struct ingest *in, int gpu)
{
    const struct binding *key =
        BIND(NUMBER(in->machine_row), TEXT(in->machine_digest), NUMBER(gpu));
    int64_t *id = &in->environments[gpu + 1];

    if (!*id)
        *id = sql_number(
            in->db, "SELECT id FROM environment WHERE machine = ?1 AND digest = ?2 AND gpu = ?3",
            key);
    if (!*id)
        *id = sql_insert(in->db,
                         "INSERT INTO environment (machine, digest, gpu, description)"
                         " VALUES (?1, ?2, ?3, ?4)",
                         BIND(key[0], key[1], key[2], TEXT(in->machine_text)));
    return *id;
}

static int64_t intern_toolchain(struct ingest *in, size_t index)
{
    int64_t *id = &in->toolchains[index];

    if (*id)
        return *id;
    const char *text =
        part_text(in->arena, toolchain_info_encode(&in->report->toolchains.items[index]));
    const char *digest = hash_of(in->arena, text, strlen(text));
    *id = sql_number(in->db, toolchain_table.select, BIND(TEXT(digest)));
    if (!*id)
        *id = sql_insert(in->db, toolchain_table.insert, BIND(TEXT(digest), TEXT(text)));
    return *id;
}

static int64_t intern_part(struct ingest *in, const struct described_table *table, struct part part,
                           const struct result *result,
                           char *(*describe)(struct arena *, const struct result *))
{
    if (!*part.id)
        *part.id = sql_number(in->db, table->select, BIND(TEXT(part.digest)));
    if (!*part.id)
        *part.id = sql_insert(in->db, table->insert,
                              BIND(TEXT(part.digest), TEXT(describe(in->arena, result))));
    return *part.id;
}

static int64_t intern_revision(struct ingest *in, const struct result *result, int64_t *id)
{
    const struct binding *names =
        BIND(TEXT(result->reproducer), TEXT(result->variant), TEXT(result->revision));

    if (!*id)
        *id = sql_number(
            in->db, "SELECT id FROM revision WHERE reproducer = ?1 AND variant = ?2 AND hash = ?3",
            names);
    if (!*id)
        *id = sql_insert(
            in->db,
            "INSERT INTO revision (reproducer, variant, hash, added) VALUES (?1, ?2, ?3, ?4)",
            BIND(names[0], names[1], names[2], NUMBER(in->now)));
    return *id;
}

static bool intern_report(struct ingest *in, struct error *error)
{
    const char *own_id = in->report->id;
    int64_t machine = in->machine_row;
    struct query q = query_start(in->db,
                                 "SELECT r.id, e.machine"
                                 " FROM report r JOIN environment e ON e.id = r.environment"
                                 " WHERE r.volunteer = ?1 AND r.own_id = ?2",
                                 BIND(NUMBER(in->volunteer), TEXT(own_id)));

    while (query_next(&q)) {
        in->report_row = query_number(&q, 0);
        machine = query_number(&q, 1);
    }
    if (machine != in->machine_row)
        return error_set_field(error, "machine.id",
                               "an earlier batch of this report came from another machine");
    in->report_is_new = !in->report_row;
    if (in->report_is_new)
        in->report_row = sql_insert(
            in->db,
            "INSERT INTO report (volunteer, own_id, public_id, environment, agent, received,"
            " updated) VALUES (?1, ?2,"
            " iif(EXISTS (SELECT 1 FROM report WHERE public_id = ?2), ?3, ?2), ?4, ?5, ?6, ?6)",
            BIND(NUMBER(in->volunteer), TEXT(own_id), TEXT(random_id(in->arena)),
                 NUMBER(intern_environment(in, NO_GPU)), TEXT(in->report->agent), NUMBER(in->now)));
    in->receipt->report = sql_text(in->db, in->arena, "SELECT public_id FROM report WHERE id = ?1",
                                   BIND(NUMBER(in->report_row)));
    return true;
}

static bool is_repeat(const struct ingest *in, const struct result *result)
{
    return !in->report_is_new &&
           sql_number(in->db, "SELECT id FROM result WHERE report = ?1 AND seq = ?2",
                      BIND(NUMBER(in->report_row), NUMBER(result->seq)));
}

enum { RESULT_COLUMNS = 8, ROWS_AT_ONCE = 25 };

/* Fills one row of RESULT_COLUMNS. */
static void bind_result(struct ingest *in, const struct result *result, const struct parts *parts,
                        struct binding *row)
{
    int64_t revision = intern_revision(in, result, parts->revision);
    const struct member *member =
        dictionary_member(in->dictionary, DIMENSION_REVISION, (uint32_t)revision);
    const struct variant *variant = member ? member->input.variant : NULL;

    in->receipt->unknown += !variant;
    *row++ = NUMBER(in->report_row);
    *row++ = NUMBER(result->seq);
    *row++ = NUMBER(revision);
    *row++ = NUMBER(intern_environment(in, result->gpu));
    *row++ = NUMBER(intern_toolchain(in, result->toolchain));
    *row++ = NUMBER(intern_part(in, &build_table, parts->build, result, build_describe));
    *row++ = NUMBER(intern_part(in, &reading_table, parts->reading, result, reading_describe));
    *row = NUMBER(variant ? result_judge(variant, result) : result->outcome);
}

#define INSERT_RESULTS                                                                             \
    "INSERT INTO result (report, seq, revision, environment, toolchain, build, reading, outcome)"  \
    " VALUES "
#define ROW "(?, ?, ?, ?, ?, ?, ?, ?)"
#define FIVE(rows) rows ", " rows ", " rows ", " rows ", " rows

/* Starting a statement costs more than the row that it adds, so most go in together. Returns the
 * last one's id. */
static int64_t insert_results(struct database *db, const struct binding *rows, size_t count)
{
    struct binding some[ROWS_AT_ONCE * RESULT_COLUMNS + 1];
    int64_t last = 0;

    while (count) {
        size_t taken = count >= ROWS_AT_ONCE ? ROWS_AT_ONCE : 1;

        memcpy(some, rows, taken * RESULT_COLUMNS * sizeof *rows);
        some[taken * RESULT_COLUMNS] = (struct binding){BINDING_END};
        last =
            sql_insert(db, taken == 1 ? INSERT_RESULTS ROW : INSERT_RESULTS FIVE(FIVE(ROW)), some);
        rows += taken * RESULT_COLUMNS;
        count -= taken;
    }
    return last;
}

static void add_results(struct ingest *in)
{
    struct receipt *receipt = in->receipt;
    struct binding *rows =
        ARENA_ARRAY(in->arena, struct binding, in->report->results.count * RESULT_COLUMNS);

    for (size_t i = 0; i < in->report->results.count; i++) {
        const struct result *result = &in->report->results.items[i];

        if (is_repeat(in, result))
            receipt->repeated++;
        else
            bind_result(in, result, &in->parts[i], &rows[receipt->stored++ * RESULT_COLUMNS]);
    }
    if (!receipt->stored)
        return;
    int64_t last = insert_results(in->db, rows, receipt->stored);
    int64_t first = last - (int64_t)receipt->stored + 1;
    sql_insert(in->db, "INSERT INTO batch VALUES (?1, ?2, ?3, ?4)",
               BIND(NUMBER(first), NUMBER(last), NUMBER(in->report_row), NUMBER(in->now)));
    sql_change(in->db, "UPDATE report SET updated = ?2 WHERE id = ?1",
               BIND(NUMBER(in->report_row), NUMBER(in->now)));
}

static void add_diagnoses(struct ingest *in)
{
    const struct binding *report = BIND(NUMBER(in->report_row));

    for (size_t i = 0; i < in->report->diagnoses.count; i++) {
        const struct diagnosis *diagnosis = &in->report->diagnoses.items[i];

        sql_insert(in->db,
                   "INSERT INTO diagnosis (report, seq, description) VALUES (?1, ?2, ?3)"
                   " ON CONFLICT DO NOTHING",
                   BIND(report[0], NUMBER(diagnosis->result),
                        TEXT(part_text(in->arena, diagnosis_encode(diagnosis)))));
    }
    sql_change(in->db,
               "UPDATE diagnosis SET (result, revision) ="
               " (SELECT id, revision FROM result WHERE report = ?1 AND seq = diagnosis.seq)"
               " WHERE report = ?1 AND result IS NULL",
               report);
    in->receipt->orphaned_diagnoses = (size_t)sql_number(
        in->db, "SELECT count(*) FROM diagnosis WHERE report = ?1 AND result IS NULL", report);
}

static bool write_batch(struct store *store, struct database *db, void *context,
                        struct error *error)
{
    struct ingest *in = context;

    in->db = db;
    in->dictionary = &store->index.dictionary;
    in->now = sql_number(db, "SELECT max(?1, coalesce(max(received), 0)) FROM batch",
                         BIND(NUMBER(time(NULL))));
    if (!sql_number(db, "SELECT id FROM volunteer WHERE id = ?1", BIND(NUMBER(in->volunteer))))
        return error_set_field(error, "Authorization", "this volunteer has just been deleted");
    struct novelty mark = novelty_mark(store, db);
    in->machine_row = intern_machine(in);
    if (!intern_report(in, error))
        return false;
    add_results(in);
    add_diagnoses(in);
    return novelty_charge(db, in->volunteer, &mark, error);
}

static int64_t *shared_id(struct arena *arena, struct map *ids, const char *key)
{
    int64_t *id = map_get(ids, key);

    if (!id)
        map_put(arena, ids, key, id = ARENA_NEW(arena, int64_t));
    return id;
}

static struct parts *find_parts(struct arena *arena, const struct report *report)
{
    struct parts *parts = ARENA_ARRAY(arena, struct parts, report->results.count);
    struct map revisions = {0}, builds = {0}, readings = {0};

    for (size_t i = 0; i < report->results.count; i++) {
        const struct result *result = &report->results.items[i];
        const char *build = build_digest(arena, result), *reading = reading_digest(arena, result);
        const char *names = strlist_join(
            arena, STRLIST(result->reproducer, result->variant, result->revision), " ");

        parts[i] = (struct parts){shared_id(arena, &revisions, names),
                                  {build, shared_id(arena, &builds, build)},
                                  {reading, shared_id(arena, &readings, reading)}};
    }
    return parts;
}

bool store_ingest(struct store *store, struct arena *arena, int64_t volunteer,
                  const struct report *report, struct receipt *receipt, struct error *error)
{
    struct ingest in = {arena, report, receipt, volunteer};
    struct machine machine = report->machine;

    *receipt = (struct receipt){0};
    machine.id = NULL;
    in.machine_text = part_text(arena, machine_encode(&machine));
    in.machine_digest = hash_of(arena, in.machine_text, strlen(in.machine_text));
    in.toolchains = ARENA_ARRAY(arena, int64_t, report->toolchains.count);
    in.parts = find_parts(arena, report);
    return store_run(store, (struct job){.write = write_batch, .context = &in}, error);
}
