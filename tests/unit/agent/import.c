/* The importer: Tcl's syntax, selectors, and what each directive makes of a test. */
#include <string.h>

#include "agent/import/bug_links.h"
#include "agent/import/imported_test.h"
#include "agent/import/selector.h"
#include "agent/import/tcl.h"
#include "agent/runner/skip_rules.h"
#include "common/base/text.h"
#include "common/protocol/bundle.h"
#include "tests/unit/test.h"

#define GCC "gcc/testsuite/"
#define LIBSTDCXX "libstdc++-v3/testsuite/"
#define RUN "// { dg-do run }\n"

static struct omission omission;

/* Makes a tree of pairs of a path and its text, and imports the first. */
static const struct reproducer *import(struct strlist files)
{
    const char *root = test_folder();
    struct error error = {0};
    struct gcc_tree tree;

    for (size_t i = 0; i < files.count; i += 2) {
        const char *path = arena_printf(test_arena, "%s/%s", root, files.items[i]);

        assert_true(directory_make(path_parent(test_arena, path), &error));
        assert_true(file_write(path, files.items[i + 1], strlen(files.items[i + 1]), 0600, &error));
    }
    assert_true(gcc_tree_read(test_arena, root, &tree, &error));
    for (size_t i = 0; i < tree.files.count; i++)
        if (text_equal(tree.files.items[i].path, files.items[0])) {
            const struct reproducer *test =
                test_import(test_arena, &tree, &tree.files.items[i], &omission);

            /* Whatever is imported can be signed. */
            if (test && !bundle_parse(test_arena, bundle_text(test_arena, test), &error))
                fail_msg("%s", error.message);
            return test;
        }
    fail_msg("%s was not found", files.items[0]);
    return NULL;
}

static const struct variant *first_variant(struct strlist files)
{
    const struct reproducer *test = import(files);

    if (!test)
        fail_msg("%s was left out for %d, %s", files.items[0], omission.reason, omission.detail);
    return test ? &test->variants.items[0] : ARENA_NEW(test_arena, struct variant);
}

static const char *joined(struct strlist list)
{
    return strlist_join(test_arena, list, " ");
}

/* Each variant as "NAME: DEFAULT FLAGS | OWN FLAGS | ISA". */
static const char *outline(const struct reproducer *test)
{
    struct strlist lines = {0};

    for (size_t i = 0; test && i < test->variants.count; i++) {
        const struct variant *variant = &test->variants.items[i];

        strlist_add(test_arena, &lines,
                    arena_printf(test_arena, "%s: %s|%s|%s", variant->name,
                                 joined(variant->default_flags),
                                 joined(variant->steps.items[variant->steps.count - 1].flags),
                                 joined(variant->isa)));
    }
    return strlist_join(test_arena, lines, "; ");
}

static void words_are_split_as_tcl_does(void **state)
{
    static const char *const refused[] = {"a {b",  "a \"b",     "a {b}c", "a \"$dir/x\"",
                                          "a [b]", "a \"\\1\"", "a; b"};
    struct strlist words;

    (void)state;
    assert_true(tcl_command(test_arena, " a\t\"b \\\"\\n\\[$\" {c {d} \\} $e} {} ", &words));
    assert_true(strlist_equal(words, STRLIST("a", "b \"\n[$", "c {d} \\} $e", "")));
    assert_true(tcl_list(test_arena, "*-*-darwin[89]*", &words));
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_false(tcl_command(test_arena, refused[i], &words));
}

