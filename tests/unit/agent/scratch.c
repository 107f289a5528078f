#include "agent/process/scratch.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/unit/test.h"

enum { NOBODY = 65534, DEPTH = 3000 };

struct agent {
    pid_t pid;
    char folder[256];
};

/* A process of its own, since the root is made once. It waits for its signal. */
static struct agent start_agent(const char *temporary)
{
    struct agent agent = {0};
    struct error error;
    int ends[2];

    assert_int_equal(pipe(ends), 0);
    agent.pid = fork();
    if (agent.pid == 0) {
        setenv("TMPDIR", temporary, 1);
        const char *folder = scratch_make(test_arena, &error);
        if (folder && write(ends[1], folder, strlen(folder)) > 0)
            sleep(60);
        _exit(0);
    }
    close(ends[1]);
    assert_true(read(ends[0], agent.folder, sizeof agent.folder - 1) > 0);
    close(ends[0]);
    return agent;
}

static void kill_agent(const struct agent *agent)
{
    kill(agent->pid, SIGKILL);
    waitpid(agent->pid, NULL, 0);
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void clears_what_a_killed_agent_left_but_not_what_a_living_one_has(void **state)
{
    const char *temporary = test_folder();
    struct agent living = start_agent(temporary), killed = start_agent(temporary);
    struct stat status;

    (void)state;
    kill_agent(&killed);
    assert_true(exists(killed.folder));
    struct agent next = start_agent(temporary);
    kill_agent(&next);
    kill_agent(&living);
    assert_false(exists(killed.folder));
    assert_true(text_starts(living.folder, temporary));
    assert_int_equal(stat(path_parent(test_arena, living.folder), &status), 0);
    assert_int_equal(status.st_mode & 0777, 0700);
}

static void assert_passed_over(const char *temporary)
{
    struct agent agent = start_agent(temporary);

    kill_agent(&agent);
    scratch_remove(path_parent(test_arena, agent.folder));
    assert_false(text_starts(agent.folder, temporary));
}

static void passes_over_a_folder_that_compilers_cannot_use(void **state)
{
    const char *awkward = arena_printf(test_arena, "%s/a,b $c", test_folder());

    (void)state;
    assert_int_equal(mkdir(awkward, 0700), 0);
    assert_passed_over(awkward);
    assert_passed_over("/no/such/folder");
}

/* In namespaces of the calling process's own, which nothing else sees. */
static bool mount_noexec(const char *folder)
{
    const char *user = arena_printf(test_arena, "%d %d 1", (int)geteuid(), (int)geteuid());
    const char *group = arena_printf(test_arena, "%d %d 1", (int)getegid(), (int)getegid());
    struct error error;

    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
           file_write("/proc/self/setgroups", "deny", 4, 0, &error) &&
           file_write("/proc/self/uid_map", user, strlen(user), 0, &error) &&
           file_write("/proc/self/gid_map", group, strlen(group), 0, &error) &&
           mount("none", folder, "tmpfs", MS_NOEXEC, NULL) == 0;
}

static void passes_over_a_folder_mounted_noexec(void **state)
{
    enum { PASSED_OVER, NOT_PASSED_OVER, NO_MOUNT };
    const char *temporary = test_folder();
    struct error error;
    int status;
    pid_t pid = fork();

    (void)state;
    if (pid == 0) {
        if (!mount_noexec(temporary))
            _exit(NO_MOUNT);
        setenv("TMPDIR", temporary, 1);
        const char *root = scratch_root(&error);
        scratch_remove(root);
        _exit(root && !text_starts(root, temporary) ? PASSED_OVER : NOT_PASSED_OVER);
    }
    waitpid(pid, &status, 0);
    if (WEXITSTATUS(status) == NO_MOUNT) {
        print_message("This system gives a user no namespace to mount in.\n");
        skip();
    }
    assert_int_equal(status, PASSED_OVER);
}

static void removes_whatever_a_program_left_and_nothing_else(void **state)
{
    const char *outside = test_folder(), *kept = arena_printf(test_arena, "%s/kept", outside);
    struct error error;
    const char *folder = scratch_make(test_arena, &error);
    int fd = open(folder, O_RDONLY);

    (void)state;
    assert_true(file_write(kept, "", 0, 0600, &error));
    assert_int_equal(mkdirat(fd, "hoisted-0", 0), 0);
    assert_int_equal(mkfifoat(fd, "hoisted-1", 0), 0);
    for (int depth = 0; depth < DEPTH; depth++) {
        assert_int_equal(symlinkat(outside, fd, "link"), 0);
        assert_int_equal(mkdirat(fd, ".deeper", 0700), 0);
        int deeper = openat(fd, ".deeper", O_RDONLY);
        fchmod(fd, depth % 2 ? 0 : 0500);
        close(fd);
        fd = deeper;
    }
    close(fd);
    scratch_remove(folder);
    assert_false(exists(folder));
    assert_true(exists(kept));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clears_what_a_killed_agent_left_but_not_what_a_living_one_has),
        cmocka_unit_test(passes_over_a_folder_that_compilers_cannot_use),
        cmocka_unit_test(passes_over_a_folder_mounted_noexec),
        cmocka_unit_test(removes_whatever_a_program_left_and_nothing_else),
    };

    /* No mode stops root. LeakSanitizer needs the process to stay dumpable. */
    if (geteuid() == 0 && setuid(NOBODY) == 0)
        prctl(PR_SET_DUMPABLE, 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
