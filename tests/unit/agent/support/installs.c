#include "tests/unit/agent/support/installs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/process/process.h"
#include "agent/process/sandbox.h"
#include "agent/process/scratch.h"
#include "agent/toolchain/paths.h"
#include "tests/unit/test.h"

static const char *home, *toolchains;
static struct strlist first_path;

int installs_start(void **state)
{
    struct settings settings = {.arena = test_arena};
    const char *cache = xdg_directory(test_arena, XDG_CACHE),
               *chosen = getenv("CULPRIT_TOOLCHAINS");
    struct error error;

    toolchains = chosen ? arena_strdup(test_arena, chosen)
                        : arena_printf(test_arena, "%s-toolchains", cache ? cache : "");
    first_path = environment_folders(test_arena, environment_current(test_arena), "PATH");
    home = test_folder();
    installs_reset(state);
    return sandbox_start(&settings, &error) ? 0 : -1;
}

int installs_reset(void **state)
{
    (void)state;
    return clearenv() || setenv("HOME", home, 1) || setenv("PATH", SYSTEM_PATH, 1);
}

const char *install_path(const char *folder, const char *name)
{
    const char *path = arena_printf(test_arena, "%s/%s", folder, name);
    struct error error;

    assert_true(directory_make(path_parent(test_arena, path), &error));
    return path;
}

const char *install_link(const char *folder, const char *name, const char *target)
{
    const char *path = install_path(folder, name);

    assert_int_equal(symlink(target, path), 0);
    return path;
}

const char *install_text(const char *folder, const char *name, const char *text)
{
    const char *path = install_path(folder, name);
    struct error error;

    assert_true(file_replace(path, text, strlen(text), 0700, &error));
    return path;
}

const char *install_script(const char *folder, const char *name, const char *body)
{
    return install_text(folder, name, arena_printf(test_arena, "#!/bin/sh\n%s\n", body));
}

const char *install_gcc(const char *folder, const char *name, const char *version)
{
    return install_script(
        folder, name,
        arena_printf(test_arena,
                     "[ \"$1\" = --version ] && exec echo 'gcc (GCC) %s'\nexec /usr/bin/%s \"$@\"",
                     version, strstr(name, "++") ? "g++" : "gcc"));
}

const char *installed_toolchain(const char *pattern)
{
    struct strlist found = path_matches(test_arena, toolchains, pattern);

    return found.count ? found.items[0] : NULL;
}

const char *installed_command(const char *name)
{
    return path_find_program(test_arena, name, first_path);
}

struct toolchain_list find_all(struct toolchain_request request)
{
    struct toolchain_list found;
    struct error error;

    if (!toolchains_find(test_arena, &request, &found, &error))
        fail_msg("%s", error.message);
    return found;
}

const struct toolchain *find_one(const char *command)
{
    struct toolchain_list found =
        find_all((struct toolchain_request){.compilers = STRLIST(command)});

    assert_int_equal(found.all.count, 1);
    return found.all.items[0];
}

const char *find_error(struct toolchain_request request)
{
    struct toolchain_list found;
    struct error error;

    assert_false(toolchains_find(test_arena, &request, &found, &error));
    return arena_strdup(test_arena, error.message);
}

const char *labels_of(struct toolchain_list list)
{
    struct strlist labels = {0};

    for (size_t i = 0; i < list.all.count; i++)
        strlist_add(test_arena, &labels, list.all.items[i]->label);
    return strlist_join(test_arena, labels, "; ");
}

static struct process_result run_in(const struct toolchain *toolchain, const char *folder,
                                    struct strlist argv, enum sandbox_profile sandbox)
{
    return process_run(test_arena, &(struct process_spec){.argv = argv,
                                                          .environment = toolchain->environment,
                                                          .dir = folder,
                                                          .sandbox = sandbox,
                                                          .readable = toolchain->readable});
}

const char *build_with(const struct toolchain *toolchain, enum language language, const char *flags,
                       const char *name, const char *source)
{
    struct error error;
    const char *folder = scratch_make(test_arena, &error);
    struct strlist argv =
        strlist_concat(test_arena, toolchain->drivers[language], strlist_words(test_arena, flags));

    install_text(folder, name, source);
    strlist_extend(test_arena, &argv, STRLIST(name, "-o", "program"));
    struct process_result built = run_in(toolchain, folder, argv, SANDBOX_COMPILE);
    if (!process_succeeded(&built))
        fail_msg("%s %s: %s", toolchain->label, flags, built.err);
    return install_path(folder, "program");
}

int run_with(const struct toolchain *toolchain, const char *program)
{
    struct process_result ran =
        run_in(toolchain, path_parent(test_arena, program), STRLIST(program), SANDBOX_RUN);

    assert_int_equal(ran.end, PROCESS_EXITED);
    return ran.code;
}