static void regular_expressions_keep_their_meaning(void **state)
{
    static const char *const cases[][2] = {
        {"a\\.b\\n\\d+?", "a\\.b\n[0-9]+"},
        {"[^\\n\\r]*\\S", "[^\n\r]*[^[:space:]]"},
        {"(?:a|b)\\<{x}", "(a|b)<\\{x}"},
        {"[][:alpha:]\\d]", "[][:alpha:]0-9]"},
        {"a(?!b)", NULL},
        {"\\mword", NULL},
        {"[a", NULL},
        {"[a\\", NULL},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (!text_equal(tcl_regex_to_posix(test_arena, cases[i][0]), cases[i][1]))
            fail_msg("%s", cases[i][0]);
}

static void selectors_are_true_false_or_unknown(void **state)
{
    static const struct {
        const char *selector;
        enum truth on_x86, on_arm;
    } cases[] = {
        {"*-*-linux*", TRUTH_YES, TRUTH_YES},
        {"i?86-*-* x86_64-*-*", TRUTH_YES, TRUTH_NO},
        {"{ { ! ia32 } && { aarch64*-*-* arm*-*-* } }", TRUTH_NO, TRUTH_YES},
        {"{ novel || lp64 }", TRUTH_YES, TRUTH_YES},
        {"{ novel && x86_64-*-* }", TRUTH_UNKNOWN, TRUTH_NO},
        {"{ ! novel }", TRUTH_UNKNOWN, TRUTH_UNKNOWN},
        {"{ lp64 && int128 && fpic }", TRUTH_UNKNOWN, TRUTH_UNKNOWN},
        {"{ any-opts \"-O0\" }", TRUTH_UNKNOWN, TRUTH_UNKNOWN},
        {"avx2_runtime", TRUTH_YES, TRUTH_NO},
        {"offload_device_shared_as", TRUTH_YES, TRUTH_YES},
        {"{ fileio || lax_strtofp }", TRUTH_NO, TRUTH_NO},
        {"c++11", TRUTH_NO, TRUTH_NO},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (selector_holds(test_arena, &(struct test_target){TEST_X86_64}, cases[i].selector) !=
                cases[i].on_x86 ||
            selector_holds(test_arena, &(struct test_target){TEST_AARCH64}, cases[i].selector) !=
                cases[i].on_arm)
            fail_msg("%s", cases[i].selector);
}

static void flags_and_needs_follow_the_folder_and_the_directives(void **state)
{
    static const char *const cases[][3] = {
        {GCC "gcc.c-torture/execute/a.c", "", "host: -w||"},
        {GCC "gcc.dg/a.c", RUN, "host: -ansi -pedantic-errors||"},
        {GCC "gcc.dg/a.c", RUN "// { dg-additional-options \"-O1\" }",
         "host: -ansi -pedantic-errors|-O1|"},
        {GCC "gcc.dg/a.c",
         RUN "// { dg-options -O1 }\n/* { dg-options \"-O3 -Wall -fdump-tree-all -lm\" } */",
         "host: |-O3|"},
        {GCC "gcc.dg/torture/a.c",
         RUN "// { dg-additional-options \"-mavx\" { target avx_runtime } }",
         "x86_64: |-mavx|avx; aarch64: ||"},
        {GCC "gcc.dg/torture/a.c",
         "// { dg-do compile }\n// { dg-do run { target aarch64_sve_hw } }", "aarch64: ||sve"},
        {GCC "gcc.dg/vect/wrapv-a.c", "",
         "host: -O2 -ftree-vectorize -fno-tree-loop-distribute-patterns -fno-vect-cost-model "
         "-fno-common|-fwrapv|"},
        {GCC "gcc.target/i386/a.c",
         RUN "// { dg-options \"-msse2 -msha\" }\nif (!__builtin_cpu_supports (\"avx2\"))",
         "x86_64: |-msse2 -msha|avx2 sha"},
        {GCC "g++.dg/opt/a.C", RUN, "host: -pedantic-errors -Wno-long-long -std=c++17||"},
        {GCC "g++.dg/opt/a.C", "// { dg-do run { target c++20 } }\n// { dg-options \"\" }",
         "host: |-std=gnu++20|"},
        {GCC "g++.dg/a.C", "// { dg-do run { target c++98_only } }\n// { dg-options -O }",
         "host: |-O -std=gnu++98|"},
        {GCC "c-c++-common/a.c", RUN, "host: ||; host-cxx: -std=c++17||"},
        {GCC "c-c++-common/a.c", "// { dg-do run { target c } }", "host: ||"},
        {GCC "gfortran.dg/a.f90", "! { dg-do run }", "host: -pedantic-errors||"},
        {LIBSTDCXX "20_util/a.cc",
         "// { dg-options \"-std=gnu++2a\" }\n// { dg-do run { target c++2a } }",
         "host: -O2|-std=gnu++2a|"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(outline(import(STRLIST(cases[i][0], cases[i][1]))), cases[i][2]);
    assert_true(first_variant(STRLIST("libgomp/testsuite/libgomp.c/a.c", ""))->openmp);
}

static void what_is_not_understood_is_left_out_with_its_reason(void **state)
{
    static const struct {
        const char *path, *text;
        enum omission_reason reason;
    } cases[] = {
        {GCC "gcc.dg/a.c", "", OMITTED_NOT_RUN},
        {GCC "gcc.dg/vect/pr1.c", "// { dg-do compile }", OMITTED_NOT_RUN},
        {GCC "gcc.dg/a.c", "// { dg-do run { target ia32 } }\n// { dg-novel x }", OMITTED_TARGET},
        {GCC "gcc.dg/a.c", RUN "// { dg-skip-if \"\" { *-*-linux* } }", OMITTED_TARGET},
        {GCC "gcc.target/riscv/a.c", RUN, OMITTED_TARGET},
        {GCC "gcc.dg/a.c", "// { dg-do run { target lp64 xfail *-*-* } }",
         OMITTED_EXPECTED_FAILURE},
        {GCC "gcc.dg/a.c", RUN "// { dg-xfail-run-if \"\" { lp64 } { \"*\" } { \"\" } }",
         OMITTED_EXPECTED_FAILURE},
        {GCC "gcc.dg/a.c", RUN "x; // { dg-error \"x\" }", OMITTED_EXPECTED_FAILURE},
        {GCC "g++.dg/ubsan/a.C", RUN, OMITTED_DRIVER},
        {GCC "gcc.dg/a.c", RUN "// { dg-require-effective-target novel }", OMITTED_REQUIREMENT},
        {GCC "gcc.dg/a.c", RUN "// { dg-require-namedlocale \"de_DE\" }", OMITTED_REQUIREMENT},
        {LIBSTDCXX "27_io/filesystem/operations/a.cc", "", OMITTED_SURROUNDINGS},
        {GCC "gcc.dg/a.c", RUN "// { dg-output \".*/a.c\" }", OMITTED_SURROUNDINGS},
        {GCC "gcc.dg/a.c", RUN "// { dg-options -fmacro-prefix-map==x }", OMITTED_OPTION},
        {"libgomp/testsuite/libgomp.c/a.c", "#include <gomp-constants.h>", OMITTED_FILE},
        {GCC "gcc.dg/a.c", RUN "// { dg-novel \"\" }", OMITTED_DIRECTIVE},
        {GCC "gcc.dg/a.c", RUN "// { dg-options \"-I$srcdir\" }", OMITTED_DIRECTIVE},
        {GCC "gcc.dg/a.c", RUN "// { dg-set-target-env-var LD_PRELOAD x }", OMITTED_DIRECTIVE},
        {GCC "gcc.dg/a.c", RUN "// { dg-options \"-fplugin=x\" }", OMITTED_OPTION},
        {GCC "gcc.dg/a.c", RUN "// { dg-additional-sources gone.c }", OMITTED_FILE},
        {GCC "gcc.dg/a.c", RUN "#include \"/etc/passwd\"\n", OMITTED_FILE},
        {GCC "gcc.dg/a.c", RUN "/* \xe9 */", OMITTED_FILE},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (import(STRLIST(cases[i].path, cases[i].text)) || omission.reason != cases[i].reason)
            fail_msg("%s: %d", cases[i].text, omission.reason);
    assert_null(import(STRLIST(GCC "g++.dg/novel/a.C", RUN, GCC "g++.dg/novel/novel.exp", "")));
    assert_null(
        import(STRLIST(GCC "gcc.c-torture/execute/a.c", "", GCC "gcc.c-torture/execute/a.x", "")));
    assert_int_equal(omission.reason, OMITTED_DRIVER);
    assert_null(import(STRLIST(GCC "gcc.dg/a.c", RUN "#include \"../../x.h\"", "gcc/x.h", "")));
}

static void a_rule_about_flags_is_kept_for_the_run(void **state)
{
    const struct variant *variant = first_variant(
        STRLIST(GCC "gcc.dg/a.c",
                RUN "// { dg-skip-if \"\" { *-*-* } { -O0 \"-O3 -flto\" } { \"-fpic\" } }\n"
                    "// { dg-xfail-run-if \"\" { *-*-* } { \"*\" } { \"-O\\[0-3\\]\" } }"));
    static const char *const skipped[] = {"", "-O2 -O0", "-Ofast -flto=auto", "-Os"};
    static const char *const run[] = {"-O0 -O2", "-O", "-O2 -flto", "-O0 -fpic"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(skipped); i++) {
        assert_non_null(
            skip_rules_reason(test_arena, variant, strlist_words(test_arena, skipped[i])));
        assert_null(skip_rules_reason(test_arena, variant, strlist_words(test_arena, run[i])));
    }
}

static void only_the_files_that_it_uses_are_taken(void **state)
{
    const struct variant *variant = first_variant(STRLIST(
        GCC "gcc.dg/a.c",
        RUN "// { dg-additional-sources \"b.c\" }\n#define H \"h.h\"\n# include \"sub/h.h\" // x\n"
            "#include \"stdio.h\"\n#include <unused.h>\n",
        GCC "gcc.dg/b.c", "", GCC "gcc.dg/h.h", "1", GCC "gcc.dg/sub/h.h", "#include \"../h.h\"",
        GCC "gcc.dg/unused.h", ""));

    (void)state;
    assert_int_equal(variant->sources.count, 4);
    assert_string_equal(joined(variant->steps.items[0].sources), "a.c b.c");
    assert_contains(variant->sources.items[0].data, "# include \"3-h.h\" // x\n");
    assert_string_equal(file_set_find(variant->sources, "3-h.h")->data, "#include \"h.h\"");
}

static const struct variant *library_test(const char *text, const char *header)
{
    return first_variant(STRLIST(LIBSTDCXX "27_io/x/1.cc", text, LIBSTDCXX "util/testsuite_hooks.h",
                                 header, LIBSTDCXX "util/testsuite_hooks.cc", "",
                                 LIBSTDCXX "data/in.txt", "text\n"));
}

static void libstdcxx_tests_get_the_support_that_they_use(void **state)
{
    const struct variant *plain = library_test("#include <testsuite_hooks.h>", "copy_tracker");
    const struct variant *full =
        library_test("#include <testsuite_hooks.h>\ncopy_tracker \"in.txt\"", "");

    (void)state;
    assert_string_equal(plain->sources.items[0].data, "#include \"testsuite_hooks.h\"");
    assert_int_equal(plain->sources.count, 2);
    assert_string_equal(joined(full->steps.items[0].sources), "testsuite_hooks.cc");
    assert_string_equal(full->data.items[0].data, "text\n");
}

static void a_new_year_or_line_ending_keeps_the_revision(void **state)
{
    const char *text = "#include <testsuite_hooks.h>";
    const char *revision = library_test(text, "// Copyright (C) 2000-2022 F\nint a;")->revision;

    (void)state;
    assert_string_equal(library_test(text, "// Copyright (C) 2000-2024 F\r\nint a;")->revision,
                        revision);
    assert_string_not_equal(library_test(text, "// Copyright (C) 2000-2022 F\nint b;")->revision,
                            revision);
}

static void the_origin_has_dates_a_licence_and_bugs(void **state)
{
    const struct reproducer *test = import(STRLIST(
        GCC "gcc.dg/torture/PR107107_2.c", RUN "/* PR tree-optimization/99999, APR 2024, PR 5 */",
        GCC "ChangeLog", "2024-01-02  A\n\n\t* gcc.dg/torture/PR107107_2.c: Adjust.\n",
        GCC "ChangeLog-2022", "2022-10-06  B\n\n\t* x.c, gcc.dg/torture/PR107107_2.c: New.\n"));

    (void)state;
    assert_true(text_matches(test->id, "gcc-pr107107-2-??????"));
    assert_string_equal(test->origin.added, "2022-10-06");
    assert_string_equal(test->origin.changed, "2024-01-02");
    assert_string_equal(test->origin.licence, "GPL-3.0-or-later");
    assert_true(test->origin.every_level);
    assert_int_equal(test->citations.count, 2);
    assert_string_equal(test->citations.items[0].url, GCC_BUG_URL "107107");
    assert_string_equal(test->citations.items[1].url, GCC_BUG_URL "99999");
    assert_string_equal(
        joined(bugs_cited(test_arena, LIBSTDCXX "a/2948.cc", "pr100 pr106576 Pr C++/54321")),
        "106576 54321");
    assert_string_equal(
        joined(bugs_cited(test_arena, "a.c",
                          "/* PR 12345 */\n/* { dg-skip-if \"PR90698\" { *-*-darwin* } } */")),
        "12345");
    test = import(STRLIST(GCC "gcc.dg/a.c", RUN "/* SPDX-License-Identifier: MIT */"));
    assert_string_equal(test->origin.licence, "MIT");
}

static void any_line_of_directives_is_imported_or_has_a_reason(void **state)
{
    static const char *const names[] = {"do",      "options",     "skip-if",
                                        "output",  "shouldfail",  "require-effective-target",
                                        "error",   "add-options", "set-target-env-var",
                                        "timeout", "require-"};
    static const char *const pieces[] = {"run", "{",  "}",     "\"",    "\"\"",  "target",  "xfail",
                                         "!",   "&&", "*-*-*", "c++20", "\\",    "[",       "-O2",
                                         "{}",  "(",  "1e99",  "nan",   "OMP_A", "-std=c++"};
    uint64_t seed = 1;

    (void)state;
    for (int round = 0; round < 400; round++) {
        const char *text =
            arena_printf(test_arena, RUN "{ dg-%s", names[test_random(&seed) % COUNT_OF(names)]);

        for (uint64_t i = test_random(&seed) % 7; i; i--)
            text = arena_printf(test_arena, "%s %s", text,
                                pieces[test_random(&seed) % COUNT_OF(pieces)]);
        if (!import(STRLIST(GCC "g++.dg/a.C", arena_printf(test_arena, "%s }", text))))
            assert_true(omission.reason > OMITTED_NOT_RUN);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_split_as_tcl_does),
        cmocka_unit_test(regular_expressions_keep_their_meaning),
        cmocka_unit_test(selectors_are_true_false_or_unknown),
        cmocka_unit_test(flags_and_needs_follow_the_folder_and_the_directives),
        cmocka_unit_test(what_is_not_understood_is_left_out_with_its_reason),
        cmocka_unit_test(a_rule_about_flags_is_kept_for_the_run),
        cmocka_unit_test(only_the_files_that_it_uses_are_taken),
        cmocka_unit_test(libstdcxx_tests_get_the_support_that_they_use),
        cmocka_unit_test(a_new_year_or_line_ending_keeps_the_revision),
        cmocka_unit_test(the_origin_has_dates_a_licence_and_bugs),
        cmocka_unit_test(any_line_of_directives_is_imported_or_has_a_reason),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
