/* Strings, versions, maps, files and JSON fields. */
#include "tests/unit/test.h"

#include <errno.h>
#include <string.h>

#include "common/base/fields.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"

static void versions_order_as_versions(void **state)
{
    static const char *const rising[] = {"2.9", "2.31", "2.31.1", "2.40",
                                         "9.5", "12",   "12.1",   "12.10"};

    (void)state;
    for (size_t a = 0; a < COUNT_OF(rising); a++)
        for (size_t b = 0; b < COUNT_OF(rising); b++)
            assert_int_equal(version_compare(rising[a], rising[b]), (a > b) - (a < b));
    assert_int_equal(version_compare("12", "12.0.0"), 0);
    assert_true(version_compare("sm_90", "sm_100") < 0);
}

static void text_is_made_safe(void **state)
{
    size_t size = 10;

    (void)state;
    assert_string_equal(text_for_terminal(test_arena, "a\033[2J\302\233b\n\303\251"),
                        "a?[2J??b\n\303\251");
    assert_string_equal(text_from_output(test_arena, "\377ab\rcd", 5), "?ab?c");
    assert_string_equal(text_for_shell(test_arena, STRLIST("-O2", "", "it's $x")),
                        "-O2 '' 'it'\\''s $x'");
    assert_string_equal(text_from_file(test_arena, "\357\273\277a\r\nb\rc\n", &size), "a\nb\rc\n");
    assert_int_equal(size, 6);
}

static void a_map_keeps_what_is_put(void **state)
{
    static int values[500];
    const int *expected[COUNT_OF(values)] = {0};
    struct map map = {0};
    uint64_t seed = 1;

    (void)state;
    for (int i = 0; i < 2000; i++) {
        size_t key = test_random(&seed) % COUNT_OF(values),
               value = test_random(&seed) % COUNT_OF(values);

        map_put(test_arena, &map, arena_printf(test_arena, "%zu", key), &values[value]);
        expected[key] = &values[value];
    }
    for (size_t key = 0; key < COUNT_OF(values); key++)
        assert_ptr_equal(map_get(&map, arena_printf(test_arena, "%zu", key)), expected[key]);
}

static void files_are_replaced_whole_and_read_within_a_limit(void **state)
{
    const char *folder = arena_printf(test_arena, "%s/a/b", test_folder());
    const char *path = arena_printf(test_arena, "%s/file", folder);
    struct strlist names;
    struct error error;
    struct file file;

    (void)state;
    assert_true(directory_make(folder, &error));
    assert_true(file_replace(path, "first", 5, 0600, &error));
    assert_true(file_replace(path, "two", 3, 0600, &error));
    assert_true(file_read(test_arena, path, 3, &file, &error));
    assert_string_equal(file.data, "two");
    assert_false(file_read(test_arena, path, 2, &file, &error));
    assert_int_equal(errno, EFBIG);
    assert_true(directory_list(test_arena, folder, &names, &error));
    assert_true(strlist_equal(names, STRLIST("file")));
}

static void the_first_bad_field_is_named(void **state)
{
    const char *text = "{\"list\": [{\"n\": 1}, {\"n\": \"2\"}], \"name\": 5}";
    struct error error;
    json_t *json = json_parse(text, strlen(text), &error);
    struct field root = field_root(test_arena, json, &error), list = field_get(&root, "list");

    (void)state;
    for (size_t i = 0, count = field_count(&list, 2); i < count; i++) {
        struct field item = field_item(&list, i);

        assert_int_equal(field_number(field_get(&item, "n"), 0, 9, -1), i ? -1 : 1);
    }
    assert_null(field_slug(field_get(&root, "name")));
    assert_string_equal(error.field, "list[1].n");
    assert_string_equal(error.message, "list[1].n: must be a whole number");
    json_decref(json);
}

static void a_long_error_is_cut_between_characters(void **state)
{
    const char *text = "x";
    struct error error;

    (void)state;
    for (int i = 0; i < 500; i++)
        text = arena_printf(test_arena, "%s\342\202\254", text);
    error_set_field(&error, text, "%s", text);
    json_t *valid = json_pack("[s, s]", error.field, error.message);
    assert_non_null(valid);
    json_decref(valid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(versions_order_as_versions),
        cmocka_unit_test(text_is_made_safe),
        cmocka_unit_test(a_map_keeps_what_is_put),
        cmocka_unit_test(files_are_replaced_whole_and_read_within_a_limit),
        cmocka_unit_test(the_first_bad_field_is_named),
        cmocka_unit_test(a_long_error_is_cut_between_characters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
