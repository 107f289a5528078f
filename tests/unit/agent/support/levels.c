#include "tests/unit/agent/support/levels.h"

#include "agent/process/landlock.h"
#include "common/base/text.h"
#include "tests/unit/test.h"

bool level_start_with(struct strlist arguments, struct error *error)
{
    static const struct program program = {.name = "test", .config_name = "none.conf"};
    static const struct command command = {.name = "test", .options = {sandbox_options}};
    struct settings settings = {.arena = test_arena};

    assert_true(settings_load(&settings, &program, &command, arguments, error));
    return sandbox_start(&settings, error);
}

void level_start(const char *level, const char *memory_mb, const char *disk_mb)
{
    struct error error;

    if (level_start_with(STRLIST("--sandbox", level, "--memory-mb", memory_mb, "--disk-mb", disk_mb,
                                 "--nice", "0"),
                         &error))
        return;
    struct process_result bare = process_run(
        test_arena,
        &(struct process_spec){
            .argv = strlist_words(test_arena, "bwrap --unshare-pid --bind / / --proc /proc true")});
    if (text_equal(level, "bubblewrap") ? process_succeeded(&bare) : landlock_version() > 0)
        fail_msg("%s", error.message);
    print_message("%s\n", error.message);
    skip();
}
