/* What a machine says of itself. The input is /proc/cpuinfo, /etc/os-release, /proc/self/cgroup and
 * a cgroup's cpu.max, with NULs between them. Its bytes also serve as CPUID leaves, as AArch64's
 * registers, and as a runtime library.
 *
 * The server must accept the description. AVX is never claimed without the kernel's support. */
#include <string.h>

#include "agent/fingerprint/cpu.h"
#include "agent/fingerprint/system.h"
#include "agent/toolchain/runtimes.h"
#include "tests/fuzz/support/fuzz.h"

/* However odd the machine, the server must take its description. */
static void require_sendable(struct arena *arena, const struct machine *machine)
{
    json_t *json = machine_encode(machine);
    struct error error;
    struct field root = field_root(arena, json, &error);

    REQUIRE(json);
    machine_decode(&root, &(struct machine){0});
    REQUIRE_OK(fields_ok(&root), error);
    json_decref(json);
}

static void try_files(struct arena *arena, struct strlist pieces)
{
    static const char *const names[] = {"proc/cpuinfo", "etc/os-release", "proc/self/cgroup",
                                        "sys/fs/cgroup/cpu.max"};
    struct machine machine = {.arch = "x86_64", .cpu = {"AuthenticAMD", NULL, 25, 1}};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = i < pieces.count ? pieces.items[i] : "";

        /* A cgroup's path is looked up under the folder, and must stay there. */
        text = strstr(text, "..") ? "" : text;
        fuzz_write(arena, names[i], text, strlen(text));
    }
    machine.virtualization = "none";
    system_describe(arena, fuzz_folder(), &machine);
    require_sendable(arena, &machine);
    REQUIRE(system_cpu_quota(arena, fuzz_folder()) >= 1);
}

static void try_x86(struct arena *arena, struct file input)
{
    static const uint32_t leaves[] = {0,          1,          7,          0x40000000, 0x80000000,
                                      0x80000001, 0x80000002, 0x80000003, 0x80000004};
    struct x86_facts facts = {.xcr0 = 0x3}; /* the kernel saves no register wider than SSE's */
    struct machine machine = {.arch = "x86_64"};
    const size_t size = sizeof facts.leaves.items->registers;

    for (size_t i = 0; i < COUNT_OF(leaves) && (i + 1) * size <= input.size; i++) {
        struct cpuid_leaf *leaf = LIST_PUSH(arena, &facts.leaves);

        leaf->leaf = leaves[i];
        memcpy(leaf->registers, input.data + i * size, size);
    }
    x86_decode(arena, &facts, &machine.cpu);
    machine.virtualization = x86_virtualization(&facts);
    for (size_t i = 0; i < machine.cpu.isa.count; i++)
        REQUIRE(!strstr(machine.cpu.isa.items[i], "avx"));
    require_sendable(arena, &machine);
}

static void try_aarch64(struct arena *arena, struct file input)
{
    struct machine machine = {.arch = "aarch64"};
    struct aarch64_facts facts = {0};

    memcpy(&facts, input.data, input.size < sizeof facts ? input.size : sizeof facts);
    aarch64_decode(arena, &facts, &machine.cpu);
    machine.virtualization = aarch64_virtualization(&facts);
    require_sendable(arena, &machine);
}

void fuzz_one(struct arena *arena, struct file input)
{
    const char *id = elf_build_id(arena, input.data, input.size);

    REQUIRE(!id || (!id[strspn(id, "0123456789abcdef")] && strlen(id) <= DESCRIPTION_BYTES_MAX));
    try_files(arena, fuzz_pieces(arena, input));
    try_x86(arena, input);
    try_aarch64(arena, input);
}
