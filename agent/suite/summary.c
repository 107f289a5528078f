#include "agent/suite/summary.h"

#include <stdio.h>

#include "agent/diagnose/cause_groups.h"
#include "agent/privacy/public_flags.h"
#include "agent/privacy/public_text.h"
#include "agent/reporting/table.h"
#include "agent/suite/coverage.h"
#include "common/base/text.h"

/* The summary of a few hundred failures should fit on two screens. */
enum {
    ROWS_OF_A_KIND_MAX = 12,
    ROWS_OF_A_CURE_MAX = 3, /* where the kind has more than fit */
    GROUPS_OF_A_SECTION_MAX = 6,
    EXAMPLES_MAX = 3,
};

struct grouped_failures {
    struct suite_failure *failures;
    int64_t *seqs; /* of each */
    size_t count;
    struct cause_groups groups;
    size_t accepted;
};

static struct grouped_failures group_failures(struct arena *arena, const struct suite_setup *setup,
                                              struct strlist accepted)
{
    struct grouped_failures found = {ARENA_ARRAY(arena, struct suite_failure, setup->trials.count),
                                     ARENA_ARRAY(arena, int64_t, setup->trials.count)};

    for (size_t i = 0; i < setup->trials.count; i++) {
        const struct suite_trial *trial = setup->trials.items[i];
        const struct reproducer *test = trial->trial->recipe.variant->reproducer;

        if (!trial->has_result || !outcome_misbehaves(trial->outcome))
            continue;
        if (strlist_has(accepted, test->id)) {
            found.accepted++;
            continue;
        }
        found.failures[found.count] =
            (struct suite_failure){test, trial->outcome, trial->diagnosis};
        found.seqs[found.count++] = trial->seq;
    }
    found.groups = cause_groups_of(arena, found.failures, found.count);
    return found;
}

static const struct reproducer *member_of(const struct grouped_failures *found,
                                          const struct cause_group *group, size_t index)
{
    return found->failures[group->members.items[index]].test;
}

/* The bugs of one kind and cure. */
struct cure_run {
    const struct cause_group *first;
    size_t count;
};

static int largest_cure_first(const void *a, const void *b)
{
    const struct cure_run *left = a, *right = b;

    if (!left->first->cure.count != !right->first->cure.count)
        return left->first->cure.count ? -1 : 1;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return left->first < right->first ? -1 : 1;
}

static void add_bug_rows(struct arena *arena, struct table *table,
                         const struct grouped_failures *found, struct cure_run run, size_t rows)
{
    const char *cure = run.first->cure.count ? flags_text(arena, run.first->cure) : "no known flag";

    if (run.count > rows)
        cure = arena_printf(arena, "%s (%zu bugs)", cure, run.count);
    for (size_t i = 0; i < rows; i++) {
        const struct cause_group *bug = &run.first[i];
        const char *id = member_of(found, bug, 0)->id;

        table_add(arena, table,
                  STRLIST(i ? "" : cure,
                          bug->members.count > 1
                              ? arena_printf(arena, "%s +%zu", id, bug->members.count - 1)
                              : id,
                          bug->link ? bug->link : ""));
    }
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void print_kind(struct arena *arena, const struct grouped_failures *found,
                       const struct cause_group *bugs, size_t count)
{
    LIST(struct cure_run) runs = {0};
    struct table table = {0};
    size_t shown = 0;

    for (size_t i = 0; i < count; i++) {
        if (!i || !strlist_equal(bugs[i].cure, bugs[i - 1].cure))
            LIST_PUSH(arena, &runs)->first = &bugs[i];
        runs.items[runs.count - 1].count++;
    }
    LIST_SORT(&runs, largest_cure_first);
    table_add(arena, &table, STRLIST("AVOIDED BY", "TEST", "REPORT"));
    for (size_t i = 0; i < runs.count && shown < ROWS_OF_A_KIND_MAX; i++) {
        size_t rows = smaller(runs.items[i].count, ROWS_OF_A_KIND_MAX - shown);

        if (count > ROWS_OF_A_KIND_MAX && i + 1 < runs.count)
            rows = smaller(rows, ROWS_OF_A_CURE_MAX);
        add_bug_rows(arena, &table, found, runs.items[i], rows);
        shown += rows;
    }
    printf("\n%s (%s):\n", bugs->kind, count_of(arena, count, "bug"));
    table_print(arena, &table, 2);
    if (shown < count)
        printf("  and %zu more, which --json gives\n", count - shown);
}

/* Returns how many there are. They are the first groups. */
static size_t print_bugs(struct arena *arena, const struct grouped_failures *found)
{
    const struct cause_group *groups = found->groups.all.items;
    size_t count = 0;

    while (count < found->groups.all.count && groups[count].cause == CAUSE_TOOLCHAIN_BUG)
        count++;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && text_equal(groups[end].kind, groups[first].kind))
            end++;
        print_kind(arena, found, &groups[first], end - first);
    }
    return count;
}

