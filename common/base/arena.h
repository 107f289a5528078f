/* Memory that is freed all at once: one arena for each request, job or command.
 *
 * Allocation never fails: running out of memory aborts. An arena belongs to one thread at a time.
 * `struct arena arena = {0};` is an empty one. */
#ifndef CULPRIT_BASE_ARENA_H
#define CULPRIT_BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(format_index, first_index)                                                     \
    __attribute__((format(printf, format_index, first_index)))

struct arena {
    struct arena_block *blocks;
};

/* Returns zeroed memory for `count` items of `size` bytes. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define ARENA_ARRAY(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Copies `size` bytes and adds a NUL after them. */
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Copies a string. NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) PRINTF_LIKE(2, 0);

/* Takes over all of another arena's memory, and leaves that one empty. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Frees everything, and leaves the arena empty and usable. */
void arena_free(struct arena *arena);

/* realloc() that aborts in place of failing. */
__attribute__((returns_nonnull)) void *must_realloc(void *memory, size_t size);

/* A growing array in an arena:
 *
 *     LIST(struct gpu) gpus = {0};
 *     LIST_PUSH(arena, &gpus)->name = name;
 *
 * LIST_PUSH gives the new, zeroed item. It may move the earlier ones. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }
#define LIST_PUSH(arena, list)                                                                     \
    ((list)->items = arena_grow(arena, (list)->items, (list)->count, &(list)->capacity,            \
                                sizeof(__typeof__(*(list)->items))),                               \
     &(list)->items[(list)->count++])

/* Runs its body with a pointer to each item. An empty list's items are NULL, to which C lets
 * nothing be added, not even 0. */
#define FOR_EACH(item, list)                                                                       \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

/* Makes room for that many items in all, so that a long list leaves no shorter copies behind. */
#define LIST_RESERVE(arena, list, total)                                                           \
    ((list)->items = arena_reserve(arena, (list)->items, (list)->count, &(list)->capacity, total,  \
                                   sizeof(__typeof__(*(list)->items))))

/* qsort(), which must not be given the NULL of an empty list. */
#define LIST_SORT(list, compare)                                                                   \
    ((list)->count                                                                                 \
         ? qsort((list)->items, (list)->count, sizeof(__typeof__(*(list)->items)), compare)        \
         : (void)0)

/* Returns `items`, or a larger copy of it, with room for one more than `count`. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t *capacity, size_t size);
/* The same, with room for `total`. */
void *arena_reserve(struct arena *arena, void *items, size_t count, size_t *capacity, size_t total,
                    size_t size);

#endif
