#include "agent/runner/plan.h"

#include <string.h>

#include "common/base/text.h"
#include "common/flags/flags.h"

/* For an OpenMP variant that names no count. */
enum { THREADS_DEFAULT = 4 };

const struct command_option matrix_options[] = {
    {"flags", "'FLAG ...'", "try this flag list, in place of the default ones", true},
    {"threads", "N", "run OpenMP programs with this many threads", true},
    {0},
};

static bool check_flags(struct arena *arena, struct strlist flags, struct error *error)
{
    if (flags.count > TRIED_FLAGS_MAX)
        return error_set(error, "--flags takes at most %d flags in a list", TRIED_FLAGS_MAX);
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];

        if (strlen(flag) > FLAG_BYTES_MAX)
            return error_set(error, "--flags: a flag is longer than %d bytes", FLAG_BYTES_MAX);
        if (!text_equal(flag, text_from_output(arena, flag, FLAG_BYTES_MAX)))
            return error_set(
                error, "--flags: '%s' is not plain ASCII; a pasted dash may not be a hyphen", flag);
    }
    struct flag_list parsed = flags_parse(arena, flags);
    FOR_EACH (flag, parsed)
        if (flag_typo(flag))
            return error_set(error, "--flags: '%s' %s", flag->text, flag_typo(flag));
    return true;
}

bool matrix_read(const struct settings *settings, struct matrix *matrix, struct error *error)
{
    struct arena *arena = settings->arena;
    struct strlist lists = setting_list(settings, "flags"), seen = {0};
    struct strlist threads = setting_list(settings, "threads");

    *matrix = (struct matrix){0};
    for (size_t i = 0; i < lists.count; i++) {
        struct strlist flags = strlist_words(arena, lists.items[i]);

        if (!check_flags(arena, flags, error))
            return false;
        strlist_add_unique(arena, &seen, strlist_join(arena, flags, " "));
        if (seen.count > matrix->flags.sets.count)
            *LIST_PUSH(arena, &matrix->flags.sets) = flags;
    }
    seen = (struct strlist){0};
    for (size_t i = 0; i < threads.count; i++) {
        int64_t count;

        if (!text_to_number(threads.items[i], 1, THREADS_MAX, &count))
            return error_set(error, "--threads must be a whole number from 1 to %d, not '%s'",
                             THREADS_MAX, threads.items[i]);
        strlist_add_unique(arena, &seen, threads.items[i]);
        if (seen.count > matrix->threads.count)
            *LIST_PUSH(arena, &matrix->threads) = (int)count;
    }
    return true;
}

struct ranked {
    struct trial trial;
    size_t rank, order;
};

struct ranking {
    struct arena arena;
    LIST(struct ranked) all;
};

/* Adds the trial once for each thread count and GPU. */
static void add_runs(const struct runner *runner, const struct matrix *matrix, struct trial trial,
                     size_t rank, struct ranking *ranking)
{
    const struct variant *variant = trial.recipe.variant;
    const int *threads = (const int[]){variant->openmp ? THREADS_DEFAULT : 0};
    size_t thread_counts = 1;
    int gpus = variant_needs_gpu(variant) ? (int)runner->fingerprint.machine.gpus.count : 0;

    if (variant->openmp && matrix->threads.count) {
        threads = matrix->threads.items;
        thread_counts = matrix->threads.count;
    } else if (variant->threads.count) {
        threads = variant->threads.items;
        thread_counts = variant->threads.count;
    }
    /* Code that cannot be run here is slow to compile and says the least. */
    if (variant_needs_gpu(variant) && !gpus && rank)
        rank += FLAGS_MAX * 4;
    for (size_t t = 0; t < thread_counts; t++)
        for (trial.gpu = gpus ? 0 : NO_GPU; trial.gpu < gpus; trial.gpu++) {
            struct ranked ranked = {trial, rank, ranking->all.count};

            ranked.trial.threads = threads[t];
            *LIST_PUSH(&ranking->arena, &ranking->all) = ranked;
        }
}

static void add_variant(const struct runner *runner, struct arena *arena,
                        const struct matrix *matrix, const struct variant *variant,
                        struct ranking *ranking)
{
    for (size_t t = 0; t < runner->toolchains.all.count; t++) {
        const struct toolchain *toolchain = runner->toolchains.all.items[t];

        if (!toolchain_can_build(toolchain, variant))
            continue;
        struct flag_matrix flags =
            matrix->flags.sets.count ? matrix->flags : toolchain_matrix(arena, toolchain, variant);
        for (size_t i = 0; i < flags.sets.count; i++)
            add_runs(
                runner, matrix,
                (struct trial){{variant, toolchain, flags.sets.items[i]}, .count_emitted = true}, i,
                ranking);
    }
}

static int by_rank(const void *a, const void *b)
{
    const struct ranked *left = a, *right = b;

    if (left->rank != right->rank)
        return left->rank < right->rank ? -1 : 1;
    return left->order < right->order ? -1 : 1;
}

static bool is_for_another_arch(const struct runner *runner, const struct variant *variant)
{
    return variant->arch && !text_equal(variant->arch, runner->fingerprint.machine.arch);
}

static struct trial_plan plan_of(const struct runner *runner, struct arena *arena,
                                 const struct catalogue *catalogue, const struct matrix *matrix,
                                 bool takes_any_arch)
{
    struct trial_plan plan = {catalogue};
    struct ranking ranking = {0};

    for (size_t r = 0; r < catalogue->reproducers.count; r++) {
        const struct reproducer *reproducer = catalogue->reproducers.items[r];

        for (size_t v = 0; v < reproducer->variants.count; v++) {
            const struct variant *variant = &reproducer->variants.items[v];
            size_t before = ranking.all.count;

            if (!takes_any_arch && is_for_another_arch(runner, variant))
                continue;
            add_variant(runner, arena, matrix, variant, &ranking);
            if (ranking.all.count == before)
                *LIST_PUSH(arena, &plan.without_compiler) = variant;
        }
    }
    LIST_SORT(&ranking.all, by_rank);
    plan.trials.items = ARENA_ARRAY(arena, struct trial, ranking.all.count);
    for (size_t i = 0; i < ranking.all.count; i++)
        plan.trials.items[plan.trials.count++] = ranking.all.items[i].trial;
    arena_free(&ranking.arena);
    return plan;
}

bool plan_make(const struct runner *runner, struct arena *arena, const struct catalogue *catalogue,
               const struct matrix *matrix, struct trial_plan *plan, struct error *error)
{
    *plan = plan_of(runner, arena, catalogue, matrix, true);
    return runner->toolchains.all.count ||
           error_set(error, "no compiler was found; install one, or name one with --cc");
}

void plan_make_for_suites(const struct runner *runner, struct arena *arena,
                          const struct catalogue *tests, struct matrix matrix,
                          struct trial_plan *plan)
{
    if (!matrix.flags.sets.count)
        *LIST_PUSH(arena, &matrix.flags.sets) = strlist_words(arena, PLAIN_FLAGS);
    *plan = plan_of(runner, arena, tests, &matrix, false);
}