static void print_group(struct arena *arena, const struct grouped_failures *found,
                        const struct cause_group *group)
{
    struct table examples = {0};

    paragraph_print(arena,
                    arena_printf(arena, "%s (%s%s%s)", group->kind,
                                 count_of(arena, group->members.count, "test"),
                                 group->cure.count ? ", avoided by " : "",
                                 group->cure.count ? flags_text(arena, group->cure) : ""),
                    2);
    for (size_t i = 0; i < group->members.count && examples.rows.count < EXAMPLES_MAX; i++) {
        const struct reproducer *test = member_of(found, group, i);
        const char *link = test->citations.count ? test->citations.items[0].url : NULL;

        /* A test's variants are neighbours. */
        if (!i || test != member_of(found, group, i - 1))
            table_add(arena, &examples, STRLIST(test->id, link ? link : ""));
    }
    table_print(arena, &examples, 6);
    if (examples.rows.count == EXAMPLES_MAX && group->members.count > EXAMPLES_MAX)
        printf("      and %zu more\n", group->members.count - EXAMPLES_MAX);
}

static int largest_group_first(const void *a, const void *b)
{
    const struct cause_group *left = *(const struct cause_group *const *)a;
    const struct cause_group *right = *(const struct cause_group *const *)b;

    if (left->members.count != right->members.count)
        return left->members.count > right->members.count ? -1 : 1;
    return left < right ? -1 : 1;
}

/* Prints the failures that are no toolchain bugs, or else the undetermined. Returns their count. */
static size_t print_section(struct arena *arena, const struct grouped_failures *found,
                            bool undetermined, const char *heading)
{
    LIST(const struct cause_group *) groups = {0};
    size_t tests = 0, unlisted = 0;

    for (size_t i = 0; i < found->groups.all.count; i++) {
        const struct cause_group *group = &found->groups.all.items[i];

        if (group->cause != CAUSE_TOOLCHAIN_BUG &&
            (group->cause == CAUSE_UNDETERMINED) == undetermined)
            *LIST_PUSH(arena, &groups) = group;
    }
    LIST_SORT(&groups, largest_group_first);
    if (groups.count)
        printf("\n%s:\n", heading);
    for (size_t i = 0; i < groups.count; i++) {
        tests += groups.items[i]->members.count;
        if (i < GROUPS_OF_A_SECTION_MAX)
            print_group(arena, found, groups.items[i]);
        else
            unlisted += groups.items[i]->members.count;
    }
    if (unlisted)
        printf("  and %s, which --json gives\n", count_of(arena, unlisted, "more test"));
    return tests;
}

static void print_heading(const struct suite_summary *summary, const struct suite_setup *setup)
{
    struct arena *arena = summary->arena;
    const struct suite *suite = catalogue_suite(summary->work->plan->catalogue, setup->suite);

    printf("\n== %s: %s with %s ==\n",
           suite ? text_for_terminal(arena, suite->title)
                 : arena_printf(arena, "The suite %s", setup->suite),
           setup->toolchain->label, flags_text(arena, setup->flags));
}

