/* What is taken out of a report, and what must be left alone. */
#include "agent/client/scrub.h"

#include <string.h>

#include "common/base/buffer.h"
#include "tests/unit/test.h"

static const struct secrets *secrets_of(const char *user, const char *host)
{
    struct secrets *secrets = ARENA_NEW(test_arena, struct secrets);

    secrets_add_user(test_arena, secrets, user);
    secrets_add_host(test_arena, secrets, host);
    secrets_add_folder(test_arena, secrets, "/data/Grant (2031), draft");
    return secrets;
}

static struct result scrubbed(const struct secrets *secrets, struct result result)
{
    struct report report = {.results = {&result, 1}};

    report_scrub_of(test_arena, secrets, &report);
    return report.results.items[0];
}

static const char *scrubbed_log(const struct secrets *secrets, const char *log)
{
    return scrubbed(secrets, (struct result){.log = log}).log;
}

static const char *flags_after(const struct secrets *secrets, const char *flags)
{
    struct result result = {.flags = strlist_words(test_arena, flags)};

    return strlist_join(test_arena, scrubbed(secrets, result).flags, " ");
}

static void hides_paths_and_names_in_text(void **state)
{
    static const char *const cases[][2] = {
        {"/home/zelda/thesis/a.c:3:1: error: x", "<path>/a.c:3:1: error: x"},
        {"/usr/bin/ld: cannot find /opt/site/lib", "<path>/ld: cannot find <path>"},
        {"in ../thesis/run and ~/thesis, or thesis/a.f90", "in <path> and <path>, or <path>/a.f90"},
        {"\t.file\t\"/srv/My Big Thesis\"", "\t.file\t\"<path>\""},
        {"/srv/My Big Thesis/a.c:1: warning", "<path>/a.c:1: warning"},
        {"/data/Grant (2031), draft/a.c: note", "<path>/a.c: note"},
        {"./prog(+0x11) [/scratch/x/libm.so.6+0x2]", "<path>(+0x11) [<path>/libm.so.6+0x2]"},
        {"gcc -I/srv/thesis -L../thesis @/srv/args", "gcc -I<path> -L<path> @<path>"},
        {"PATH=/srv/a:/srv/b --prefix=/thesis", "PATH=<path>:<path> --prefix=<path>"},
        {"--- /tmp/x/a.s\n+/tmp/y", "--- <path>/a.s\n+<path>"},
        {"Zelda's build on HYRULE7 (zelda_2)", "<user>'s build on <host> (<user>_2)"},
        {"/srv/zelda.c", "<path>/<user>.c"},
        {"hyrule7.physics.example.edu, gpu.physics.example.edu", "<host>, gpu.<host>"},
        {"6.1.0-zelda+ (link@build.example.org)", "6.1.0-<user>+ (<user>@<host>)"},
        {"clang (https://u:pw@git.example.edu/llvm 1f)", "clang (<url> 1f)"},
        {"clang (git@example.org:link/llvm.git 1f)", "clang (<user>@<host> 1f)"},
        {"(https://github.com/llvm-fork/x file:///srv/x)", "(<url> <url>)"},
    };
    const struct secrets *secrets = secrets_of("zelda", "hyrule7.physics.example.edu");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(scrubbed_log(secrets, cases[i][0]), cases[i][1]);
        assert_string_equal(scrubbed_log(secrets, cases[i][1]), cases[i][1]);
    }
}

static void hides_paths_and_names_in_flags(void **state)
{
    static const char *const cases[][2] = {
        {"-Ithesis -I thesis -L/srv/x -B../as/", "-I<path> -I <path> -L<path> -B<path>"},
        {"-isystem thesis --sysroot=thesis -O2", "-isystem <path> --sysroot=<path> -O2"},
        {"-Wl,-rpath,/srv/x -Wl,-Map=/srv/x", "-Wl,-rpath,<path> -Wl,-Map=<path>"},
        {"-fprofile-use=thesis -fmodule-dir=thesis", "-fprofile-use=<path> -fmodule-dir=<path>"},
        {"-ffile-prefix-map=/srv/x=.", "-ffile-prefix-map=<path>=."},
        {"-DWHO=zelda -Dzelda -lzelda", "-DWHO=<user> -D<user> -l<user>"},
        {"-frandom-seed=hyrule7 -DAT=\"/srv/x\"", "-frandom-seed=<host> -DAT=\"<path>\""},
    };
    const struct secrets *secrets = secrets_of("zelda", "hyrule7");

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(flags_after(secrets, cases[i][0]), cases[i][1]);
        assert_string_equal(flags_after(secrets, cases[i][1]), cases[i][1]);
    }
}

