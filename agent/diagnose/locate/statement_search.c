/* Finds the statements, or else the functions, that must be made strict for the unit to be right.
 *
 * The edits are to the source, so inlining, headers and link-time optimization cannot hide a place.
 * More than one edit may cure a failure, as any statement of a loop can stop its vectorization.
 * So the order matters: first come those whose code the workaround changes most. */
#include <string.h>

#include "agent/diagnose/locate/unit_search.h"
#include "common/base/text.h"

enum { CULPRITS_MAX = 4, ROUNDS_OF_ERRORS_MAX = 20, RANK_FIRST = 100 };

/* An edit that lets a NaN through can keep a loop from ending, and each hang is waited out. */
enum { HANGS_MAX = 3 };

struct site {
    size_t first, last; /* its tokens */
    struct source_edits edits;
    int rank, change;
    bool is_refused; /* the compiler rejects its edits */
};

struct site_search {
    struct unit_search *search;
    LIST(struct site) sites;
    bool has_failed; /* a copy has, so it is not the copying that cures */
    int hangs;
};

static struct line_code code_of(const struct unit_search *search, size_t first, size_t last)
{
    const struct lexeme *tokens = search->outline.tokens.items;

    return line_table_code(search->arena, &search->lines, tokens[first].file, tokens[first].line,
                           tokens[last].line);
}

static struct trial trial_editing(const struct site_search *sites, struct subset edited)
{
    struct source_edits edits = {0};

    for (size_t i = 0; i < edited.all.count; i++) {
        const struct site *site = &sites->sites.items[edited.all.items[i]];

        for (size_t e = 0; e < site->edits.all.count && !site->is_refused; e++)
            *LIST_PUSH(sites->search->arena, &edits.all) = site->edits.all.items[e];
    }
    return trial_of_strict_copy(sites->search, edits);
}

/* Gives up the sites on the lines that the compiler complains of. Returns whether there were any.
 */
static bool refuse_sites(struct site_search *sites, struct subset edited, struct trial trial)
{
    struct unit_search *search = sites->search;
    struct listing listing = unit_listing(search->diagnoser, trial, search->unit, LISTING_ASSEMBLY);
    struct strlist messages =
        strlist_split(search->arena, listing.text ? "" : listing.messages, "\n");
    bool has_refused = false;

    for (size_t m = 0; m < messages.count; m++) {
        struct source_location at = message_location(search->arena, messages.items[m]);

        for (size_t i = 0; at.line && i < edited.all.count; i++) {
            struct site *site = &sites->sites.items[edited.all.items[i]];

            if (!site->is_refused &&
                outline_spans(&search->outline, site->first, site->last, at.file, at.line))
                has_refused = site->is_refused = true;
        }
    }
    return has_refused;
}

static bool passes_editing(void *context, struct subset edited)
{
    struct site_search *sites = context;
    struct diagnoser *diagnoser = sites->search->diagnoser;
    enum test_answer answer = ANSWER_NONE;

    for (int round = 0; round < ROUNDS_OF_ERRORS_MAX && sites->hangs < HANGS_MAX; round++) {
        struct trial trial = trial_editing(sites, edited);
        const struct experiment_run *run = experiment_try(diagnoser, trial, NULL, NULL);

        answer = run->answer;
        sites->hangs += run->got.result.outcome == OUTCOME_TIMEOUT &&
                        diagnoser->seen.outcome != OUTCOME_TIMEOUT;
        if (answer != ANSWER_NONE || diagnoser->cut_short || !refuse_sites(sites, edited, trial))
            break;
    }
    sites->has_failed |= answer == ANSWER_FAILS;
    return answer == ANSWER_PASSES;
}

static int likeliest_first(const void *a, const void *b)
{
    const struct site *left = a, *right = b;

    if (left->rank != right->rank)
        return right->rank - left->rank;
    if (left->change != right->change)
        return right->change - left->change;
    return (left->first > right->first) - (left->first < right->first);
}

