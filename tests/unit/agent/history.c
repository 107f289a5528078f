/* The file of what a machine has already tried. */
#include "agent/runner/history.h"

#include <stdlib.h>
#include <string.h>

#include "tests/unit/test.h"

static void it_survives_an_editor_on_windows(void **state)
{
    const char *resaved = "\xef\xbb\xbf"
                          "culprit-history 1\r\n0123\r\n\r\n";
    struct history history;
    struct error error;

    (void)state;
    setenv("XDG_STATE_HOME", test_folder(), true);
    assert_true(history_open(&history, "m1", NULL, &error) && history_save(&history, &error));
    assert_true(file_write(history.path, resaved, strlen(resaved), 0600, &error));
    history_free(&history);

    assert_true(history_open(&history, "m1", NULL, &error));
    assert_true(history_has(&history, "0123"));
    assert_int_equal(history.keys.count, 1);
    history_free(&history);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_survives_an_editor_on_windows)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
