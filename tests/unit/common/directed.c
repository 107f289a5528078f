/* Directed runs and open questions. */
#include "common/analysis/directed.h"

#include "tests/unit/common/support/campaign.h"
#include "tests/unit/common/support/scene.h"
#include "tests/unit/common/support/setups.h"
#include "tests/unit/test.h"

static struct directed_runs ask(const struct scene *scene, const char *host,
                                struct strlist toolchains, size_t max)
{
    struct terms *terms = ARENA_ARRAY(test_arena, struct terms, toolchains.count);

    for (size_t i = 0; i < toolchains.count; i++)
        terms[i] = scene_toolchain(toolchains.items[i]);
    struct offer offer = {scene_host(scene, host), setup_isa(test_arena, "haswell"), terms,
                          toolchains.count};
    return directed_rank(test_arena, scene_infer(scene), &offer, max);
}

static struct scene confounded(void)
{
    struct scene scene = {.trusted = true};

    scene_levels(&scene, "ann/a", "gcc 8.5.0 2.31.1", "-O3");
    scene_levels(&scene, "ann/a", "gcc 12.2.0 2.40", NULL);
    return scene;
}

static void test_crossed_runs_name_the_assembler(void **state)
{
    (void)state;
    struct strlist toolchains =
        STRLIST("gcc 8.5.0 2.31.1", "gcc 12.2.0 2.40", "gcc 8.5.0 2.40", "gcc 12.2.0 2.31.1");
    struct scene scene = confounded();

    assert_contains(scene_only(&scene)->text, "cannot tell the compiler from the assembler");
    struct directed_runs runs = ask(&scene, "bob/b", toolchains, 2);
    assert_int_equal(runs.count, 2);
    assert_int_equal(runs.items[0].toolchain + runs.items[1].toolchain, 2 + 3);
    for (size_t i = 0; i < runs.count; i++) {
        const struct directed_run *run = &runs.items[i];

        assert_string_equal(run->reason, "Tells the compiler from the assembler");
        assert_true(strlist_equal(run->flags, STRLIST("-O3")));
        scene_run(&scene, "bob/b", toolchains.items[run->toolchain], "-O3",
                  run->toolchain == 3 ? OUTCOME_WRONG : OUTCOME_PASS);
    }
    const struct finding *finding = scene_only(&scene);
    assert_string_equal(finding->when, "GNU as 2.31.1 and -O3");
    assert_int_equal(finding->confounders.count, 0);
    assert_int_equal(finding->status, FINDING_CONFIRMED);
}

static void test_only_a_new_witness_is_asked_to_confirm(void **state)
{
    (void)state;
    struct scene scene = confounded();
    struct directed_runs runs = ask(&scene, "bob/b", STRLIST("gcc 8.5.0 2.31.1"), 10);

    assert_int_equal(runs.count, 1);
    assert_int_equal(runs.items[0].aim, AIM_CONFIRM);
    assert_string_equal(runs.items[0].finding, scene_only(&scene)->id);
    assert_int_equal(ask(&scene, "ann/other", STRLIST("gcc 8.5.0 2.31.1"), 10).count, 0);

    scene_levels(&scene, "bob/b", "gcc 8.5.0 2.31.1", NULL);
    assert_int_equal(ask(&scene, "cy/c", STRLIST("gcc 8.5.0 2.31.1"), 1).items[0].aim, AIM_SETTLE);
}

static void test_an_untried_version_narrows(void **state)
{
    (void)state;
    struct scene scene = {0};

    scene_levels(&scene, "ann/a", "gcc 8.5.0 2.40", "-O3");
    scene_levels(&scene, "ann/a", "gcc 12.2.0 2.40", NULL);
    struct directed_runs runs = ask(&scene, "ann/a", STRLIST("gcc 10.3.0 2.40"), 10);
    assert_int_equal(runs.count, 1);
    assert_int_equal(runs.items[0].aim, AIM_NARROW);
    assert_string_equal(runs.items[0].reason, "Nobody has tried this with gcc 10.3.0");
}

static void test_unfit_flags_are_never_asked_for(void **state)
{
    (void)state;
    static const char *const unfit[] = {"-O3 -march=skylake-avx512", "-O3 -fplugin=evil.so"};

    for (size_t i = 0; i < COUNT_OF(unfit); i++) {
        struct scene scene = {.trusted = true};

        scene_run(&scene, "ann/a", "gcc 12.2.0 2.40", unfit[i], OUTCOME_WRONG);
        assert_int_equal(ask(&scene, "bob/b", STRLIST("gcc 12.2.0 2.40"), 10).count, 0);
    }
}

static void test_open_questions(void **state)
{
    (void)state;
    static const char *const expected[] = {
        ("Needs gcc 8.5.0 with another assembler, or GNU as 2.31.1 with another compiler, with "
         "-O3, "
         "to tell the compiler from the assembler."),
        "Needs another trusted volunteer, with gcc 8.5.0 and -O3, to confirm it.",
        "Needs gcc older than 8.5.0, with -O3, to find where it began.",
        "Needs gcc between 8.5.0 and 12.2.0, with -O3, to find where it was fixed.",
        "Needs another maker's CPU, with gcc 8.5.0 and -O3, since it has run only on AMD CPUs.",
    };
    struct scene scene = confounded();
    struct questions questions = questions_list(test_arena, scene_infer(&scene));

    assert_int_equal(questions.count, COUNT_OF(expected));
    for (size_t i = 0; i < questions.count; i++)
        assert_string_equal(questions.items[i].text, expected[i]);
    assert_contains(json_text(question_encode(NULL, &questions.items[0])), "'flags':['-O3']");
}

static void test_directed_runs_reach_planted_causes(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++)
        assert_true(campaign_run(seed, seed, 0, true).reached);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_crossed_runs_name_the_assembler),
        cmocka_unit_test(test_only_a_new_witness_is_asked_to_confirm),
        cmocka_unit_test(test_an_untried_version_narrows),
        cmocka_unit_test(test_unfit_flags_are_never_asked_for),
        cmocka_unit_test(test_open_questions),
        cmocka_unit_test(test_directed_runs_reach_planted_causes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
