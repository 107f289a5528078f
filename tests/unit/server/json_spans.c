/* The quick scanner of dumps, held against Jansson. */
#include "server/dump/json_spans.h"

#include <jansson.h>
#include <string.h>

#include "tests/unit/test.h"

static const char sample[] =
    "{\"type\": \"result\", \"data\" : {\"id\":-1.5e3,\"log\":\"a \\\"}\\\\\",\"none\":null,"
    "\"list\":[true, false,[],{}],\"data\":{\"id\":2}} }\r\n";

static void assert_same_members(const struct json_spans *spans, const json_t *object)
{
    assert_int_equal(spans->count, json_object_size(object));
    FOR_EACH (span, *spans) {
        json_t *key = json_loadb(span->key - 1, span->key_size + 2, JSON_DECODE_ANY, NULL);
        json_t *value =
            json_loadb(span->value, (size_t)(span->end - span->value), JSON_DECODE_ANY, NULL);

        assert_true(json_equal(value, json_object_get(object, json_string_value(key))));
        json_decref(key);
        json_decref(value);
    }
}

static void what_jansson_reads_has_the_same_members(void **state)
{
    static const char letters[] = "{}[]\",:\\ 1n";
    static struct json_spans outer, inner;
    uint64_t seed = 1;
    int valid = 0;

    (void)state;
    for (int round = 0; round < 20000; round++) {
        char text[sizeof sample];

        memcpy(text, sample, sizeof text);
        for (int i = 0; i < round % 4; i++)
            text[test_random(&seed) % strlen(sample)] =
                letters[test_random(&seed) % strlen(letters)];
        bool found = json_spans_find(text, strlen(text), "data", &outer, &inner);
        json_t *json = json_loads(text, JSON_REJECT_DUPLICATES, NULL);

        if (json) {
            valid += round % 4 != 0;
            assert_true(found);
            assert_same_members(&outer, json);
            assert_same_members(&inner, json_object_get(json, "data"));
        }
        json_decref(json);
    }
    assert_true(valid > 1000);
}

static void a_text_that_is_cut_anywhere_is_refused(void **state)
{
    static struct json_spans outer, inner;

    (void)state;
    for (size_t size = 0; size < strlen(sample) - strlen("\r\n"); size++)
        assert_false(
            json_spans_find(arena_copy(test_arena, sample, size), size, "data", &outer, &inner));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_jansson_reads_has_the_same_members),
        cmocka_unit_test(a_text_that_is_cut_anywhere_is_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
