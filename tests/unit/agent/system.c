/* The OS, virtualization and CPU quota, read from other machines' files. */
#include "agent/fingerprint/system.h"

#include <limits.h>
#include <string.h>

#include "common/base/file.h"
#include "tests/unit/test.h"

static const char zen_cpuinfo[] =
    "processor\t: 0\nvendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 1\n"
    "model name\t: AMD EPYC\nstepping\t: 1\nmicrocode\t: 0x1000065\n";

/* A folder that holds the files, given as a path and its text in turn. */
static const char *root_with(struct strlist files)
{
    const char *root = test_folder();
    struct error error;

    for (size_t i = 0; i < files.count; i += 2) {
        const char *path = arena_printf(test_arena, "%s%s", root, files.items[i]);

        assert_true(directory_make(path_parent(test_arena, path), &error));
        assert_true(file_write(path, files.items[i + 1], strlen(files.items[i + 1]), 0600, &error));
    }
    return root;
}

static const struct machine zen = {
    .arch = "x86_64", .cpu = {"AuthenticAMD", .model = 1}, .kernel = "6.1", .virtualization = "vm"};
static const struct machine arm = {.arch = "aarch64", .kernel = "6.1", .virtualization = "none"};

static struct machine described(struct machine machine, struct strlist files)
{
    system_describe(test_arena, root_with(files), &machine);
    return machine;
}

static void names_the_os_and_microcode(void **state)
{
    struct machine machine = described(
        zen,
        STRLIST("/proc/cpuinfo", zen_cpuinfo, "/etc/os-release",
                "NAME=\"Rocky Linux\"\r\nPRETTY_NAME=\"Rocky Linux 8.9 (Green Obsidian)\"\r\n"));

    (void)state;
    assert_string_equal(machine.os, "Rocky Linux 8.9 (Green Obsidian)");
    assert_string_equal(machine.cpu.microcode, "0x1000065");
    assert_string_equal(machine.virtualization, "vm");
    assert_string_equal(described(zen, STRLIST("/usr/lib/os-release", "NAME=NixOS")).os, "NixOS");
    assert_null(described(zen, (struct strlist){0}).os);
}

static void tells_the_virtualization(void **state)
{
    struct machine wsl = zen, rome = zen;
    const char *dmi = "/sys/class/dmi/id/sys_vendor", *product = "/sys/class/dmi/id/product_name";

    (void)state;
    wsl.kernel = "5.15.153.1-microsoft-standard-WSL2";
    rome.cpu.model = 49;
    const struct {
        const char *want;
        struct machine machine;
    } cases[] = {
        {"wsl2", described(wsl, STRLIST("/.dockerenv", ""))},
        {"container", described(zen, STRLIST("/.dockerenv", ""))},
        {"container", described(zen, STRLIST("/.singularity.d/Singularity", ""))},
        {"container", described(zen, STRLIST("/proc/self/cgroup", "0::/kubepods/pod1/2\n"))},
        {"vm", described(zen, STRLIST("/proc/self/cgroup", "0::/system.slice/slurmd.service\n"))},
        {"emulator", described(rome, STRLIST("/proc/cpuinfo", zen_cpuinfo, "/.dockerenv", ""))},
        {"emulator", described(arm, STRLIST("/proc/cpuinfo", zen_cpuinfo))},
        {"emulator", described(zen, STRLIST("/proc/cpuinfo", "CPU implementer\t: 0x61\n"))},
        {"vm", described(arm, STRLIST(dmi, "Amazon EC2\n", product, "c7g.large\n"))},
        {"none", described(arm, STRLIST(dmi, "Amazon EC2\n", product, "c7g.metal\n"))},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(cases[i].machine.virtualization, cases[i].want);
    /* The real CPU's microcode is not the emulated one's. */
    assert_null(cases[5].machine.cpu.microcode);
}

static void finds_the_tightest_cpu_quota(void **state)
{
    const char *cgroup = "/proc/self/cgroup";
    const struct {
        int want;
        struct strlist files;
    } cases[] = {
        {INT_MAX, {0}},
        {INT_MAX, STRLIST(cgroup, "0::/\n", "/sys/fs/cgroup/cpu.max", "max 100000\n")},
        {1, STRLIST(cgroup, "0::/\n", "/sys/fs/cgroup/cpu.max", "20000 100000\n")},
        {3, STRLIST(cgroup, "0::/job/step\n", "/sys/fs/cgroup/job/cpu.max", "250000 100000\n",
                    "/sys/fs/cgroup/job/step/cpu.max", "800000 100000\n")},
        {2, STRLIST(cgroup, "5:cpuset:/x\n4:cpu,cpuacct:/docker/1f\n",
                    "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n",
                    "/sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n")},
        {INT_MAX, STRLIST(cgroup, "4:cpu:/\n", "/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n",
                          "/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n")},
        {INT_MAX, STRLIST(cgroup, "garbage\n0::\n0::/\n", "/sys/fs/cgroup/cpu.max", "1 0\n")},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(system_cpu_quota(test_arena, root_with(cases[i].files)), cases[i].want);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_the_os_and_microcode),
        cmocka_unit_test(tells_the_virtualization),
        cmocka_unit_test(finds_the_tightest_cpu_quota),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
