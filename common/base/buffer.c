#include "common/base/buffer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Makes room for `size` more bytes and a NUL, and returns where they go. */
static char *reserve(struct buffer *buffer, size_t size)
{
    if (buffer->size + size >= buffer->capacity) {
        buffer->capacity = (buffer->size + size) / 2 * 3 + 64;
        buffer->data = must_realloc(buffer->data, buffer->capacity);
    }
    return buffer->data + buffer->size;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    char *end = reserve(buffer, size);

    if (size)
        memcpy(end, bytes, size);
    end[size] = '\0';
    buffer->size += size;
}

void buffer_add_text(struct buffer *buffer, const char *text)
{
    buffer_add(buffer, text, strlen(text));
}

void buffer_add_number(struct buffer *buffer, uint64_t number)
{
    char digits[20], *end = digits + sizeof digits, *first = end;

    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    buffer_add(buffer, first, (size_t)(end - first));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    va_start(arguments, format);
    vsnprintf(reserve(buffer, size), size + 1, format, arguments);
    va_end(arguments);
    buffer->size += size;
}

char *buffer_finish(struct buffer *buffer, struct arena *arena)
{
    char *text = arena_copy(arena, buffer->data, buffer->size);

    buffer_free(buffer);
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}
