/* The index gives what plain SQL gives, through uploads, deletions, quarantines and restarts. */
#include <sqlite3.h>
#include <string.h>

#include "common/base/text.h"
#include "server/index/axis_keys.h"
#include "server/index/scan.h"
#include "server/store/records.h"
#include "server/store/volunteers.h"
#include "tests/unit/test.h"

enum { VOLUNTEERS = 3, ROUNDS = 40, QUESTIONS = 12, BATCH = 50, NEWEST = 7 };

/* The factors on trial, as columns of the view `flat`. Each holds a JSON list of values. */
static const struct {
    const char *name, *values;
} columns[] = {
    {"reproducer", "qr-rank-fma,omp-gather-sum,imported"},
    {"os", "a,b,"},
    {"machine", "m0,m1,m2"},
    {"compiler_version", "9,12,13"},
    {"flag", "-O2,-O3,-flto,"},
    {"outcome", "crash,timeout,skipped"},
    {"cpu_vendor", "v,w"},
};
static const char *const flat_view =
    "CREATE TEMP VIEW flat AS SELECT r.id, r.outcome AS judged, r.report, r.reading, r.build,"
    " r.revision % 3 + r.environment % 3 + r.toolchain % 3 + r.build % 3 + r.outcome % 3 AS cost,"
    " json_array(v.reproducer) AS reproducer, json_array(m.public_id) AS machine,"
    " json_array(coalesce(json_extract(e.description, '$.os'), '')) AS os,"
    " json_array(json_extract(e.description, '$.cpu.vendor')) AS cpu_vendor, w.trusted,"
    " json_array(json_extract(t.description, '$.compiler.version')) AS compiler_version,"
    " replace(json_extract(b.description, '$.flags'), '[]', '[\"\"]') AS flag,"
    " json_array(json_extract(g.description, '$.outcome')) AS outcome"
    " FROM result r JOIN revision v ON v.id = r.revision JOIN environment e ON e.id = r.environment"
    " JOIN machine m ON m.id = e.machine JOIN volunteer w ON w.id = m.volunteer"
    " JOIN toolchain t ON t.id = r.toolchain JOIN build b ON b.id = r.build"
    " JOIN reading g ON g.id = r.reading WHERE v.current AND NOT w.quarantined";

static uint64_t seed = 7;
static struct error error;
static struct catalogue catalogue;
static size_t from_rollups, from_chips, from_rows, with_results, reports_removed;

static size_t below(size_t bound)
{
    return test_random(&seed) % bound;
}

static const char *some_value(size_t column)
{
    const char *values = columns[column].values;
    struct strlist list = strlist_split(test_arena, values, ",");
    size_t choice = below(list.count + text_ends(values, ","));

    return choice < list.count ? list.items[choice] : "";
}

/* Its results are in no rollup by revision. */
static void add_suite_test(void)
{
    static const char source[] = "int main(void) { return 0; }\n";
    static const char manifest[] =
        "{\"format\": 1, \"id\": \"imported\", \"title\": \"T\", \"story\": [\"S\"],"
        " \"cause\": \"undetermined\", \"origin\": {\"suite\": \"gcc\", \"path\": \"a.c\"},"
        " \"variants\": [{\"name\": \"host\", \"sources\": [\"a.c\"]}]}";
    const struct file files[] = {{MANIFEST_NAME, manifest, sizeof manifest - 1},
                                 {"a.c", source, sizeof source - 1}};

    catalogue_add(test_arena, &catalogue,
                  reproducer_load(test_arena, (struct file_set){files, 2}, &error));
}

static int64_t new_volunteer(struct store *store)
{
    struct registration registration;

    assert_true(store_register(store, test_arena, NULL, &registration, &error));
    return registration.volunteer;
}

static struct result some_result(int64_t seq)
{
    static const char *const flags[] = {"", "-O2", "-O3", "-O3 -flto"};
    const struct variant *variant = catalogue_find(&catalogue, some_value(0))->variants.items;

    return (struct result){
        .seq = seq,
        .reproducer = variant->reproducer->id,
        .variant = variant->name,
        .revision = below(10) ? variant->revision : "unheard-of",
        .toolchain = below(2),
        .flags = strlist_words(test_arena, flags[below(COUNT_OF(flags))]),
        .gpu = NO_GPU,
        .outcome = text_index(some_value(5), outcome_names, OUTCOME_COUNT),
    };
}