static void print_setup(const struct suite_summary *summary, const struct suite_setup *setup)
{
    struct arena *arena = summary->arena;
    struct grouped_failures found = group_failures(arena, setup, summary->accepted);

    print_heading(summary, setup);
    size_t bugs = print_bugs(arena, &found);
    size_t excused = print_section(arena, &found, false, "Failures that are no toolchain's fault");
    size_t open = print_section(arena, &found, true, "Undetermined, and so not counted as bugs");
    size_t doubtful = 0;
    for (size_t i = 0; i < bugs; i++)
        doubtful += found.groups.all.items[i].is_doubtful;
    printf(
        "\nThe suite shows %s%s; %zu undetermined%s.\n",
        count_of(arena, bugs, "likely toolchain bug"),
        bugs ? arena_printf(arena, ", in %s", count_of(arena, found.count - excused - open, "test"))
             : "",
        open, found.accepted ? arena_printf(arena, "; %zu accepted", found.accepted) : "");
    if (doubtful)
        printf("Confidence is low for %zu of them. Read their reports, which may ask for something "
               "new.\n",
               doubtful);
    if (bugs)
        printf("A test's own options, such as -O2, go after your flags, and may be what sets its "
               "bug off.\n");
    if (summary->work->undiagnosed && coverage_of(summary->work, setup).undiagnosed)
        printf("The next run with --budget goes on with the diagnoses.\n");
    coverage_print(arena, summary->work, setup, summary->shard);
}

static void print_unplanned(const struct suite_summary *summary)
{
    const struct catalogue *tests = summary->work->plan->catalogue;

    if (tests->reproducers.count && !summary->work->setups.count)
        printf("\nNot tested: %s of a suite, for another architecture or a language that no "
               "compiler here has.\n",
               count_of(summary->arena, tests->reproducers.count, "test"));
}

void suite_summary_print(const struct suite_summary *summary)
{
    for (size_t i = 0; i < summary->work->setups.count; i++)
        print_setup(summary, summary->work->setups.items[i]);
    print_unplanned(summary);
}

void suite_summary_print_coverage(const struct suite_summary *summary)
{
    for (size_t i = 0; i < summary->work->setups.count; i++) {
        const struct suite_setup *setup = summary->work->setups.items[i];

        print_heading(summary, setup);
        coverage_print(summary->arena, summary->work, setup, summary->shard);
    }
    print_unplanned(summary);
}

static json_t *encode_groups(struct arena *arena, const struct suite_setup *setup)
{
    struct grouped_failures found = group_failures(arena, setup, (struct strlist){0});
    json_t *list = json_array();

    for (size_t g = 0; g < found.groups.all.count; g++) {
        const struct cause_group *group = &found.groups.all.items[g];
        json_t *ids = json_array(), *seqs = json_array();

        for (size_t i = 0; i < group->members.count; i++) {
            json_array_append_new(ids, json_string(member_of(&found, group, i)->id));
            json_array_append_new(seqs, json_integer(found.seqs[group->members.items[i]]));
        }
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:o, s:s?, s:o, s:o}", "cause", cause_names[group->cause],
                            "kind", public_text(arena, group->kind, NULL), "cure",
                            json_from_strlist(public_flags(arena, group->cure, NULL)), "link",
                            group->link, "reproducers", ids, "results", seqs));
    }
    return list;
}

/* The flags may have picked another linker, so it is that of a result. NULL if there is none. */
static json_t *toolchain_index(const struct suite_setup *setup, const struct report *report)
{
    for (size_t i = 0; i < setup->trials.count; i++)
        if (setup->trials.items[i]->has_result)
            return json_integer(
                (json_int_t)report_result_of(report, setup->trials.items[i]->seq)->toolchain);
    return NULL;
}

json_t *suite_summary_encode(const struct suite_summary *summary, const struct report *report)
{
    struct arena *arena = summary->arena;
    json_t *list = json_array();

    for (size_t i = 0; i < summary->work->setups.count; i++) {
        const struct suite_setup *setup = summary->work->setups.items[i];
        struct suite_coverage coverage = coverage_of(summary->work, setup);

        json_array_append_new(
            list,
            json_pack("{s:s, s:s?, s:o?, s:o, s:s?, s:b, s:o, s:o}", "suite", setup->suite,
                      "release", coverage.suite ? coverage.suite->release : NULL, "toolchain",
                      toolchain_index(setup, report), "flags",
                      json_from_strlist(public_flags(arena, setup->flags, NULL)), "shard",
                      summary->shard, "compiler_is_newer", coverage.compiler_is_newer, "coverage",
                      coverage_encode(&coverage), "groups", encode_groups(arena, setup)));
    }
    return list;
}
