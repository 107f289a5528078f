/* The search for the functions and lines within one unit that matters. */
#ifndef CULPRIT_LOCATE_UNIT_SEARCH_H
#define CULPRIT_LOCATE_UNIT_SEARCH_H

#include "agent/diagnose/locate/line_table.h"
#include "agent/diagnose/locate/locator.h"
#include "agent/diagnose/locate/opaque_values.h"

enum place_kind { PLACE_STATEMENT, PLACE_VECTORIZED, PLACE_FUNCTION, PLACE_ONLY_DIFFERENCE };

struct found_place {
    const struct file *file; /* the unit's source, or a header */
    const char *function;    /* NULL if it is not known */
    int line, last_line;     /* for a function, those of its definition */
};

struct unit_search {
    const struct locator *locator;
    struct diagnoser *diagnoser;
    struct arena *arena;
    const char *unit;
    struct trial trial; /* it fails, and passes once this unit is cured */
    enum dialect dialect;
    struct outline outline;  /* of the preprocessed unit, or of Fortran as it is written */
    struct line_table lines; /* empty if the compiler does not list them */

    /* What was found. It takes a cure of all the places to pass. */
    enum place_kind kind;
    LIST(struct found_place) places;
    bool has_too_many_statements;
    bool has_hung; /* so often that a search of its edited copies was given up */
    const char *pass;
};

/* unit_search.c. Reads the unit. Returns false if there is nothing to search. */
bool unit_search_start(struct unit_search *search, const struct locator *locator,
                       const struct culprit_unit *culprit);

/* The search's trial with more flags for the unit, and with a copy of its source or NULL. */
struct trial trial_changing_unit(const struct unit_search *search, struct strlist more,
                                 const struct file *copy);
enum test_answer answer_with_flags(const struct unit_search *search, struct strlist more);
/* What the compiler prints for the unit with more flags, line by line. */
struct strlist messages_with_flags(const struct unit_search *search, struct strlist more);

/* Reads the start of a compiler's message, "a.c:12:3: ...". Its line is 0 if it has none. */
struct source_location message_location(struct arena *arena, const char *message);

/* Adds a place, unless the file that the compiler named is not one of the program's. */
void add_place(struct unit_search *search, const char *file, int line, int last_line);

/* counters.c. Finds the loops or blocks that GCC must not vectorize. */
void find_vectorized_places(struct unit_search *search);

/* statement_search.c. They find what must be made strict in a copy of the source. */
void find_statements(struct unit_search *search);
void find_functions(struct unit_search *search);

/* statement_search.c. Finds the one statement, if there is only one, that the failing and the
 * passing build translate differently. */
void find_only_difference(struct unit_search *search);

/* strict_copy.c. How a statement is made strict, and the trial of a copy with such edits. */
struct wrapping strict_wrapping(const struct unit_search *search);
struct trial trial_of_strict_copy(const struct unit_search *search, struct source_edits edits);

/* passes.c. Names the optimization pass without which the unit is right, if it can. */
void find_pass(struct unit_search *search);

/* cures.c. Adds the edits that give a function the workaround. Returns false if there are none. */
bool cure_function(const struct unit_search *search, const struct outline *outline,
                   const struct outline_function *function, struct source_edits *edits);

/* cures.c. Finds the narrowest edit that cures all the places, and describes it in their
 * `locations`. Returns the copy that has it, or NULL. */
const struct file *find_cure(const struct unit_search *search, struct source_location *locations);

#endif
