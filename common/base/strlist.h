/* An ordered list of strings in an arena: flags, arguments, features.
 *
 * The list borrows its strings. Unless it is empty, `items` ends with a NULL, so that it can serve
 * as an argv. Copying the struct shares the items: use strlist_concat() for a list to add to. */
#ifndef CULPRIT_BASE_STRLIST_H
#define CULPRIT_BASE_STRLIST_H

#include "common/base/arena.h"

struct strlist {
    const char **items;
    size_t count, capacity;
};

/* A list for the enclosing block, such as STRLIST("-O2", "-g"). */
#define STRLIST(...)                                                                               \
    ((struct strlist){(const char *[]){__VA_ARGS__, NULL},                                         \
                      sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *), 0})

void strlist_add(struct arena *arena, struct strlist *list, const char *text);
void strlist_add_unique(struct arena *arena, struct strlist *list, const char *text);
void strlist_extend(struct arena *arena, struct strlist *list, struct strlist more);
struct strlist strlist_concat(struct arena *arena, struct strlist first, struct strlist second);
/* Those of `list` that are not in `unwanted`, in order. */
struct strlist strlist_without(struct arena *arena, struct strlist list, struct strlist unwanted);
/* Copies the strings too. */
struct strlist strlist_clone(struct arena *arena, struct strlist list);

bool strlist_has(struct strlist list, const char *text);
bool strlist_equal(struct strlist a, struct strlist b);
void strlist_sort(struct strlist *list);

char *strlist_join(struct arena *arena, struct strlist list, const char *separator);
/* Splits at any of the `separators`, and drops empty pieces. */
struct strlist strlist_split(struct arena *arena, const char *text, const char *separators);
/* Splits at white space. NULL has no words. */
struct strlist strlist_words(struct arena *arena, const char *text);

#endif
