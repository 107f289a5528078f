/* --module and --all-modules, under Debian's real Environment Modules and Lmod. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/process/process.h"
#include "agent/toolchain/paths.h"
#include "tests/unit/agent/support/installs.h"
#include "tests/unit/test.h"

static const char *apps;

static void install_module(const char *name, const char *lines)
{
    install_text(install_path(apps, "modules"), name,
                 arena_printf(test_arena, "#%%Module\nset apps %s\n%s\n", apps, lines));
}

static int install_site(void **state)
{
    apps = test_folder();
    install_gcc(apps, "gcc-1/bin/gcc", "1.0");
    install_gcc(apps, "gcc-2/bin/gcc", "2.0");
    install_gcc(apps, "other/cc3", "3.0");
    install_script(apps, "llvm/bin/clang", "exit 1");
    install_script(apps, "binutils/bin/as", "echo 'GNU assembler (Site) 2.31.1'");
    install_module("gcc/1",
                   "conflict gcc\nprepend-path PATH $apps/gcc-1/bin\n"
                   "prepend-path CPATH $apps/gcc-1/include\nsetenv CCC_OVERRIDE_OPTIONS +-Ofast");
    install_module("gcc/2", "conflict gcc\nprepend-path PATH $apps/gcc-2/bin");
    install_module("gcc/3", "conflict gcc\nsetenv CC $apps/other/cc3");
    install_module("llvm/1", "prepend-path PATH $apps/llvm/bin");
    install_module("binutils/old", "prereq gcc\nprepend-path PATH $apps/binutils/bin");
    install_module("fftw/3", "prepend-path PATH $apps/fftw/bin");

    /* Run by root, Lmod passes over what others cannot read. */
    struct strlist paths = path_matches(test_arena, apps, "/modules{,/*,/*/*}");
    for (size_t i = 0; i < paths.count; i++)
        chmod(paths.items[i], 0755);
    return installs_start(state);
}

static void use_system(void **state)
{
    const char *lmod = installed_toolchain("/lmod/usr/share/lmod/lmod/libexec/lmod");
    bool wants_lmod = strcmp(*state, "Lmod") == 0;

    if (wants_lmod ? !lmod : !installed_command("modulecmd")) {
        print_message("needs %s\n", wants_lmod ? "scripts/install-lmod" : "environment-modules");
        skip();
        return;
    }
    setenv(wants_lmod ? "LMOD_CMD" : "MODULES_CMD",
           wants_lmod ? lmod : installed_command("modulecmd"), 1);
    setenv("MODULEPATH", install_path(apps, "modules"), 1);
}

static const char *error_of(const char *modules)
{
    return find_error((struct toolchain_request){.modules = STRLIST(modules)});
}

static void loads_modules_in_order_into_the_toolchains_own_environment(void **state)
{
    use_system(state);
    struct toolchain_list found =
        find_all((struct toolchain_request){.modules = STRLIST(" gcc/1  binutils/old", "gcc/2")});
    const struct toolchain *first = found.all.items[0], *second = found.all.items[1];

    assert_string_equal(labels_of(found), "gcc 1.0; gcc 2.0");
    assert_string_equal(first->info.assembler.build, "Site");
    assert_string_not_equal(second->info.assembler.build, "Site");
    assert_contains(environment_get(first->environment, "CPATH"), "gcc-1/include");
    assert_null(environment_get(first->environment, "CCC_OVERRIDE_OPTIONS"));
    assert_null(environment_get(second->environment, "CPATH"));
    assert_contains(error_of("binutils/old gcc/1"), "--module 'binutils/old gcc/1': ");
}

/* As the user would in the shell that then starts the agent. */
static void load_beforehand(const char *module)
{
    const char *script = "eval \"$($LMOD_CMD$MODULES_CMD sh load $0)\" && env -0";
    struct process_result result = process_run(
        test_arena, &(struct process_spec){.argv = STRLIST("bash", "-c", script, module),
                                           .environment = environment_current(test_arena)});

    for (size_t at = 0; at < result.out_size; at += strlen(result.out + at) + 1)
        putenv(arena_strdup(test_arena, result.out + at));
    assert_string_equal(getenv("LOADEDMODULES"), module);
}

static void tries_every_compiler_module_whatever_is_loaded(void **state)
{
    use_system(state);
    load_beforehand("gcc/2");

    struct toolchain_list found = find_all((struct toolchain_request){.all_modules = true});
    assert_string_equal(labels_of(found), "gcc 1.0; gcc 2.0; gcc 3.0");
    assert_int_equal(found.left_out.count, 1);
    assert_contains(found.left_out.items[0], "llvm/bin/clang");
}

static void says_why_a_module_gives_nothing(void **state)
{
    use_system(state);
    assert_contains(strchr(error_of("gcc/1 nope"), ':'), "nope");
    assert_string_equal(error_of("fftw"), "--module 'fftw': it puts no compiler on PATH");
    assert_contains(error_of("llvm/1"), "--module 'llvm/1': it fails with --version");
    assert_contains(error_of("gcc/1 --force"), "give the names of modules");
    assert_contains(error_of(" "), "give the names of modules");
}

#define UNDER(system, test)                                                                        \
    {                                                                                              \
#test " under " system, test, installs_reset, NULL, system                                 \
    }
#define UNDER_BOTH(test) UNDER("Environment Modules", test), UNDER("Lmod", test)

int main(void)
{
    const struct CMUnitTest tests[] = {
        UNDER_BOTH(loads_modules_in_order_into_the_toolchains_own_environment),
        UNDER_BOTH(tries_every_compiler_module_whatever_is_loaded),
        UNDER_BOTH(says_why_a_module_gives_nothing),
    };

    return cmocka_run_group_tests(tests, install_site, NULL);
}
