/* The order of the searches, and the words for what they find. */
#include "agent/diagnose/locate/locate.h"

#include <string.h>

#include "agent/diagnose/assembly.h"
#include "agent/diagnose/locate/unit_search.h"
#include "common/base/buffer.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

enum { CONTEXT_LINES = 2, EXCERPT_LINES_MAX = 12, EXCERPT_COLUMNS_MAX = 160 };

/* A reproducer is not the volunteer's to mend, so it gets its place and no more. */
static bool is_users_program(const struct diagnoser *diagnoser)
{
    return !diagnoser->options->has_manifest;
}

/* Curing one place at a time tells nothing where a pass may be luck, or no compiler is involved. */
static bool can_search(const struct diagnoser *diagnoser)
{
    const struct diagnosis *diagnosis = diagnoser->diagnosis;

    /* A volunteer should not wait out a hang again and again. */
    if (diagnoser->cut_short ||
        (diagnoser->seen.outcome == OUTCOME_TIMEOUT && !is_users_program(diagnoser)))
        return false;
    for (size_t i = 0; i < diagnoser->seen.all.count; i++)
        if (diagnoser->seen.all.items[i].kind == OBSERVED_VARYING_RUNS ||
            diagnoser->seen.all.items[i].kind == OBSERVED_FLAKY_SCRIPT)
            return false;
    return diagnosis->workarounds.count || diagnosis->component == COMPONENT_COMPILER;
}

static const char *excerpt_of(struct arena *arena, const struct file *file, int first, int last)
{
    struct buffer text = {0};
    const char *at = file->data;

    for (int line = 1;
         *at && line <= last + CONTEXT_LINES && line < first - CONTEXT_LINES + EXCERPT_LINES_MAX;
         line++) {
        size_t length = strcspn(at, "\r\n");

        if (line >= first - CONTEXT_LINES)
            buffer_printf(
                &text, "%s  %c %4d |%s%s", text.size ? "\n" : "",
                line >= first && line <= last ? '>' : ' ', line, length ? " " : "",
                text_from_output(arena, arena_copy(arena, at, length), EXCERPT_COLUMNS_MAX));
        at = strchrnul(at, '\n');
        at += *at != '\0';
    }
    return text.size ? buffer_finish(&text, arena) : NULL;
}

static const char *file_evidence(const struct locator *locator, const struct culprit_unit *culprit)
{
    return arena_printf(locator->arena,
                        locator->culprits.count > culprit->partners.count + 1
                            ? "It is one of the files that must be compiled %s."
                            : "It passes with only this file compiled %s.",
                        locator->cure_words);
}

static const char *place_evidence(const struct unit_search *search,
                                  const struct culprit_unit *culprit)
{
    const struct locator *locator = search->locator;
    size_t others = search->places.count - 1;
    const char *cured = search->kind == PLACE_VECTORIZED ? "left unvectorized"
                        : search->kind == PLACE_FUNCTION ? "cured"
                        : locator->permits               ? "computed strictly"
                                                         : "hidden from the optimizer";

    if (search->kind == PLACE_ONLY_DIFFERENCE)
        return arena_printf(search->arena,
                            "It passes with this file compiled %s, which changes the operations of "
                            "no other statement.",
                            locator->cure_words);
    return arena_printf(search->arena, "It passes with only this %s%s %s%s.%s",
                        search->kind == PLACE_FUNCTION    ? "function"
                        : search->kind == PLACE_STATEMENT ? "statement"
                                                          : "code",
                        others ? arena_printf(search->arena, " and %zu more", others) : "", cured,
                        locator->culprits.count > culprit->partners.count + 1
                            ? ", once the other files are"
                              " cured"
                            : "",
                        search->diagnoser->diagnosis->cause == CAUSE_NONPORTABLE_CODE
                            ? " The fault shows here, and may start elsewhere."
                            : "");
}

static struct source_location *add_location(const struct locator *locator,
                                            const struct culprit_unit *culprit, const char *file,
                                            const char *evidence)
{
    struct arena *arena = locator->arena;
    struct source_location *location = LIST_PUSH(arena, &locator->diagnoser->diagnosis->locations);

    if (culprit->partners.count)
        evidence = arena_printf(arena, "%s It fails only together with %s.", evidence,
                                strlist_join(arena, culprit->partners, " and "));
    location->file = text_from_output(arena, file, EXPERIMENT_TEXT_BYTES_MAX);
    location->evidence = text_from_output(arena, evidence, SUMMARY_BYTES_MAX);
    return location;
}

/* Of the functions that hold the first place's code. It may have been inlined, or folded away. */
static const char *assembly_diff_of_place(const struct unit_search *search)
{
    const struct found_place *place = &search->places.items[0];
    const struct outline_function *function =
        outline_function_at(&search->outline, place->file->path, place->line);
    const struct lexeme *tokens = search->outline.tokens.items;
    struct strlist flags = search->trial.recipe.flags;
    struct arena *arena = search->arena;
    struct strlist symbols =
        line_table_code(arena, &search->lines, place->file->path, place->line, place->last_line)
            .symbols;

    if (!symbols.count && function)
        symbols = line_table_code(arena, &search->lines, place->file->path,
                                  tokens[function->first].line, tokens[function->last].line)
                      .symbols;
    if (!symbols.count || flags_have(arena, flags, LTO_FLAGS) ||
        search->diagnoser->diagnosis->component == COMPONENT_ASSEMBLER)
        return NULL;
    return listings_diff(search->diagnoser,
                         listing_of_symbols(arena, search->lines.passing, symbols),
                         listing_of_symbols(arena, search->lines.failing, symbols));
}

