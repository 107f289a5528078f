/* Outcome counts for two axes. */
#include <string.h>

#include "common/base/text.h"
#include "server/handlers/encode.h"
#include "server/handlers/handlers.h"
#include "server/index/deadline.h"

enum { MATRIX_CELLS_MAX = 250000, AXIS_LIMIT_MAX = 500 };

/* One cell's count of one outcome, or a part of it. */
struct matrix_entry {
    const struct key *row, *column;
    const struct cell *cell;
};

struct count_matrix {
    struct keys rows, columns;
    size_t distinct_rows, distinct_columns; /* with those that `limit` left out */
    LIST(struct matrix_entry) entries;
    struct counts counts;
};

static bool read_axis(struct request *request, const char *name, struct keys *axis)
{
    *axis = (struct keys){request->arena, request->view.dictionary};
    if (!parameter_axis(request, name, &axis->factors))
        return false;
    return axis->factors.count ||
           error_set_field(&request->error, name, "is needed: a factor, such as compiler_version");
}

/* Keeps an axis's commonest keys. Returns false if there are too many to choose among. */
static bool choose_keys(struct keys *axis, struct cells cells, size_t limit, size_t *distinct)
{
    for (size_t i = 0; i < cells.count; i++) {
        struct key_list keys = keys_of(axis, &cells.items[i]);

        if (axis->all.count > MATRIX_CELLS_MAX || (i % 1024 == 0 && deadline_passed()))
            return false;
        for (size_t k = 0; k < keys.count; k++)
            keys.items[k]->total += cells.items[i].count;
    }
    *distinct += axis->all.count;
    keys_keep_commonest(axis, limit);
    return true;
}

/* Returns false if there are too many. */
static bool add_entries(struct arena *arena, struct count_matrix *matrix, struct cells cells)
{
    FOR_EACH (cell, cells) {
        struct key_list rows = keys_of(&matrix->rows, cell);
        struct key_list columns = keys_of(&matrix->columns, cell);

        if (matrix->entries.count > (size_t)MATRIX_CELLS_MAX * 4 ||
            ((cell - cells.items) % 1024 == 0 && deadline_passed()))
            return false;
        counts_add_cell(&matrix->counts, cell);
        for (size_t r = 0; r < rows.count; r++)
            for (size_t c = 0; rows.items[r]->total && c < columns.count; c++)
                if (columns.items[c]->total)
                    *LIST_PUSH(arena, &matrix->entries) =
                        (struct matrix_entry){rows.items[r], columns.items[c], cell};
    }
    return true;
}

static uint32_t rank_of(const struct matrix_entry *entry, bool by_row)
{
    return (by_row ? entry->row : entry->column)->rank;
}

/* A counting sort, which keeps the order of equals. */
static void sort_entries(struct arena *arena, struct count_matrix *matrix, bool by_row)
{
    size_t count = matrix->entries.count;
    size_t ranks = (by_row ? matrix->rows : matrix->columns).all.count;
    size_t *starts = ARENA_ARRAY(arena, size_t, ranks + 1);
    struct matrix_entry *sorted = ARENA_ARRAY(arena, struct matrix_entry, count);

    for (size_t i = 0; i < count; i++)
        starts[rank_of(&matrix->entries.items[i], by_row) + 1]++;
    for (size_t rank = 1; rank < ranks; rank++)
        starts[rank] += starts[rank - 1];
    for (size_t i = 0; i < count; i++)
        sorted[starts[rank_of(&matrix->entries.items[i], by_row)]++] = matrix->entries.items[i];
    matrix->entries.items = sorted;
    matrix->entries.capacity = count;
}

static json_t *encode_axis(const struct keys *axis, size_t distinct)
{
    json_t *names = json_array(), *keys = json_array();

    for (size_t i = 0; i < axis->factors.count; i++)
        json_array_append_new(names, json_string(axis->factors.items[i]->name));
    for (size_t i = 0; i < axis->all.count; i++)
        json_array_append_new(keys, encode_key(axis->all.items[i], axis->factors.count));
    return json_pack("{s:o, s:o, s:I}", "factors", names, "keys", keys, "distinct",
                     (json_int_t)distinct);
}

static void print_number(struct buffer *out, const char *before, uint32_t number)
{
    buffer_add_text(out, before);
    buffer_add_number(out, number);
}

/* Cells hold only numbers and outcomes' names, and are too many to build as JSON values. Returns
 * how many there are. */
static size_t print_cells(struct buffer *out, const struct count_matrix *matrix)
{
    const struct matrix_entry *entry = matrix->entries.items;
    size_t printed = 0;

    for (size_t i = 0; i < matrix->entries.count; printed++) {
        const struct key *row = entry[i].row, *column = entry[i].column;
        const char *opening = ",\"counts\":{\"";
        struct counts counts = {0};

        for (; i < matrix->entries.count && entry[i].row == row && entry[i].column == column; i++)
            counts_add_cell(&counts, entry[i].cell);
        print_number(out, printed ? ",{\"row\":" : "{\"row\":", row->rank);
        print_number(out, ",\"column\":", column->rank);
        for (int outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            if (!counts.by_outcome[outcome])
                continue;
            buffer_add_text(out, opening);
            buffer_add_text(out, outcome_names[outcome]);
            print_number(out, "\":", counts.by_outcome[outcome]);
            opening = ",\"";
        }
        buffer_add_text(out, "}}");
    }
    return printed;
}

