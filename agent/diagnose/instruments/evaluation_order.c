/* Tests whether the answer depends on the order in which operands are evaluated. No sanitizer
 * checks that, but both orders can be written out, and a sound program gives one answer for both.
 */
#include <string.h>

#include "agent/diagnose/instruments/instrumented_run.h"
#include "agent/diagnose/instruments/instruments.h"
#include "agent/diagnose/instruments/source_scan.h"
#include "agent/diagnose/preprocessed_source.h"
#include "common/base/text.h"

enum { COMPARISONS_MAX = 8 };

#define BOTH_ORDERS "a test of both orders of evaluation"

struct order_site {
    struct code_edit edit; /* without its replacement */
    struct unordered_statement statement;
    struct source_location location;
};

struct order_search {
    struct diagnoser *diagnoser;
    const struct toolchain *toolchain;
    LIST(struct order_site) sites;
    int comparisons;
};

static void find_sites(struct order_search *search)
{
    struct diagnoser *diagnoser = search->diagnoser;
    struct code_site_list marks = code_find(diagnoser, search->toolchain, "[;{}]");
    struct unit_list units = recipe_units(diagnoser->arena, &diagnoser->trial.recipe);
    size_t unit = 0, read_to = 0;

    FOR_EACH (mark, marks.all) {
        enum language language = language_of_file(units.all.items[mark->unit].path);

        /* The semicolons of a `for` start no statement. */
        if (language_is_fortran(language) || (mark->unit == unit && mark->offset < read_to))
            continue;
        struct unordered_statement statement =
            statement_read(diagnoser->arena, mark->code + 1, mark->text + 1, language == LANGUAGE_C,
                           search->sites.count);
        struct source_location location = mark->location;

        unit = mark->unit;
        read_to = mark->offset + statement.end;
        if (!statement.left_to_right)
            continue;
        for (size_t i = 0; i <= statement.start; i++)
            location.line += mark->code[i] == '\n';
        *LIST_PUSH(diagnoser->arena, &search->sites) = (struct order_site){
            {unit, mark->offset + 1 + statement.start, statement.end - statement.start},
            statement,
            location};
    }
}

static const struct experiment_run *run_in_order(struct order_search *search, size_t first,
                                                 size_t count, bool backwards)
{
    struct diagnoser *diagnoser = search->diagnoser;
    struct trial trial = instrumented_trial(diagnoser, search->toolchain, "-g0 -w");
    struct code_edit_list edits = {0};

    for (const struct order_site *site = search->sites.items + first; edits.all.count < count;
         site++) {
        struct code_edit *edit = LIST_PUSH(diagnoser->arena, &edits.all);

        *edit = site->edit;
        edit->replacement =
            backwards ? site->statement.right_to_left : site->statement.left_to_right;
    }
    trial = trial_edited(diagnoser, trial, edits);
    return experiment_try(diagnoser, trial, "sanitizer",
                          count < search->sites.count ? NULL
                          : backwards                 ? "with operands evaluated from right to left"
                                      : "with operands evaluated from left to right");
}

/* Returns whether the order matters at some of those sites. It halves them to find which, and to
 * get past a statement that it has misread so that the program does not build. */
static bool order_matters(struct order_search *search, size_t first, size_t count,
                          struct source_location *location)
{
    if (search->comparisons++ >= COMPARISONS_MAX)
        return false;
    const struct experiment_run *forwards = run_in_order(search, first, count, false);
    bool matters = forwards->answer != ANSWER_NONE &&
                   answers_differ_steadily(search->diagnoser, forwards,
                                           run_in_order(search, first, count, true));

    if (matters && count == 1)
        *location = search->sites.items[first].location;
    if (count == 1 || (!matters && forwards->answer != ANSWER_NONE))
        return matters;
    return order_matters(search, first, count / 2, location) ||
           order_matters(search, first + count / 2, count - count / 2, location) || matters;
}

static enum instrument_result compare_orders(struct diagnoser *diagnoser,
                                             const struct toolchain *toolchain)
{
    struct order_search search = {diagnoser, toolchain};
    struct observed observed = {OBSERVED_FAULT, .subject = BOTH_ORDERS,
                                .fault = FAULT_EVALUATION_ORDER,
                                .quote = "the answer changes with the order, which is unspecified"};

    find_sites(&search);
    if (!search.sites.count || !order_matters(&search, 0, search.sites.count, &observed.location))
        return INSTRUMENT_SILENT;
    observe_by(diagnoser, toolchain, observed);
    return INSTRUMENT_REPORTED;
}

void test_evaluation_order(struct diagnoser *diagnoser)
{
    /* A compiler keeps to one order at every level. */
    if (can_instrument(diagnoser, diagnoser->toolchain) &&
        !language_is_fortran(diagnoser->language) &&
        experiment_unoptimized(diagnoser)->answer == ANSWER_FAILS &&
        compare_orders(diagnoser, diagnoser->toolchain) == INSTRUMENT_REPORTED)
        instrument_with_witnesses(diagnoser, compare_orders, false);
}