static void upload(struct store *store, int64_t volunteer, int round)
{
    const char *os = some_value(1);
    struct report report = {
        .id = arena_printf(test_arena, "r%d", round),
        .machine = {.id = some_value(2), .cpu.vendor = some_value(6), .os = *os ? os : NULL},
    };
    struct receipt receipt;

    for (int i = 0; i < 2; i++)
        LIST_PUSH(test_arena, &report.toolchains)->compiler = (struct tool){"gcc", some_value(3)};
    for (int seq = 0; seq < BATCH; seq++)
        *LIST_PUSH(test_arena, &report.results) = some_result(seq);
    assert_true(store_ingest(store, test_arena, volunteer, &report, &receipt, &error));
}

/* Adds a random clause to the filter, and returns the same in SQL. */
static const char *add_clause(struct filter *filter)
{
    size_t column = below(COUNT_OF(columns));
    const char *name = columns[column].name, *a = some_value(column), *b = some_value(column);
    enum filter_op op = below(FILTER_OP_COUNT);

    if (!filter_op_applies(op, factor_find(name)))
        op = FILTER_ANY;
    *filter = filter_with(test_arena, *filter, name, op, STRLIST(a, b));

    static const char *const tests[FILTER_OP_COUNT] = {"=", "=", "=", ">=", ">", "<=", "<"};
    const char *cast = op >= FILTER_GTE ? "+ 0" : "", *either[2];
    for (int i = 0; i < 2; i++)
        either[i] = arena_printf(test_arena,
                                 "EXISTS (SELECT 1 FROM json_each(%s) WHERE value %s %s '%s' %s)",
                                 name, cast, tests[op], i ? b : a, cast);
    return arena_printf(test_arena, " AND %s (%s %s %s)", op == FILTER_NOT ? "NOT" : "", either[0],
                        op == FILTER_ALL ? "AND" : "OR", either[1]);
}

static int add_row(void *rows, int count, char **values, char **names)
{
    (void)count, (void)names;
    strlist_add(test_arena, rows, arena_strdup(test_arena, values[0]));
    return 0;
}

static void assert_same(sqlite3 *db, const char *sql, struct strlist got)
{
    struct strlist want = {0};

    assert_int_equal(sqlite3_exec(db, sql, add_row, &want, NULL), SQLITE_OK);
    strlist_sort(&want);
    strlist_sort(&got);
    assert_string_equal(strlist_join(test_arena, got, "\n"), strlist_join(test_arena, want, "\n"));
    with_results += want.count > 0;
}

static struct strlist grouped(const struct view *view, const struct filter *filter,
                              struct factor_list by)
{
    struct cells cells = count_groups(test_arena, view->index, filter, by, 0);
    struct keys keys = {test_arena, view->dictionary, by};
    static struct counts sums[1000];
    struct strlist rows = {0};

    memset(sums, 0, sizeof sums);
    for (size_t i = 0; i < cells.count; i++) {
        struct key_list of_cell = keys_of(&keys, &cells.items[i]);

        for (size_t k = 0; k < of_cell.count; k++)
            counts_add_cell(&sums[of_cell.items[k]->id], &cells.items[i]);
    }
    for (size_t i = 0; i < keys.all.count; i++) {
        const char *const *values = keys.all.items[i]->values;

        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            if (sums[i].by_outcome[outcome])
                strlist_add(test_arena, &rows,
                            arena_printf(test_arena, "%s|%s|%d|%u", values[0] ? values[0] : "",
                                         values[1] ? values[1] : "", outcome,
                                         sums[i].by_outcome[outcome]));
    }
    keys_free(&keys);
    return rows;
}

static struct strlist faceted(const struct view *view, const struct filter *filter,
                              const struct factor *factor)
{
    dimension_set all = DIMENSION_BIT(FACTOR_DIMENSIONS) - 1;
    struct margins margins =
        count_margins(test_arena, view->index, filter, below(2) ? all : factor_needs(factor));
    const struct counts *by_term = count_terms(test_arena, view->index, &margins, factor);
    const struct vocabulary *known = dictionary_vocabulary(view->dictionary, factor);
    struct strlist rows = {0};

    for (size_t term = 0; term < known->texts.count; term++)
        if (counts_total(&by_term[term]))
            strlist_add(test_arena, &rows,
                        arena_printf(test_arena, "%s|%u", term ? known->texts.items[term] : "",
                                     counts_total(&by_term[term])));
    return rows;
}

static struct strlist as_row(uint32_t number)
{
    struct strlist rows = {0};

    strlist_add(test_arena, &rows, arena_printf(test_arena, "%u", number));
    return rows;
}

