/* A result as a line of CSV. */
#include "common/base/clock.h"
#include "server/handlers/phrases.h"
#include "server/handlers/show.h"
#include "server/web/escape.h"

static void print_cell(const struct saying *saying, const char *text)
{
    buffer_add_text(saying->out, ",");
    escape_csv(saying->out, text);
}

static void print_ids(const struct saying *saying)
{
    buffer_add_number(saying->out, saying->record->id);
    print_cell(saying, saying->record->report);
}

static void print_time(const struct saying *saying)
{
    print_cell(saying, clock_format(saying->arena, saying->record->received));
}

static void print_factors(const struct saying *saying)
{
    for (const struct factor *factor = factors; factor < factors + factor_count; factor++)
        if (saying->of == DIMENSION_BIT(factor_dimension(factor)))
            print_cell(saying,
                       strlist_join(saying->arena,
                                    record_values(saying->view, saying->record, factor), " "));
}

static void print_reading(const struct saying *saying)
{
    const struct result *result = &saying->record->result;
    struct strlist words = {0};

    for (size_t i = 0; i < result->checks.count; i++) {
        const struct check_value *value = &result->checks.items[i];
        struct bits_text got = bits_format(value->type, value->got);

        strlist_add(
            saying->arena, &words,
            arena_printf(saying->arena, "%s=%s", value->name, value->reported ? got.text : ""));
    }
    print_cell(saying, strlist_join(saying->arena, words, " "));
    print_cell(saying, result->reason);
}

const struct phrase result_as_csv[] = {
    {"", OF_RESULT, print_ids},
    {"", OF_TIME, print_time},
    {"", OF_REVISION, print_factors},
    {"", OF_OUTCOME, print_factors},
    {"", OF_ENVIRONMENT, print_factors},
    {"", OF_TOOLCHAIN, print_factors},
    {"", OF_BUILD, print_factors},
    {"", OF_READING, print_reading},
    {"\r\n"},
};

void print_csv_header(struct buffer *out)
{
    buffer_add_text(out, "id,report,received");
    for (const struct phrase *phrase = result_as_csv; phrase->print; phrase++)
        for (size_t i = 0; phrase->print == print_factors && i < factor_count; i++)
            if (phrase->of == DIMENSION_BIT(factor_dimension(&factors[i])))
                buffer_printf(out, ",%s", factors[i].name);
    buffer_add_text(out, ",checks,reason\r\n");
}