static bool print_matrix(struct arena *arena, struct buffer *out, struct count_matrix *matrix)
{
    keys_sort(&matrix->rows);
    keys_sort(&matrix->columns);
    sort_entries(arena, matrix, false);
    sort_entries(arena, matrix, true);
    buffer_add_text(out, "{\"rows\":");
    buffer_add_json(out, encode_axis(&matrix->rows, matrix->distinct_rows));
    buffer_add_text(out, ",\"columns\":");
    buffer_add_json(out, encode_axis(&matrix->columns, matrix->distinct_columns));
    buffer_add_text(out, ",\"counts\":");
    buffer_add_json(out, encode_counts(&matrix->counts));
    buffer_add_text(out, ",\"cells\":[");
    size_t printed = print_cells(out, matrix);
    buffer_add_text(out, "]}\n");
    return printed <= MATRIX_CELLS_MAX;
}

/* Counts the results of every outcome, under the keys that are already chosen. */
static bool add_all_outcomes(const struct request *request, struct count_matrix *matrix,
                             struct factor_list both)
{
    struct filter filter = request->filter;
    size_t rows = matrix->rows.all.count, columns = matrix->columns.all.count;

    memset(&filter.clauses, 0, sizeof filter.clauses);
    for (size_t i = 0; i < request->filter.clauses.count; i++)
        if (request->filter.clauses.items[i].factor->source != FACTOR_OF_OUTCOME)
            *LIST_PUSH(request->arena, &filter.clauses) = request->filter.clauses.items[i];
    bool fits = add_entries(request->arena, matrix,
                            count_groups(request->arena, request->view.index, &filter, both, 0));
    matrix->rows.all.count = rows;
    matrix->columns.all.count = columns;
    return fits;
}

static bool tells_tests_apart(struct factor_list axis)
{
    for (size_t i = 0; i < axis.count; i++)
        if (text_matches(axis.items[i]->name, "reproducer revision"))
            return true;
    return false;
}

struct failing_test {
    const char *id;
    uint32_t misbehaving;
};

static int compare_tests(const void *a, const void *b)
{
    const struct failing_test *left = a, *right = b;

    if (left->misbehaving == right->misbehaving)
        return strcmp(left->id, right->id);
    return left->misbehaving < right->misbehaving ? 1 : -1;
}

/* A suite's tests are all about as common, and too many to count against another axis. So this
 * narrows the filter to the `limit` of them that misbehave most. Returns how many it leaves out,
 * and adds their results to `counts`. */
static size_t narrow_to_worst_tests(struct request *request, size_t limit, struct counts *counts)
{
    const struct view *view = &request->view;
    const struct factor *factor = factor_find("reproducer");
    const struct vocabulary *ids = dictionary_vocabulary(view->dictionary, factor);
    struct margins margins =
        count_margins(view->arena, view->index, &request->filter, factor_needs(factor));
    const struct counts *by_term = count_terms(view->arena, view->index, &margins, factor);
    LIST(struct failing_test) tests = {0};
    struct strlist kept = {0};

    for (size_t term = 0; term < ids->texts.count; term++) {
        if (!counts_total(&by_term[term]))
            continue;
        if (names_suite_test(view->dictionary, factor, ids->texts.items[term]))
            *LIST_PUSH(view->arena, &tests) =
                (struct failing_test){ids->texts.items[term], counts_misbehaving(&by_term[term])};
        else
            strlist_add(view->arena, &kept, ids->texts.items[term]);
    }
    if (tests.count <= limit)
        return 0;
    LIST_SORT(&tests, compare_tests);
    size_t room = kept.count < limit ? limit - kept.count : 0;
    for (size_t i = 0; i < tests.count; i++) {
        if (i < room)
            strlist_add(view->arena, &kept, tests.items[i].id);
        else
            counts_add(counts, &by_term[vocabulary_find(ids, tests.items[i].id)]);
    }
    request->filter = filter_with(view->arena, request->filter, factor->name, FILTER_ANY, kept);
    return tests.count - room;
}

struct reply matrix_show(struct request *request)
{
    struct arena *arena = request->arena;
    struct reply reply = {200, "application/json"};
    struct count_matrix matrix = {0};
    struct factor_list both = {0};
    int64_t limit = MATRIX_CELLS_MAX;
    bool others = false;

    if (!read_axis(request, "rows", &matrix.rows) ||
        !read_axis(request, "columns", &matrix.columns) ||
        !parameter_switch(request, "others", &others) ||
        !parameter_number(request, "limit", 1, AXIS_LIMIT_MAX, &limit))
        return reply_invalid(request);
    for (size_t i = 0; i < matrix.rows.factors.count; i++)
        *LIST_PUSH(arena, &both) = matrix.rows.factors.items[i];
    for (size_t i = 0; i < matrix.columns.factors.count; i++)
        *LIST_PUSH(arena, &both) = matrix.columns.factors.items[i];

    if (request->view.dictionary->suites.count && limit <= AXIS_LIMIT_MAX &&
        tells_tests_apart(both))
        *(tells_tests_apart(matrix.rows.factors) ? &matrix.distinct_rows
                                                 : &matrix.distinct_columns) =
            narrow_to_worst_tests(request, (size_t)limit, &matrix.counts);
    struct cells cells = count_groups(arena, request->view.index, &request->filter, both, 0);
    bool fits =
        choose_keys(&matrix.rows, cells, (size_t)limit, &matrix.distinct_rows) &&
        choose_keys(&matrix.columns, cells, (size_t)limit, &matrix.distinct_columns) &&
        (others ? add_all_outcomes(request, &matrix, both) : add_entries(arena, &matrix, cells)) &&
        print_matrix(arena, &reply.body, &matrix);
    keys_free(&matrix.rows);
    keys_free(&matrix.columns);
    if (fits)
        return reply;
    reply_free(&reply);
    error_set_field(
        &request->error, "rows",
        "the matrix is too large (the limit is %d cells): add a filter or a limit, or choose "
        "factors with fewer values",
        MATRIX_CELLS_MAX);
    return reply_invalid(request);
}
