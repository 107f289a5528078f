#include "agent/suite/order.h"

#include <math.h>
#include <string.h>

#include "common/base/text.h"
#include "common/protocol/abridged.h"

/* A test is most often added with the fix for a bug, which earlier compilers therefore have. */
enum test_age { AGE_ADDED_SINCE, AGE_CHANGED_SINCE, AGE_OLDER, AGE_UNKNOWN };
static const double chances[] = {[AGE_ADDED_SINCE] = 0.05,
                                 [AGE_CHANGED_SINCE] = 0.005,
                                 [AGE_OLDER] = 0.001,
                                 [AGE_UNKNOWN] = 0.002};

enum {
    CITED_BUG_FACTOR = 4, /* the other tests more often came with a new feature */
    FOLDER_DEPTH = 3,     /* as in gcc/testsuite/gfortran.dg */
    /* How much experience it takes to outweigh what was expected of a folder. */
    PRIOR_FAILURES = 1,
    PRIOR_MS = 1000,
    OVERRUN_FACTOR_MAX = 5, /* one test that hangs says little about its neighbours */
};

struct ranked_test {
    struct test_class *class;
    double chance, cost_ms;
    bool is_taken;
};

/* The tests of one folder and first chance, with one toolchain and flag list. */
struct test_class {
    LIST(struct ranked_test *) tests; /* the best first */
    size_t next;
    double expected_failures, failures, expected_ms, spent_ms;
};

struct test_order {
    struct ranked_test *tests;
    LIST(struct test_class *) classes;
};

/* These give years with a fraction, or 0 if that is not known. */

static double year_of_day(const char *day)
{
    return day ? strtod(day, NULL) + (strtod(day + strlen("YYYY-"), NULL) - 0.5) / 12 : 0;
}

/* GCC's bug 100000 was reported in April 2021, and there are about 4,900 a year. */
static double year_of_bug(const struct reproducer *test)
{
    const char *title = test->citations.count ? test->citations.items[0].title : "";
    const char *number = strpbrk(title, "123456789");

    return number ? 2021.3 + ((double)strtol(number, NULL, 10) - 100000) / 4900 : 0;
}

/* GCC N branches in April of the year 2010 + N. Few later fixes are carried back to it. */
static double year_of_compiler(const struct toolchain *toolchain, const struct reproducer *test)
{
    const struct tool *compiler = &toolchain->info.compiler;

    return text_equal(test->origin.suite, "gcc") && text_equal(compiler->family, "gcc") &&
                   compiler->version
               ? 2010.3 + (double)strtol(compiler->version, NULL, 10)
               : 0;
}

static enum test_age age_of(const struct recipe *recipe)
{
    const struct reproducer *test = recipe->variant->reproducer;
    double compiler = year_of_compiler(recipe->toolchain, test);
    double added = test->origin.added ? year_of_day(test->origin.added) : year_of_bug(test);

    if (!compiler || !added)
        return AGE_UNKNOWN;
    if (added > compiler)
        return AGE_ADDED_SINCE;
    return year_of_day(test->origin.changed) > compiler ? AGE_CHANGED_SINCE : AGE_OLDER;
}

static double chance_of(const struct recipe *recipe)
{
    return chances[age_of(recipe)] *
           (recipe->variant->reproducer->citations.count ? CITED_BUG_FACTOR : 1);
}

static double expected_cost_ms(struct arena *arena, const struct variant *variant)
{
    struct abridgement abridgement = abridgement_of(arena, variant->reproducer);
    double headers = (double)abridgement.large_headers;

    /* Large headers include each other, so the first costs the most. */
    return (variant->language == LANGUAGE_C ? 50 : 100) + (double)abridgement.source_bytes / 100 +
           1500 * headers / (headers + 3);
}

static const char *class_key(struct arena *arena, const struct recipe *recipe, double chance)
{
    struct strlist folders = strlist_split(arena, recipe->variant->reproducer->origin.path, "/");

    folders.count = folders.count > FOLDER_DEPTH ? FOLDER_DEPTH : folders.count - !!folders.count;
    return arena_printf(arena, "%s %g %s %s", strlist_join(arena, folders, "/"), chance,
                        recipe->toolchain->label, strlist_join(arena, recipe->flags, " "));
}

static double yield_of(const struct ranked_test *test)
{
    return test->chance / test->cost_ms;
}

static int best_first(const void *a, const void *b)
{
    const struct ranked_test *left = *(struct ranked_test *const *)a;
    const struct ranked_test *right = *(struct ranked_test *const *)b;

    if (yield_of(left) != yield_of(right))
        return yield_of(left) > yield_of(right) ? -1 : 1;
    return left < right ? -1 : 1;
}

struct test_order *order_start(struct arena *arena, const struct trial *trials, size_t count)
{
    struct test_order *order = ARENA_NEW(arena, struct test_order);
    struct map classes = {0};

    order->tests = ARENA_ARRAY(arena, struct ranked_test, count);
    for (size_t i = 0; i < count; i++) {
        const struct recipe *recipe = &trials[i].recipe;
        double chance = chance_of(recipe);
        struct arena scratch = {0};
        struct test_class *class =
            MAP_ENTRY(arena, &classes, class_key(&scratch, recipe, chance), struct test_class);

        if (!class->tests.count)
            *LIST_PUSH(arena, &order->classes) = class;
        order->tests[i] =
            (struct ranked_test){class, chance, expected_cost_ms(&scratch, recipe->variant)};
        *LIST_PUSH(arena, &class->tests) = &order->tests[i];
        arena_free(&scratch);
    }
    for (size_t i = 0; i < order->classes.count; i++)
        LIST_SORT(&order->classes.items[i]->tests, best_first);
    return order;
}

/* The failures are taken to be one standard deviation more than were seen. Otherwise a class whose
 * first few tests pass would be left for one that is well known, and only a little better than
 * that. */
static double correction(const struct test_class *class)
{
    double failures = class->failures + PRIOR_FAILURES;

    return (failures + sqrt(failures)) / (class->expected_failures + PRIOR_FAILURES) *
           (class->expected_ms + PRIOR_MS) / (class->spent_ms + PRIOR_MS);
}

/* NULL if it has none left. */
static struct ranked_test *best_of(struct test_class *class)
{
    while (class->next < class->tests.count && class->tests.items[class->next]->is_taken)
        class->next++;
    return class->next < class->tests.count ? class->tests.items[class->next] : NULL;
}

size_t order_next(struct test_order *order)
{
    double best_yield = 0;
    size_t best = 0;

    for (size_t i = 0; i < order->classes.count; i++) {
        const struct ranked_test *test = best_of(order->classes.items[i]);
        double yield = test ? yield_of(test) * correction(test->class) : 0;

        if (yield > best_yield) {
            best_yield = yield;
            best = (size_t)(test - order->tests);
        }
    }
    order_remove(order, best);
    return best;
}

void order_remove(struct test_order *order, size_t index)
{
    order->tests[index].is_taken = true;
}

void order_learn(struct test_order *order, size_t index, bool failed, int64_t cpu_ms)
{
    const struct ranked_test *test = &order->tests[index];

    test->class->expected_failures += test->chance;
    test->class->failures += failed;
    test->class->expected_ms += test->cost_ms;
    test->class->spent_ms += fmin((double)cpu_ms, test->cost_ms * OVERRUN_FACTOR_MAX);
}

double order_expected_ms(const struct test_order *order, size_t index)
{
    return order->tests[index].cost_ms;
}