static void ask_cheapest(const struct view *view, sqlite3 *db, const struct filter *filter,
                         const char *where)
{
    uint32_t *costs[FACTOR_DIMENSIONS];

    for (int dimension = 0; dimension < FACTOR_DIMENSIONS; dimension++) {
        costs[dimension] =
            ARENA_ARRAY(test_arena, uint32_t, view->dictionary->members[dimension].count);
        for (uint32_t id = 0; id < view->dictionary->members[dimension].count; id++)
            costs[dimension][id] = id % 3;
    }
    assert_same(db,
                arena_printf(test_arena,
                             "SELECT coalesce((SELECT id FROM flat %s ORDER BY cost, id DESC), 0)",
                             where),
                as_row(find_cheapest(test_arena, view->index, filter, costs)));
}

/* Groups with readings are summed in the hash table, and the others in the array. */
static void ask_readings(const struct view *view, sqlite3 *db, const struct filter *filter,
                         const char *where)
{
    struct cells cells =
        count_groups(test_arena, view->index, filter, (struct factor_list){0},
                     DIMENSION_BIT(DIMENSION_READING) | DIMENSION_BIT(DIMENSION_BUILD));
    struct strlist rows = {0};

    FOR_EACH (cell, cells)
        strlist_add(test_arena, &rows,
                    arena_printf(test_arena, "%u|%u|%u", cell->members[DIMENSION_READING],
                                 cell->members[DIMENSION_BUILD], cell->count));
    assert_same(db,
                arena_printf(test_arena,
                             "SELECT reading || '|' || build || '|' || count(*) FROM flat %s"
                             " GROUP BY reading, build, judged",
                             where),
                rows);
}

/* A filter for one revision takes shortcuts, which must not change what it counts. */
static void check_revisions_apart(const struct view *view, struct filter filter)
{
    for (uint32_t id = 0; id < view->dictionary->members[DIMENSION_REVISION].count; id++) {
        const struct member *revision = dictionary_member(view->dictionary, DIMENSION_REVISION, id);

        if (!revision || id >= view->index->partitions.count ||
            !view->index->partitions.items[id].added)
            continue;
        struct filter one = filter_with_revision(test_arena, filter, revision), plain = one;
        plain.revision = 0;
        struct counts quick = count_all(test_arena, view->index, &one);
        struct counts slow = count_all(test_arena, view->index, &plain);
        assert_memory_equal(&quick, &slow, sizeof quick);
    }
}

static void ask(const struct view *view, sqlite3 *db)
{
    const struct factor *axes[] = {factor_find(columns[below(COUNT_OF(columns))].name),
                                   factor_find(columns[below(COUNT_OF(columns))].name)};
    uint32_t before = 1 + (uint32_t)below(ROUNDS * BATCH);
    struct filter filter = {.first_id = below(5) ? 0 : (uint32_t)below(before)};
    const char *where = arena_printf(test_arena, "WHERE flat.id >= %u", filter.first_id);
    struct strlist newest = {0};

    if (!below(8)) {
        int64_t report = 1 + before / BATCH;

        filter_set_report(view, &filter, report);
        where = arena_printf(test_arena, "%s AND report = %d", where, (int)report);
    }
    if (!below(10)) {
        filter.trusted_only = true;
        where = arena_printf(test_arena, "%s AND trusted", where);
    }
    for (size_t i = below(3); i > 0; i--)
        where = arena_printf(test_arena, "%s%s", where, add_clause(&filter));
    assert_same(db,
                arena_printf(test_arena,
                             "SELECT a.value || '|' || b.value || '|' || judged || '|' || count(*)"
                             " FROM flat, json_each(%s) a, json_each(%s) b %s"
                             " GROUP BY a.value, b.value, judged",
                             axes[0]->name, axes[1]->name, where),
                grouped(view, &filter, (struct factor_list){axes, 2}));
    assert_same(db,
                arena_printf(test_arena,
                             "SELECT a.value || '|' || count(*) FROM flat, json_each(%s) a %s"
                             " GROUP BY a.value",
                             axes[0]->name, where),
                faceted(view, &filter, axes[0]));

    assert_same(db, arena_printf(test_arena, "SELECT EXISTS (SELECT 1 FROM flat %s)", where),
                as_row(find_any(view->index, &filter)));
    ask_cheapest(view, db, &filter, where);
    ask_readings(view, db, &filter, where);

    struct id_list ids = find_newest(test_arena, view->index, &filter, before, NEWEST);
    for (size_t i = 0; i < ids.count; i++)
        strlist_add(test_arena, &newest, arena_printf(test_arena, "%u", ids.items[i]));
    assert_same(db,
                arena_printf(test_arena,
                             "SELECT id FROM flat %s AND id < %u ORDER BY 1 DESC LIMIT %d", where,
                             before, NEWEST),
                newest);

    check_revisions_apart(view, filter);
    struct selection selection = filter_select(test_arena, &filter, view->index);
    const struct rollup *rollup =
        scan_plan(view->index, &selection, factor_needs(axes[0]) | factor_needs(axes[1]));
    ++*(!rollup ? &from_rows : rollup->dimensions & CHIP_BIT ? &from_chips : &from_rollups);
}

