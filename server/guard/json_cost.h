/* What parsing a text would take, found in one pass that allocates nothing. Jansson has no limit of
 * its own, and a list of empty objects grows to 76 times its size. */
#ifndef CULPRIT_GUARD_JSON_COST_H
#define CULPRIT_GUARD_JSON_COST_H

#include <stddef.h>

struct json_cost {
    size_t memory_bytes; /* an estimate */
    size_t depth;
};

/* The text need not be valid. */
struct json_cost json_cost(const char *text, size_t size);

#endif
