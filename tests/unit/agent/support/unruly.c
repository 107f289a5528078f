#include "tests/unit/agent/support/unruly.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/process/scratch.h"
#include "tests/unit/test.h"

void assert_ended(struct process_result result, enum process_end end, int code)
{
    if (result.end != end || (end <= PROCESS_SIGNALED && result.code != code))
        fail_msg("ended as %d with %d, not as %d with %d: %s\n%.2000s", result.end, result.code,
                 end, code, result.reason ? result.reason : "", result.err);
}

static const char *program(void)
{
    static const char source[] = SOURCE_DIR "/tests/fixtures/sandbox/unruly.c";
    static const char *path;
    struct error error;

    if (!path) {
        path = arena_printf(test_arena, "%s/unruly", scratch_make(test_arena, &error));
        struct process_spec build = {.argv = STRLIST("cc", "-pthread", source, "-o", path),
                                     .environment = STRLIST("PATH=/usr/bin:/bin")};
        assert_ended(process_run(test_arena, &build), PROCESS_EXITED, 0);
    }
    return path;
}

struct process_spec unruly_spec(const char *act, const char *target)
{
    struct error error;

    return (struct process_spec){
        .argv = strlist_clone(test_arena, STRLIST(program(), act, target)),
        .dir = scratch_make(test_arena, &error),
        .timeout_ms = 60000,
    };
}

bool unruly_descendants_live(const char *dir)
{
    int fd = open(arena_printf(test_arena, "%s/alive", dir), O_RDONLY | O_CLOEXEC);

    assert_true(fd >= 0);
    bool held = flock(fd, LOCK_EX | LOCK_NB) != 0;
    flock(fd, LOCK_UN);
    close(fd);
    return held;
}
