/* A growing string of bytes on the heap. `struct buffer buffer = {0};` is an empty one.
 * Once anything has been added, `data` has a NUL after its `size` bytes. */
#ifndef CULPRIT_BASE_BUFFER_H
#define CULPRIT_BASE_BUFFER_H

#include "common/base/arena.h"

struct buffer {
    char *data;
    size_t size, capacity;
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_add_text(struct buffer *buffer, const char *text);
/* In decimal, several times as fast as buffer_printf(). */
void buffer_add_number(struct buffer *buffer, uint64_t number);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Moves the contents into the arena as a string, and frees the buffer. */
char *buffer_finish(struct buffer *buffer, struct arena *arena);
void buffer_free(struct buffer *buffer);

#endif