static void search_unit(struct unit_search *search)
{
    find_vectorized_places(search);
    if (!search->places.count)
        find_statements(search);
    if (!search->places.count)
        find_only_difference(search);
    if (!search->places.count)
        find_functions(search);
    if (is_users_program(search->diagnoser) &&
        search->diagnoser->diagnosis->cause != CAUSE_NONPORTABLE_CODE)
        find_pass(search);
}

/* Returns the copy of the unit that has the narrowest cure, or NULL. */
static const struct file *locate_in_unit(struct locator *locator,
                                         const struct culprit_unit *culprit)
{
    struct diagnoser *diagnoser = locator->diagnoser;
    struct diagnosis *diagnosis = diagnoser->diagnosis;
    size_t first = diagnosis->locations.count;
    struct unit_search search;

    if (unit_search_start(&search, locator, culprit))
        search_unit(&search);
    if (search.has_too_many_statements)
        locator->note = arena_printf(
            locator->arena,
            "No single line is the culprit: many statements of %s each play a part.",
            text_from_output(locator->arena, culprit->path, EXPERIMENT_TEXT_BYTES_MAX));
    else if (search.has_hung && !search.places.count)
        locator->note = arena_printf(
            locator->arena, "No line of %s was found, since edited copies of it hang.",
            text_from_output(locator->arena, culprit->path, EXPERIMENT_TEXT_BYTES_MAX));
    if (!search.places.count) {
        add_location(locator, culprit, culprit->path, file_evidence(locator, culprit))->pass =
            search.pass;
        return NULL;
    }
    for (size_t i = 0; i < search.places.count; i++) {
        const struct found_place *place = &search.places.items[i];
        struct source_location *location =
            add_location(locator, culprit, place->file->path, place_evidence(&search, culprit));
        bool is_function = search.kind == PLACE_FUNCTION;

        if (place->function)
            location->function =
                text_from_output(locator->arena, place->function, EXPERIMENT_TEXT_BYTES_MAX);
        location->line = is_function ? 0 : place->line;
        location->pass = search.pass;
        if (is_users_program(diagnoser))
            location->excerpt = excerpt_of(locator->arena, place->file, place->line,
                                           is_function ? place->line : place->last_line);
    }
    if (!diagnosis->assembly_diff)
        diagnosis->assembly_diff = assembly_diff_of_place(&search);
    /* What hides a fault in the program does not mend it. */
    return is_users_program(diagnoser) && diagnosis->cause != CAUSE_NONPORTABLE_CODE &&
                   (search.kind != PLACE_ONLY_DIFFERENCE || locator->workaround.count)
               ? find_cure(&search, &diagnosis->locations.items[first])
               : NULL;
}

/* Several units may lead to one line of a header. */
static void drop_repeated_locations(struct diagnosis *diagnosis)
{
    struct source_location *all = diagnosis->locations.items;
    size_t kept = 0;

    for (size_t i = 0; i < diagnosis->locations.count && kept < LOCATIONS_MAX; i++) {
        bool is_new = true;

        for (size_t k = 0; k < kept; k++)
            is_new &= !text_equal(all[k].file, all[i].file) || all[k].line != all[i].line ||
                      !text_equal(all[k].function, all[i].function);
        if (is_new)
            all[kept++] = all[i];
    }
    diagnosis->locations.count = kept;
}

static void search_program(struct locator *locator, struct explanation *explanation)
{
    struct diagnoser *diagnoser = locator->diagnoser;
    struct trial *cured = ARENA_NEW(locator->arena, struct trial);
    bool has_cure = false;

    *cured = diagnoser->trial;
    find_culprit_units(locator);
    for (size_t i = 0; i < locator->culprits.count && !diagnoser->cut_short; i++) {
        const char *unit = locator->culprits.items[i].path;
        struct unit_override pasted = trial_unit(&diagnoser->trial, unit);

        pasted.copy = locate_in_unit(locator, &locator->culprits.items[i]);
        *cured =
            trial_overriding(locator->arena, *cured, unit, pasted.copy ? pasted : locator->cure);
        has_cure |= pasted.copy != NULL;
        strlist_add(locator->arena, &explanation->units, unit);
    }
    if (has_cure && experiment_try(diagnoser, *cured, NULL, NULL)->answer == ANSWER_PASSES)
        explanation->cured = cured;
    drop_repeated_locations(diagnoser->diagnosis);
    diagnoser->diagnosis->location_note = locator->note;
    /* A search that ran out of time shows nothing, but the verdict before it still stands. */
    if (diagnoser->cut_short) {
        diagnoser->diagnosis->locations.count = explanation->units.count = 0;
        diagnoser->diagnosis->location_note = NULL;
        diagnoser->cut_short = false;
    }
}

void locate(struct diagnoser *diagnoser, struct explanation *explanation)
{
    struct diagnosis *diagnosis = diagnoser->diagnosis;
    struct locator locator = {diagnoser, diagnoser->arena, explanation->permits,
                              program_units(diagnoser)};

    if (!locator.units.count)
        return;
    if (!diagnosis->locations.count && can_search(diagnoser)) {
        search_program(&locator, explanation);
        return;
    }
    for (size_t i = 0; i < diagnosis->locations.count && is_users_program(diagnoser); i++) {
        struct source_location *reported = &diagnosis->locations.items[i];
        const struct file *file = unit_source(diagnoser, locator.units.items[0], reported->file);

        if (file && reported->line)
            reported->excerpt = excerpt_of(locator.arena, file, reported->line, reported->line);
    }
}
