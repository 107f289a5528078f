#include "tests/bench/server/setups.h"

#include "common/base/hash.h"
#include "common/base/text.h"
#include "tests/unit/test.h"

#define V1 "mmx sse sse2"
#define V2 V1 " popcnt sse3 sse4.1 sse4.2 ssse3"
#define V3 V2 " avx avx2 bmi bmi2 f16c fma lzcnt movbe"
#define V4 V3 " avx512bw avx512cd avx512dq avx512f avx512vl"
#define CYCLE(list, number) ((list)[(number) % COUNT_OF(list)])

static const struct {
    const char *vendor;
    int family, model;
    const char *march, *isa;
} chips[CHIP_COUNT] = {
    {"AuthenticAMD", 25, 33, "znver3", V3 " pclmul sse4a vaes"},
    {"GenuineIntel", 6, 85, "skylake-avx512", V4 " pclmul"},
    {"AuthenticAMD", 23, 49, "znver2", V3 " pclmul sse4a"},
    {"GenuineIntel", 6, 151, "alderlake", V3 " avxvnni gfni pclmul vaes"},
    {"AuthenticAMD", 25, 97, "znver4", V4 " avx512bf16 avx512vbmi avx512vnni gfni sse4a vaes"},
    {"GenuineIntel", 6, 106, "icelake-server", V4 " avx512vbmi avx512vnni gfni vaes"},
    {"GenuineIntel", 6, 143, "sapphirerapids", V4 " avx512bf16 avx512fp16 avx512vnni avxvnni"},
    {"GenuineIntel", 6, 94, "skylake", V3 " pclmul"},
    {"GenuineIntel", 6, 79, "broadwell", V3 " pclmul"},
    {"AuthenticAMD", 26, 68, "znver5", V4 " avx512bf16 avx512vnni avxvnni gfni sse4a vaes"},
    {"GenuineIntel", 6, 63, "haswell", V3},
    {"GenuineIntel", 6, 62, "ivybridge", V2 " avx f16c"},
};

size_t skewed(uint64_t *random, size_t count)
{
    uint64_t root = test_random(random) >> 44;

    return (root * root * count) >> 40;
}

static struct strlist sorted_words(struct arena *arena, const char *text)
{
    struct strlist words = strlist_words(arena, text);

    strlist_sort(&words);
    return words;
}

struct machine setup_machine(struct arena *arena, size_t number, size_t chip)
{
    static const char *const systems[] = {"Ubuntu 22.04",  "Debian 12",     "Ubuntu 24.04",
                                          "Rocky Linux 9", "Rocky Linux 8", "Fedora 40",
                                          "Arch Linux"};
    static const char *const layers[] = {"none", "vm", "container", "wsl2"};
    static const struct gpu gpus[] = {
        {"NVIDIA A100", "8.0", "550.54"},     {"NVIDIA RTX 3090", "8.6", "535.104"},
        {"NVIDIA RTX 4090", "8.9", "560.35"}, {"NVIDIA H100", "9.0", "550.54"},
        {"Tesla V100", "7.0", "535.104"},     {"Tesla T4", "7.5", "560.35"},
    };
    uint64_t random = number;
    struct machine machine = {
        .id = hash_of(arena, &number, sizeof number),
        .arch = "x86_64",
        .cpu = {chips[chip].vendor,
                arena_printf(arena, "Synthetic %s %zu", chips[chip].march, skewed(&random, 12)),
                chips[chip].family, chips[chip].model, 1,
                arena_printf(arena, "0x%zx%zx", 160 + chip, skewed(&random, 4)),
                sorted_words(arena, chips[chip].isa)},
        .os = systems[skewed(&random, COUNT_OF(systems))],
        .kernel = arena_printf(arena, "6.%zu", skewed(&random, 12)),
        .virtualization = layers[skewed(&random, COUNT_OF(layers))],
    };

    if (number % 4 == 1)
        *LIST_PUSH(arena, &machine.gpus) = gpus[skewed(&random, COUNT_OF(gpus))];
    return machine;
}

struct toolchain_info setup_toolchain(struct arena *arena, size_t number)
{
    static const int gcc_majors[] = {12, 11, 13, 14, 9, 10, 8, 15};
    static const char *const binutils[] = {"2.40", "2.38", "2.42", "2.31.1", "2.35.2"};
    static const char *const libcs[] = {"2.36", "2.35", "2.39", "2.28"};
    const char *version =
        arena_printf(arena, "%d.%zu.0", CYCLE(gcc_majors, number), 1 + number / 8 % 4);
    struct toolchain_info tools = {
        .compiler = {"gcc", version, arena_printf(arena, "Vendor %s-%zu", version, number / 32)},
        .assembler = {"gnu", CYCLE(binutils, number), "GNU Binutils"},
        .linker = {"bfd", CYCLE(binutils, number), "GNU Binutils"},
        .libc = {"glibc", CYCLE(libcs, number / 3)},
        .target = "x86_64-linux-gnu",
    };

    if (number >= FIRST_NVCC) {
        tools.host_compiler = tools.compiler;
        tools.compiler = (struct tool){"nvcc", arena_printf(arena, "12.%zu", number - FIRST_NVCC)};
    } else if (number % 3 == 2) {
        version = arena_printf(arena, "%zu.0.%zu", 13 + number % 7, number / 21 % 3);
        tools.compiler =
            (struct tool){"clang", version, arena_printf(arena, "Vendor %zu", number / 63)};
        tools.assembler = (struct tool){"integrated", version};
    }
    return tools;
}

struct result setup_build(struct arena *arena, size_t flag_set, size_t chip)
{
    static const char *const levels[] = {"-O2", "-O3", "-O0", "-O1", "-Os"};
    static const char *const extras[] = {"",
                                         "-ffast-math",
                                         "-ffp-contract=off",
                                         "-flto",
                                         "-funroll-loops",
                                         "-fno-tree-vectorize",
                                         "-fno-strict-aliasing",
                                         "-fassociative-math -fno-signed-zeros",
                                         "-fwrapv",
                                         "-fPIC"};
    const struct {
        const char *flag, *march, *isa;
    } targets[] = {{"", "x86-64", V1},
                   {"-march=native", chips[chip].march, chips[chip].isa},
                   {"-march=x86-64-v3", "x86-64-v3", V3},
                   {"-march=x86-64-v4", "x86-64-v4", V4}};
    const char *extra = CYCLE(extras, flag_set / COUNT_OF(targets) / COUNT_OF(levels));
    struct result build = {
        .flags = strlist_words(arena, arena_printf(arena, "%s %s %s",
                                                   CYCLE(levels, flag_set / COUNT_OF(targets)),
                                                   CYCLE(targets, flag_set).flag, extra)),
        .march = CYCLE(targets, flag_set).march,
        .isa = sorted_words(arena, CYCLE(targets, flag_set).isa),
    };

    if (strlist_has(build.isa, "fma") && !text_equal(extra, "-ffp-contract=off"))
        build.permits |= PERMIT_BIT(PERMIT_CONTRACT);
    if (text_starts(extra, "-fassociative-math"))
        build.permits |= PERMIT_BIT(PERMIT_REASSOCIATE) | PERMIT_BIT(PERMIT_NO_SIGNED_ZEROS);
    if (text_equal(extra, "-ffast-math"))
        build.permits |= PERMIT_BIT(PERMIT_EXCESS_PRECISION) - 1;
    return build;
}
