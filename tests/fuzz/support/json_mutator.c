/* Nearly all changes to a document's bytes break its syntax, and so try Jansson and not the decoder
 * behind it. This changes one value and keeps the syntax. Bytes after a NUL stay as they are. */
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/support/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed);

/* Where a value lies: under a key, or at an index if `key` is NULL. */
struct place {
    json_t *parent, *value;
    const char *key;
    size_t index;
};

struct places {
    LIST(struct place) all;
};

static size_t below(unsigned *seed, size_t count)
{
    return (size_t)rand_r(seed) % count;
}

static void gather(struct arena *arena, json_t *parent, struct places *places)
{
    const char *key;
    json_t *value;
    size_t index;

    json_object_foreach (parent, key, value) {
        *LIST_PUSH(arena, &places->all) = (struct place){parent, value, key};
        gather(arena, value, places);
    }
    json_array_foreach (parent, index, value) {
        *LIST_PUSH(arena, &places->all) = (struct place){parent, value, NULL, index};
        gather(arena, value, places);
    }
}

/* libFuzzer's own mutation, which draws on the dictionary and on the comparisons that it saw. */
static json_t *mutated_text(struct arena *arena, const char *text)
{
    size_t size = strlen(text), max = size + 300;
    char *bytes = memcpy(arena_alloc(arena, max + 1, 1), text, size + 1);

    return json_stringn(bytes, LLVMFuzzerMutate((uint8_t *)bytes, size, max));
}

static void change(struct arena *arena, unsigned *seed, struct place place, struct place other)
{
    static const char *const edges[] = {"null",  "true",       "[]",         "{}",
                                        "\"\"",  "0",          "1",          "-1",
                                        "1e308", "2147483647", "4294967296", "9223372036854775807"};
    size_t choice = below(seed, 8);
    json_t *value;

    if (choice == 0) {
        json_object_del(place.parent, place.key);
        json_array_remove(place.parent, place.index);
        return;
    }
    if (choice == 1) {
        json_t *key = mutated_text(arena, other.key ? other.key : "");

        json_object_set_new(place.parent, json_string_value(key), json_deep_copy(other.value));
        json_array_append_new(place.parent, json_deep_copy(place.value));
        json_decref(key);
        return;
    }
    if (choice == 2)
        value = json_deep_copy(other.value);
    else if (choice > 3 && json_is_string(place.value))
        value = mutated_text(arena, json_string_value(place.value));
    else
        value = json_loads(edges[below(seed, COUNT_OF(edges))], JSON_DECODE_ANY, NULL);
    if (place.key)
        json_object_set_new(place.parent, place.key, value);
    else
        json_array_set_new(place.parent, place.index, value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max, unsigned seed)
{
    size_t json_size = strnlen((char *)data, size), rest = size - json_size, changed = 0;
    json_t *json = below(&seed, 8) ? json_loadb((char *)data, json_size, 0, NULL) : NULL;
    struct places places = {0};
    struct arena arena = {0};

    gather(&arena, json, &places);
    if (places.all.count) {
        struct place other = places.all.items[below(&seed, places.all.count)];

        change(&arena, &seed, places.all.items[below(&seed, places.all.count)], other);
        const char *text = json_to_text(&arena, json, JSON_COMPACT);
        size_t length = strlen(text);
        if (length + rest <= max) {
            memmove(data + length, data + json_size, rest);
            changed = (size_t)((uint8_t *)mempcpy(data, text, length) - data) + rest;
        }
    }
    json_decref(json);
    arena_free(&arena);
    return changed ? changed : LLVMFuzzerMutate(data, size, max);
}