static void disturb(struct store *store, int64_t *volunteer, int round)
{
    int64_t deleted;

    switch (below(10)) {
    case 0:
        assert_true(store_forget(store, *volunteer, NULL, &deleted, NULL, &error));
        *volunteer = new_volunteer(store);
        break;
    case 1:
        assert_true(store_forget(store, *volunteer, some_value(2), &deleted, NULL, &error));
        break;
    case 2:
    case 3:
    case 4:
        assert_true(store_quarantine(store, *volunteer, !below(3), NULL, &error));
        break;
    case 5:
    case 6:
        assert_true(store_trust(store, *volunteer, below(3), NULL, &error));
        break;
    case 7:
    case 8:
        /* It may have gone with its machine already. */
        reports_removed += store_forget_report(
            store, arena_printf(test_arena, "r%zu", round - below(round < 4 ? round + 1 : 4)),
            &deleted, NULL, &error);
        break;
    }
}

static void the_index_agrees_with_sql(void **state)
{
    const char *path = arena_printf(test_arena, "%s/test.db", test_folder());
    int64_t volunteers[VOLUNTEERS];

    (void)state;
    assert_true(catalogue_load(test_arena, (struct strlist){0}, &catalogue, &error));
    add_suite_test();
    struct store *store = store_open(path, &catalogue, &error);
    for (int i = 0; i < VOLUNTEERS; i++)
        volunteers[i] = new_volunteer(store);
    for (int round = 0; round < ROUNDS; round++) {
        struct view view;
        sqlite3 *db;

        upload(store, volunteers[below(VOLUNTEERS)], round);
        disturb(store, &volunteers[below(VOLUNTEERS)], round);
        store_roll_up(store);
        if (round % 15 == 14) {
            store_close(store);
            store = store_open(path, &catalogue, &error);
        }
        assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
        assert_int_equal(sqlite3_exec(db, flat_view, NULL, NULL, NULL), SQLITE_OK);
        assert_true(view_open(&view, store, test_arena, &error));
        for (int i = 0; i < QUESTIONS; i++)
            ask(&view, db);
        assert_true(view_close(&view, &error));
        sqlite3_close(db);
    }
    store_close(store);
    /* The trial is worth something only if it took every path, and mostly found results. */
    assert_true(from_rollups >= 50);
    assert_true(from_chips >= 30);
    assert_true(reports_removed >= 3);
    assert_true(from_rows >= 50);
    assert_true(with_results >= 4 * ROUNDS * QUESTIONS);
}

/* Enough for a block to fill several masks, and to have rows from both halves of the loading. */
static void many_results_are_loaded_whole(void **state)
{
    enum { RESULTS = 70000 };
    const char *path = arena_printf(test_arena, "%s/test.db", test_folder());
    struct view view;
    sqlite3 *db;

    (void)state;
    struct store *store = store_open(path, &catalogue, &error);
    upload(store, new_volunteer(store), 0);
    store_close(store);
    assert_int_equal(sqlite3_open(path, &db), SQLITE_OK);
    const char *copies = arena_printf(
        test_arena,
        "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)"
        " INSERT INTO result (report, seq, revision, environment, toolchain, build, reading, "
        "outcome)"
        " SELECT report, seq + i * %d, revision, environment, toolchain, build, reading, outcome"
        " FROM n CROSS JOIN result",
        RESULTS / BATCH, BATCH);
    assert_int_equal(sqlite3_exec(db, copies, NULL, NULL, NULL), SQLITE_OK);
    assert_int_equal(sqlite3_exec(db, flat_view, NULL, NULL, NULL), SQLITE_OK);

    store = store_open(path, &catalogue, &error);
    assert_true(view_open(&view, store, test_arena, &error));
    struct filter filter = filter_with_value(test_arena, (struct filter){0}, "flag", "-O3");
    ask_readings(&view, db, &filter, "WHERE flag LIKE '%-O3%'");
    ask_readings(&view, db, &(struct filter){0}, "");
    assert_true(view_close(&view, &error));
    store_close(store);
    sqlite3_close(db);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_agrees_with_sql),
        cmocka_unit_test(many_results_are_loaded_whole),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
