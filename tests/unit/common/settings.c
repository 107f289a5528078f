/* Flags, variables and the config file. */
#include "tests/unit/test.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/command.h"
#include "common/base/file.h"

static const struct command_option options[] = {
    {"server", "URL", ""},  {"flags", "LIST", "", true},      {"no-cache", NULL, ""},
    {"budget", "TIME", ""}, {"reproducers", "DIR", "", true}, {0},
};
static const struct command command = {.name = "run", .options = {options}};
static const struct command *const commands[] = {&command};
static const struct program program = {
    .config_name = "test.conf", .commands = commands, .command_count = 1};

static struct error error;

/* Returns NULL if the settings are refused. */
static const struct settings *load(const char *config, struct strlist arguments)
{
    struct settings *settings = ARENA_NEW(test_arena, struct settings);
    const char *path = arena_printf(test_arena, "%s/test.conf", test_folder());

    settings->arena = test_arena;
    assert_true(file_write(path, config, strlen(config), 0600, &error));
    arguments = strlist_concat(test_arena, STRLIST("--config", path), arguments);
    return settings_load(settings, &program, &command, arguments, &error) ? settings : NULL;
}

static void a_flag_beats_a_variable_which_beats_the_file(void **state)
{
    (void)state;
    assert_string_equal(setting_text(load("server = file", (struct strlist){0}), "server"), "file");
    setenv("CULPRIT_SERVER", "variable", 1);
    assert_string_equal(setting_text(load("server = file", (struct strlist){0}), "server"),
                        "variable");
    assert_string_equal(setting_text(load("server = file", STRLIST("--server=flag")), "server"),
                        "flag");
    unsetenv("CULPRIT_SERVER");
    assert_false(setting_switch(load("no-cache = yes", STRLIST("--no-cache=no")), "no-cache"));
    assert_true(strlist_equal(
        setting_list(load("flags = -O0", STRLIST("--flags", "-O2", "--flags=-O3")), "flags"),
        STRLIST("-O2", "-O3")));
}

static void a_config_file_may_be_untidy(void **state)
{
    const struct settings *settings =
        load("\357\273\277# mine\r\n\r\n  Server=\"http://a/#b\"  # why\r\nNO_CACHE = True\r\n"
             "flags = -O2 -g # usual\r\n\tflags\t=\t'-O3'",
             (struct strlist){0});

    (void)state;
    assert_non_null(settings);
    assert_string_equal(setting_text(settings, "server"), "http://a/#b");
    assert_true(setting_switch(settings, "no-cache"));
    assert_true(strlist_equal(setting_list(settings, "flags"), STRLIST("-O2 -g", "-O3")));
}

static void pasted_spaces_are_spaces(void **state)
{
    const struct settings *settings =
        load(u8"\u00a0server\u00a0=\u00a0a\u00a0b\u202f\n\u00a0\n"
             u8"flags =\u00a0'-O2'\u00a0# quoted\nflags = -O3\u00a0# plain\nbudget =\u00a0#",
             (struct strlist){0});

    (void)state;
    assert_non_null(settings);
    assert_string_equal(setting_text(settings, "server"), u8"a\u00a0b");
    assert_true(strlist_equal(setting_list(settings, "flags"), STRLIST("-O2", "-O3")));
    assert_null(setting_text(settings, "budget"));
}

static void a_tilde_is_the_home_folder_in_paths_only(void **state)
{
    (void)state;
    setenv("HOME", "/home/ada", 1);
    const struct settings *settings =
        load("reproducers = ~/x\nreproducers = ~\nreproducers = ~x/~/y\nflags = ~/z",
             (struct strlist){0});
    assert_true(strlist_equal(setting_list(settings, "reproducers"),
                              STRLIST("/home/ada/x", "/home/ada", "~x/~/y")));
    assert_string_equal(setting_text(settings, "flags"), "~/z");
    assert_string_equal(setting_text(load("", STRLIST("--reproducers=~/x")), "reproducers"),
                        "/home/ada/x");
}

static void mistakes_are_named(void **state)
{
    (void)state;
    assert_null(load("\nsrever = a", (struct strlist){0}));
    assert_contains(error.message, "test.conf, line 2: there is no setting 'srever'");
    assert_null(load("server = a\nserver = b", (struct strlist){0}));
    assert_contains(error.message, "given twice");
    assert_null(load("", STRLIST("--serv", "a")));
    assert_contains(error.message, "no option --serv");
    assert_null(load("", STRLIST("--server")));
    assert_contains(error.message, "needs a value");
    assert_null(load("", STRLIST("stray")));
    assert_contains(error.message, "no argument 'stray'");
}

static void durations_are_read_or_refused(void **state)
{
    static const struct {
        const char *text;
        int64_t ms;
    } cases[] = {{"90", 90000},  {"5m", 300000},   {"5 MIN", 300000}, {"1h30m", 5400000},
                 {"0.0001", -1}, {"0.5s", 500},    {"1h30", -1},      {"0", -1},
                 {"-5m", -1},    {"5 months", -1}, {"1e99", -1}};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int64_t ms = -1;

        assert_int_equal(
            setting_duration(load("", STRLIST("--budget", cases[i].text)), "budget", &ms, &error),
            cases[i].ms > 0);
        assert_int_equal(ms, cases[i].ms);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_flag_beats_a_variable_which_beats_the_file),
        cmocka_unit_test(a_config_file_may_be_untidy),
        cmocka_unit_test(pasted_spaces_are_spaces),
        cmocka_unit_test(a_tilde_is_the_home_folder_in_paths_only),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(durations_are_read_or_refused),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