/* The first of the leading sites that cures it alone, or none. */
static struct subset first_curing_alone(struct site_search *sites, struct subset among)
{
    for (size_t i = 0; i < among.all.count && i < CULPRITS_MAX; i++) {
        struct subset alone = {{&among.all.items[i], 1}};

        if (passes_editing(sites, alone))
            return alone;
    }
    return (struct subset){0};
}

/* Roundings can cancel, so a second edit may undo what one cures by itself. That misleads a
 * bisection. So the likeliest sites are tried alone before it, and those that it finds after it. */
static struct bisected fewest_sites(struct site_search *sites)
{
    struct arena *arena = sites->search->arena;
    struct subset all = subset_all(arena, sites->sites.count),
                  alone = first_curing_alone(sites, all);

    if (alone.all.count)
        return (struct bisected){alone};
    struct bisected got =
        bisect(arena, (struct bisection){passes_editing, sites, CULPRITS_MAX, true}, all);
    alone = first_curing_alone(sites, got.found);
    return alone.all.count ? (struct bisected){alone} : got;
}

/* Returns whether it takes more sites than a reader could call a place. */
static bool search_sites(struct site_search *sites, enum place_kind kind)
{
    struct unit_search *search = sites->search;
    const struct lexeme *tokens = search->outline.tokens.items;

    if (!sites->sites.count)
        return false;
    LIST_SORT(&sites->sites, likeliest_first);
    struct bisected got = fewest_sites(sites);
    if (got.found.all.count && !sites->has_failed)
        passes_editing(sites, (struct subset){0});
    for (size_t i = 0; sites->has_failed && i < got.found.all.count; i++) {
        const struct site *site = &sites->sites.items[got.found.all.items[i]];

        search->kind = kind;
        add_place(search, tokens[site->first].file, tokens[site->first].line,
                  tokens[site->last].line);
    }
    search->has_hung |= sites->hangs == HANGS_MAX;
    return got.is_too_many && sites->hangs < HANGS_MAX;
}

/* Whether it is the program's, and may have been compiled. Much of a header never is. */
static bool is_searched(struct unit_search *search, struct map *is_own,
                        const struct outline_function *function)
{
    const char *file = search->outline.tokens.items[function->body].file;

    if (!map_get(is_own, file))
        *MAP_ENTRY(search->arena, is_own, file, bool) =
            unit_source(search->diagnoser, search->unit, file) != NULL;
    return *(bool *)map_get(is_own, file) &&
           (!search->lines.lines.count || text_equal(path_name(file), path_name(search->unit)) ||
            code_of(search, function->first, function->last).symbols.count);
}

/* A test's own check can often be made to hide a failure too, so `main` comes later. */
static int function_rank(const struct unit_search *search, const struct outline_function *function)
{
    return 2 * (code_of(search, function->first, function->last).change > 0) +
           !text_equal(function->name, "main");
}

/* Whether the search of another unit has led to this line of a header. */
static bool is_known_place(const struct unit_search *search, const struct lexeme *token)
{
    const struct diagnosis *diagnosis = search->diagnoser->diagnosis;

    for (size_t i = 0; i < diagnosis->locations.count; i++)
        if (diagnosis->locations.items[i].line == token->line &&
            text_equal(path_name(diagnosis->locations.items[i].file), path_name(token->file)))
            return true;
    return false;
}

