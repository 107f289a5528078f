/* A result as a line of CSV. */
#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/handlers/encode.h"
#include "server/handlers/encode_result.h"
#include "server/store/descriptions.h"
#include "server/web/escape.h"

static void print_cell(struct buffer *out, const char *text)
{
    buffer_add_text(out, ",");
    escape_csv(out, text);
}

static void print_time(const struct view *view, const struct result_record *record,
                       struct buffer *out)
{
    print_cell(out, clock_format(view->arena, record->received));
}

/* Factors that came later than the first columns, and so stand after them. */
static bool is_late(const struct factor *factor)
{
    return factor->used_by || text_matches(factor->name, "source suite");
}

/* Those of the dimensions that the record holds: either the late ones, or the others. */
static void print_some_factors(const struct view *view, const struct result_record *record,
                               bool late, struct buffer *out)
{
    for (const struct factor *factor = factors; factor < factors + factor_count; factor++)
        if (record->members[factor_dimension(factor)] && is_late(factor) == late)
            print_cell(out, strlist_join(view->arena, record_values(view, record, factor), " "));
}

static void print_factors(const struct view *view, const struct result_record *record,
                          struct buffer *out)
{
    print_some_factors(view, record, false, out);
}

static void print_late_factors(const struct view *view, const struct result_record *record,
                               struct buffer *out)
{
    print_some_factors(view, record, true, out);
}

static void print_reading(const struct view *view, const struct result_record *record,
                          struct buffer *out)
{
    const struct result *reading = reading_load(view->db, view->arena, record->reading);
    struct strlist words = {0};

    for (size_t i = 0; i < reading->checks.count; i++) {
        const struct check_value *value = &reading->checks.items[i];
        struct bits_text got = bits_format(value->type, value->got);

        strlist_add(
            view->arena, &words,
            arena_printf(view->arena, "%s=%s", value->name, value->reported ? got.text : ""));
    }
    print_cell(out, strlist_join(view->arena, words, " "));
    print_cell(out, reading->reason);
}

/* New columns go last, since scripts may count them. */
static const struct fragment columns[] = {
    {USES_TIME, .print = print_time},
    {USES_REVISION | USES_OUTCOME, .print = print_factors},
    {USES_ENVIRONMENT, .print = print_factors},
    {USES_TOOLCHAIN, .print = print_factors},
    {USES_BUILD, .print = print_factors},
    {USES_READING, .print = print_reading},
    {USES_TOOLCHAIN, .print = print_late_factors},
    {USES_ENVIRONMENT, .print = print_late_factors},
    {USES_REVISION, .print = print_late_factors},
};

void print_result_csv(struct bounded_map *cache, const struct view *view,
                      const struct result_record *record, struct buffer *out)
{
    buffer_add_number(out, record->id);
    print_cell(out, record->report);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        fragment_print(&columns[i], cache, view, record, out);
    buffer_add_text(out, "\r\n");
}

void print_csv_header(struct buffer *out)
{
    buffer_add_text(out, "id,report,received");
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        bool late = columns[i].print == print_late_factors;

        if (columns[i].print == print_reading)
            buffer_add_text(out, ",checks,reason");
        for (size_t k = 0; (late || columns[i].print == print_factors) && k < factor_count; k++)
            if (columns[i].uses & DIMENSION_BIT(factor_dimension(&factors[k])) &&
                is_late(&factors[k]) == late)
                buffer_printf(out, ",%s", factors[k].name);
    }
    buffer_add_text(out, "\r\n");
}
