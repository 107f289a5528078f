/* GPU discovery against stand-ins for NVIDIA's libraries. */
#include "agent/fingerprint/gpu.h"

#include <dlfcn.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "agent/process/process.h"
#include "tests/unit/test.h"

enum { AMPLE_MS = 120 * 1000 };

static void install_driver(const char *macro)
{
    const char *folder = test_folder(), *source = SOURCE_DIR "/tests/fixtures/gpu/driver.c";
    struct process_result built = process_run(
        test_arena,
        &(struct process_spec){
            .argv = STRLIST("cc", "-shared", "-fPIC", macro, source, "-o", "libcuda.so.1"),
            .environment = STRLIST(arena_printf(test_arena, "PATH=%s", getenv("PATH"))),
            .dir = folder});

    assert_true(process_succeeded(&built));
    assert_int_equal(
        symlink("libcuda.so.1", arena_printf(test_arena, "%s/libnvidia-ml.so.1", folder)), 0);
    setenv("LD_LIBRARY_PATH", folder, 1);
    unsetenv("CUDA_VISIBLE_DEVICES");
}

static struct fingerprint find(int64_t timeout_ms)
{
    struct fingerprint found = {0};

    gpus_find(test_arena, timeout_ms, &found);
    return found;
}

/* Each GPU with its selector, or else the reason. */
static const char *describe(struct fingerprint found)
{
    struct strlist lines = {0};

    assert_int_equal(found.gpu_selectors.count, found.machine.gpus.count);
    assert_int_equal(found.no_gpu_reason == NULL, found.machine.gpus.count > 0);
    for (size_t i = 0; i < found.machine.gpus.count; i++) {
        const struct gpu *gpu = &found.machine.gpus.items[i];

        strlist_add(test_arena, &lines,
                    arena_printf(test_arena, "%s, %s, %s, %s", gpu->name, gpu->compute_capability,
                                 gpu->driver ? gpu->driver : "?", found.gpu_selectors.items[i]));
    }
    return lines.count ? strlist_join(test_arena, lines, "; ") : found.no_gpu_reason;
}

#define CARD_A "Stand-in A, 8.0, 550.54.15, GPU-aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"
#define CARD_B "Stand-in B, 12.1, 550.54.15, GPU-bbbbbbbb-bbbb-bbbb-bbbb-bbbbbbbbbbbb"

static void lists_the_visible_cards(void **state)
{
    (void)state;
    install_driver("-DHEALTHY");
    assert_string_equal(describe(find(AMPLE_MS)), CARD_A "; " CARD_B);
    setenv("CUDA_VISIBLE_DEVICES", "1", 1);
    assert_string_equal(describe(find(AMPLE_MS)), CARD_B);
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    assert_contains(describe(find(AMPLE_MS)), "CUDA_VISIBLE_DEVICES");
}

static void explains_each_failure(void **state)
{
    static const char *const cases[][2] = {
        {"-DINIT=return 34", "stub"},
        {"-DINIT=return 35", "too old"},
        {"-DANCIENT", "too old"},
        {"-DINIT=return 100", "finds no GPU"},
        {"-DINIT=return 803", "does not match the NVIDIA kernel module"},
        {"-DINIT=return 999", "CUDA error 999"},
        {"-DINIT=abort()", "crashed"},
        {"-DBROKEN_CARD=0", CARD_B},
        {"-DNVML_INIT=abort()", "Stand-in A, 8.0, ?, GPU-"},
        {"-DMIG", "MIG-22222222-2222-2222-2222-222222222222"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        install_driver(cases[i][0]);
        assert_contains(describe(find(AMPLE_MS)), cases[i][1]);
    }
}

static void survives_a_driver_that_hangs(void **state)
{
    (void)state;
    install_driver("-DINIT=pause()");
    assert_contains(describe(find(300)), "did not answer in time");
}

static void says_that_there_is_no_driver(void **state)
{
    (void)state;
    if (dlopen("libcuda.so.1", RTLD_LAZY)) {
        print_message("skipped: this machine has an NVIDIA driver\n");
        skip();
    }
    unsetenv("LD_LIBRARY_PATH");
    assert_contains(describe(find(AMPLE_MS)), "no NVIDIA driver is installed");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_the_visible_cards),
        cmocka_unit_test(explains_each_failure),
        cmocka_unit_test(survives_a_driver_that_hangs),
        cmocka_unit_test(says_that_there_is_no_driver),
    };

    gpu_probe_intercept(argc, argv);
    return sodium_init() < 0 || cmocka_run_group_tests(tests, NULL, NULL);
}