void find_statements(struct unit_search *search)
{
    const struct outline *outline = &search->outline;
    const struct outline_function *function = NULL;
    struct wrapping wrapping = strict_wrapping(search);
    struct site_search sites = {search};
    struct map is_own = {0};
    int rank = 0;

    for (size_t i = 0; i < outline->statements.count; i++) {
        const struct outline_statement *statement = &outline->statements.items[i];
        struct site site = {statement->first, statement->end - 1};

        if (statement->function != function) {
            function = statement->function;
            rank = is_searched(search, &is_own, function) ? function_rank(search, function) : -1;
        }
        if (rank >= 0)
            statement_wrap(search->arena, outline, statement, wrapping, &site.edits);
        if (!site.edits.all.count)
            continue;
        site.change = code_of(search, site.first, site.last).change;
        bool sums = search->locator->permits && statement_accumulates(outline, statement);
        site.rank = is_known_place(search, &outline->tokens.items[site.first])
                        ? RANK_FIRST
                        : 4 * rank + (site.change ? 2 + sums : 0);
        *LIST_PUSH(search->arena, &sites.sites) = site;
    }
    search->has_too_many_statements = search_sites(&sites, PLACE_STATEMENT);
}

/* Fortran has no flags for one procedure, so all of its statements are made strict. */
void find_functions(struct unit_search *search)
{
    const struct outline *outline = &search->outline;
    bool is_fortran = outline->language == LANGUAGE_FORTRAN;
    struct wrapping wrapping = strict_wrapping(search);
    struct site_search sites = {search};
    struct map is_own = {0};

    for (size_t f = 0;
         f < outline->functions.count && (!is_fortran || search->has_too_many_statements); f++) {
        const struct outline_function *function = outline->functions.items[f];
        struct site site = {function->first, function->last};

        if (!is_searched(search, &is_own, function))
            continue;
        for (size_t i = 0; is_fortran && i < outline->statements.count; i++)
            if (outline->statements.items[i].function == function)
                statement_wrap(search->arena, outline, &outline->statements.items[i], wrapping,
                               &site.edits);
        if (!site.edits.all.count && !cure_function(search, outline, function, &site.edits))
            continue;
        site.change = code_of(search, site.first, site.last).change;
        site.rank = function_rank(search, function);
        *LIST_PUSH(search->arena, &sites.sites) = site;
    }
    search_sites(&sites, PLACE_FUNCTION);
}

/* The statements whose code differs, one for each line. */
static struct subset differing_statements(const struct unit_search *search, bool in_moves)
{
    const struct outline *outline = &search->outline;
    struct subset differing = {0};
    int last_line = 0;

    for (size_t i = 0; i < outline->statements.count; i++) {
        const struct outline_statement *statement = &outline->statements.items[i];
        struct line_code code = code_of(search, statement->first, statement->end - 1);
        int line = outline->tokens.items[statement->first].line;

        if ((in_moves ? code.moves : code.change) && line != last_line) {
            *LIST_PUSH(search->arena, &differing.all) = i;
            last_line = line;
        }
    }
    return differing;
}

/* Two compilers were listed unoptimized, so it is those builds that must fail and pass. */
static bool listings_fail_and_pass(const struct unit_search *search)
{
    struct unit_override cure = search->locator->cure;

    if (search->locator->workaround.count)
        return true;
    cure.flags = strlist_concat(search->arena, cure.flags, STRLIST("-O0"));
    struct trial cured = trial_overriding(search->arena, search->trial, search->unit, cure);
    return answer_with_flags(search, STRLIST("-O0")) == ANSWER_FAILS &&
           experiment_try(search->diagnoser, cured, NULL, NULL)->answer == ANSWER_PASSES;
}

/* No edit hides what the front end does. But if two builds differ in one statement, the one that
 * passes is the failing one with only that statement cured. */
void find_only_difference(struct unit_search *search)
{
    const struct lexeme *tokens = search->outline.tokens.items;
    struct subset differing = differing_statements(search, false);

    if (!differing.all.count)
        differing = differing_statements(search, true);
    if (differing.all.count != 1 || !listings_fail_and_pass(search))
        return;
    const struct outline_statement *only =
        &search->outline.statements.items[differing.all.items[0]];
    search->kind = PLACE_ONLY_DIFFERENCE;
    add_place(search, tokens[only->first].file, tokens[only->first].line,
              tokens[only->end - 1].line);
}
