#include "agent/process/process.h"
#include "agent/process/scratch.h"
#include "tests/unit/test.h"

static void tells_a_status_from_a_signal(void **state)
{
    (void)state;
    struct error error;
    const char *dir = scratch_make(test_arena, &error);
    struct process_result result = process_run(
        test_arena,
        &(struct process_spec){
            .argv = STRLIST("sh", "-c", "mkdir -p a/b/c; setsid sleep 100 & echo hi; exit 139"),
            .dir = dir});
    assert_int_equal(result.end, PROCESS_EXITED);
    assert_int_equal(result.code, 139);
    assert_string_equal(result.out, "hi\n");
    result = process_run(test_arena,
                         &(struct process_spec){.argv = STRLIST("sh", "-c", "kill -SEGV $$")});
    assert_int_equal(result.end, PROCESS_SIGNALED);
    result =
        process_run(test_arena, &(struct process_spec){.argv = STRLIST("yes"), .timeout_ms = 100});
    assert_int_equal(result.end, PROCESS_TIMED_OUT);
    result = process_run(test_arena, &(struct process_spec){.argv = STRLIST("/nonexistent")});
    assert_int_equal(result.end, PROCESS_NOT_STARTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tells_a_status_from_a_signal)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
