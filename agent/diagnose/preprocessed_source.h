/* The code that the user wrote, as the compiler saw it. C and C++ are preprocessed, so that macros
 * are expanded and unused branches are gone. Comments, the contents of strings, and system headers
 * are never searched. Fortran and CUDA are read from their source files. */
#ifndef CULPRIT_DIAGNOSE_PREPROCESSED_SOURCE_H
#define CULPRIT_DIAGNOSE_PREPROCESSED_SOURCE_H

#include "agent/diagnose/diagnoser.h"

/* A pattern for inline assembly, up to the parenthesis that opens it. */
#define ASSEMBLY_STATEMENT "\\b(asm|__asm|__asm__)\\b[a-z_ ]*\\("
/* A pattern for a program's own `new` or `delete`. */
#define OWN_ALLOCATOR "\\boperator +(new|delete)\\b"

/* Where a pattern matches. */
struct code_site {
    size_t unit, offset, length;
    const char *text; /* the unit's text from `offset` on */
    const char *code; /* the same without comments and strings, as far as the user's code goes on */
    struct source_location location;
};

struct code_site_list {
    LIST(struct code_site) all;
};

/* The pattern is an extended regular expression within one line. Letter case matters only in C and
 * C++. */
struct code_site_list code_find(struct diagnoser *diagnoser, const struct toolchain *toolchain,
                                const char *pattern);

/* Errs towards yes. */
bool code_uses_floating_point(struct diagnoser *diagnoser);

struct code_edit {
    size_t unit, offset, length;
    const char *replacement;
};

struct code_edit_list {
    LIST(struct code_edit) all; /* in the order of the text */
};

/* The trial with the edits made, in memory: the user's files are not touched. */
struct trial trial_edited(struct diagnoser *diagnoser, struct trial trial,
                          struct code_edit_list edits);

/* Whether a Fortran file's name says so. */
bool file_is_fixed_form(const char *path);

/* A copy of the text with spaces in place of its comments and of what its strings hold. Fortran's
 * directives, such as `!$omp`, stay. The path tells the language. */
char *code_without_comments(struct arena *arena, const char *path, const char *text);

#endif
