/* An older system, as this process sees it: a filter of its own hides Landlock and close_range().
 */
#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/file.h"
#include "tests/unit/agent/support/levels.h"
#include "tests/unit/agent/support/unruly.h"
#include "tests/unit/test.h"

static int hide_newer_calls(void **state)
{
    static const char *const names[] = {"landlock_create_ruleset", "close_range"};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    int failure = 0;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        failure |= seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS),
                                    seccomp_syscall_resolve_name(names[i]), 0);
    failure |= seccomp_load(filter);
    seccomp_release(filter);
    return failure;
}

static void start_with_bwrap(const char *script)
{
    const char *folder = test_folder();
    struct error error;

    assert_true(file_write(arena_printf(test_arena, "%s/bwrap", folder), script, strlen(script),
                           0700, &error));
    setenv("PATH", folder, 1);
    assert_true(level_start_with(STRLIST("--nice", "0"), &error));
}

static void takes_bubblewrap_where_there_is_no_landlock(void **state)
{
    struct error error;

    (void)state;
    level_start("bubblewrap", "2048", "64");
    assert_true(level_start_with(STRLIST("--nice", "0"), &error));
    assert_string_equal(sandbox_level(), "bubblewrap");
    assert_false(level_start_with(STRLIST("--sandbox", "landlock", "--nice", "0"), &error));
    assert_contains(error.message, "landlock does not work here: the kernel does not offer it");
}

static void says_why_files_are_open_and_how_to_mend_it(void **state)
{
    (void)state;
    start_with_bwrap(
        "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n");
    assert_string_equal(sandbox_level(), "seccomp");
    assert_false(sandbox_confines_files());
    assert_contains(sandbox_advice(), "landlock: the kernel does not offer it");
    assert_contains(sandbox_advice(), "setting up uid map: Permission denied");
    assert_contains(sandbox_advice(), "To mend that");
}

static void does_not_trust_a_level_that_confines_nothing(void **state)
{
    (void)state;
    start_with_bwrap(
        "#!/bin/sh\nwhile [ \"$1\" != --chdir ]; do shift; done\nshift 2\nexec \"$@\"\n");
    assert_string_equal(sandbox_level(), "seccomp");
    assert_contains(sandbox_advice(), "did not confine a test program's files");
}

static void still_passes_on_no_descriptor(void **state)
{
    struct process_spec spec = unruly_spec("describe", "");
    int fd = open("/dev/null", O_RDONLY);
    struct process_result result = process_run(test_arena, &spec);

    (void)state;
    close(fd);
    assert_ended(result, PROCESS_EXITED, 0);
    assert_string_equal(result.out, "");
}

static void gives_way_to_other_work(void **state)
{
    struct error error;

    (void)state;
    assert_true(level_start_with(STRLIST("--sandbox", "none"), &error));
    assert_true(getpriority(PRIO_PROCESS, 0) >= 10);
}

/* Last, since a cancellation is for good. */
static void does_not_blame_the_machine_for_an_interruption(void **state)
{
    struct error error;

    (void)state;
    process_catch_signals();
    raise(SIGTERM);
    assert_false(level_start_with(STRLIST("--sandbox", "auto"), &error));
    assert_string_equal(error.message, "interrupted");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_bubblewrap_where_there_is_no_landlock),
        cmocka_unit_test(says_why_files_are_open_and_how_to_mend_it),
        cmocka_unit_test(does_not_trust_a_level_that_confines_nothing),
        cmocka_unit_test(still_passes_on_no_descriptor),
        cmocka_unit_test(gives_way_to_other_work),
        cmocka_unit_test(does_not_blame_the_machine_for_an_interruption),
    };

    return cmocka_run_group_tests(tests, hide_newer_calls, NULL);
}
