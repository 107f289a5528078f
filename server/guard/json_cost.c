#include "server/guard/json_cost.h"

/* Of Jansson 2.14 with glibc's malloc, on 64 bits. A key costs what a string does. */
enum { OBJECT_BYTES = 224, ARRAY_BYTES = 128, STRING_BYTES = 72, SEPARATOR_BYTES = 16 };
enum { NUMBER_BYTES = 32 };

/* Returns the position of the closing quote, or the size. */
static size_t string_end(const char *text, size_t size, size_t opening)
{
    size_t i = opening + 1;

    while (i < size && text[i] != '"')
        i += text[i] == '\\' ? 2 : 1;
    return i;
}

struct json_cost json_cost(const char *text, size_t size)
{
    struct json_cost cost = {size};
    size_t depth = 0;

    for (size_t i = 0; i < size; i++) {
        char c = text[i];

        if (c == '"') {
            cost.memory_bytes += STRING_BYTES;
            i = string_end(text, size, i);
        } else if (c == '{' || c == '[') {
            cost.memory_bytes += c == '{' ? OBJECT_BYTES : ARRAY_BYTES;
            cost.depth = ++depth > cost.depth ? depth : cost.depth;
        } else if (c == '}' || c == ']') {
            depth -= depth > 0;
        } else if (c == ',') {
            cost.memory_bytes += SEPARATOR_BYTES;
        } else if (c >= '0' && c <= '9' && (!i || text[i - 1] < '0' || text[i - 1] > '9')) {
            cost.memory_bytes += NUMBER_BYTES;
        }
    }
    return cost;
}