static void leaves_ordinary_words_alone(void **state)
{
    static const char *const names[][2] = {{"root", "vm"},    {"gcc", "debian"},
                                           {"o", "skylake"},  {"math", "graphite"},
                                           {"lea", "ubuntu"}, {"abc", "12"}};
    static const char *const texts[] = {
        "Debian 12.2.0-14+deb12u1, GNU Binutils for Debian, Debian GNU/Linux 12 (bookworm)",
        "Ubuntu clang 6.0.0 (tags/RELEASE_600/final) (https://github.com/llvm/llvm-project 1f)",
        "gcc: error: the square root of a.o, built with -o and -march=skylake, in a vm",
        "Please report it: <https://gcc.gnu.org/bugs/>. gcc@12.2.0, x86_64-linux-gnu",
        "and/or I/O 1/3 (a+b)/2 (a+b)/n a / b /* x */ /*0010*/ //x 01/02/2031 9f12abc3",
        "@@ -1,2 +1,2 @@\n-\tlea\t8(%rax), %rdi\n+\tcall\troot@PLT\n\t.type\tf, @function",
    };
    const char *flags = "-O2 -ffast-math -fgraphite-identity -march=skylake -Bstatic -lm -DN=1/3 "
                        "--param=vect-partial-vector-usage=2 -Wl,--gc-sections --use_fast_math";

    (void)state;
    for (size_t n = 0; n < COUNT_OF(names); n++) {
        const struct secrets *secrets = secrets_of(names[n][0], names[n][1]);

        for (size_t i = 0; i < COUNT_OF(texts); i++)
            assert_string_equal(scrubbed_log(secrets, texts[i]), texts[i]);
        assert_string_equal(flags_after(secrets, flags), flags);
    }
    assert_string_equal(scrubbed_log(secrets_of("root", "vm"), "(root@vm) in /root/a.c and /root"),
                        "(<user>@<host>) in <path>/a.c and <path>");
}

static const char *random_text(uint64_t *seed, size_t max, bool spaces)
{
    static const char *const secret[] = {"/srv/thesis/x", "ulf", "hyrule7", "-I/thesis", "/u"};
    static const char *const plain[] = {"error", "\xc3\xa9", "/", "<path>", "@", "1", "-", "://"};
    static const char *const gaps[] = {",", "(", ")", "=", "\"", ":", " ", "\t"};
    struct buffer text = {0};

    buffer_add_text(&text, "x,");
    for (size_t size = test_random(seed) % 2 ? max : 60; text.size + 20 < size;) {
        buffer_add_text(&text, test_random(seed) % 2 ? secret[test_random(seed) % COUNT_OF(secret)]
                                                     : plain[test_random(seed) % COUNT_OF(plain)]);
        buffer_add_text(&text, gaps[test_random(seed) % (COUNT_OF(gaps) - (spaces ? 0 : 2))]);
    }
    return arena_printf(test_arena, "%sx", buffer_finish(&text, test_arena));
}

/* Every free text of the protocol is filled with names and paths. */
static void random_reports_come_out_clean_and_valid(void **state)
{
    const struct secrets *secrets = secrets_of("ulf", "hyrule7");
    uint64_t seed = 7;

    (void)state;
    for (int round = 0; round < 60; round++) {
        const char *line = random_text(&seed, DESCRIPTION_BYTES_MAX, false);
        const char *text = random_text(&seed, SUMMARY_BYTES_MAX, true);
        struct strlist flags = STRLIST(random_text(&seed, FLAG_BYTES_MAX, false));
        struct tool tool = {"gcc", line, line};
        struct toolchain_info toolchain = {tool, tool, tool, tool, tool, tool, tool, line};
        struct result result = {.reproducer = "a",
                                .variant = "b",
                                .revision = "c",
                                .gpu = NO_GPU,
                                .flags = flags,
                                .reason = line,
                                .log = text};
        struct experiment experiment = {"flags", line, flags};
        struct diagnosis diagnosis = {.workarounds = {&flags, 1},
                                      .summary = text,
                                      .minimal_flags = flags,
                                      .experiments = {&experiment, 1},
                                      .assembly_diff = text};
        struct report report = {.id = "r",
                                .machine = {.cpu = {"v"}, .os = line, .kernel = line},
                                .toolchains = {&toolchain, 1},
                                .results = {&result, 1},
                                .diagnoses = {&diagnosis, 1}};
        struct error error;

        report_scrub_of(test_arena, secrets, &report);
        json_t *json = report_encode(&report);
        const char *sent = json_to_text(test_arena, json, 0);
        if (strstr(sent, "ulf") || strstr(sent, "hyrule") || strstr(sent, "thesis"))
            fail_msg("%s", sent);
        report_decode(test_arena, json, 1, &report, &error);
        assert_string_equal(error.message, "");
        json_decref(json);
        assert_ptr_equal(result.log, text);
        assert_ptr_equal(experiment.text, line);
    }
}

static void cuts_what_has_grown_between_characters(void **state)
{
    struct buffer log = {0};

    (void)state;
    buffer_add_text(&log, "/x ");
    while (log.size + 2 <= LOG_BYTES_MAX)
        buffer_add_text(&log, "\xc3\xa9");
    const char *cut = scrubbed_log(secrets_of("a", "b"), buffer_finish(&log, test_arena));
    assert_int_equal(strlen(cut), LOG_BYTES_MAX - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hides_paths_and_names_in_text),
        cmocka_unit_test(hides_paths_and_names_in_flags),
        cmocka_unit_test(leaves_ordinary_words_alone),
        cmocka_unit_test(random_reports_come_out_clean_and_valid),
        cmocka_unit_test(cuts_what_has_grown_between_characters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
