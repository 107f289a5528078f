#include "agent/diagnose/cause_groups.h"

#include <string.h>

#include "common/base/map.h"
#include "common/base/text.h"

enum cause suite_failure_cause(const struct suite_failure *failure)
{
    if (failure->diagnosis)
        return failure->diagnosis->cause;
    return failure->outcome == OUTCOME_DIFFERS          ? CAUSE_PERMITTED_OPTIMIZATION
           : failure->outcome == OUTCOME_COMPILER_CRASH ? CAUSE_TOOLCHAIN_BUG
                                                        : CAUSE_UNDETERMINED;
}

/* In the order in which they are listed. */
enum bug_kind {
    BUG_OPTIMIZER,
    BUG_BINUTILS,
    BUG_ANY_LEVEL,
    BUG_LIBRARY,
    BUG_CRASH,
    BUG_KIND_COUNT
};

static const char *const bug_kinds[BUG_KIND_COUNT] = {
    [BUG_OPTIMIZER] = "Wrong code from the optimizer",
    [BUG_BINUTILS] = "Wrong code from the assembler or linker",
    [BUG_ANY_LEVEL] = "Wrong results even without optimization",
    [BUG_LIBRARY] = "Wrong results from a runtime library",
    [BUG_CRASH] = "Crashes of the compiler",
};

static enum bug_kind bug_kind_of(const struct suite_failure *failure)
{
    const struct diagnosis *diagnosis = failure->diagnosis;

    if (failure->outcome == OUTCOME_COMPILER_CRASH)
        return BUG_CRASH;
    if (diagnosis->component != COMPONENT_COMPILER)
        return diagnosis->component == COMPONENT_RUNTIME ? BUG_LIBRARY : BUG_BINUTILS;
    for (size_t i = 0; i < diagnosis->experiments.count; i++)
        if (text_equal(diagnosis->experiments.items[i].text, "unoptimized") &&
            diagnosis->experiments.items[i].outcome == OUTCOME_PASS)
            return BUG_OPTIMIZER;
    return BUG_ANY_LEVEL;
}

static bool is_doubtful(const struct suite_failure *failure)
{
    return failure->outcome != OUTCOME_COMPILER_CRASH &&
           suite_failure_cause(failure) == CAUSE_TOOLCHAIN_BUG &&
           failure->diagnosis->confidence == CONFIDENCE_LOW;
}

static const char *kind_of(struct arena *arena, const struct suite_failure *failure)
{
    const char *summary = failure->diagnosis ? failure->diagnosis->summary : NULL;
    enum cause cause = suite_failure_cause(failure);

    if (cause == CAUSE_TOOLCHAIN_BUG)
        return arena_printf(arena, "%s%s", bug_kinds[bug_kind_of(failure)],
                            is_doubtful(failure) ? ", with low confidence" : "");
    if (cause == CAUSE_NONPORTABLE_CODE)
        return "The test relies on undefined or unspecified behaviour";
    if (!summary)
        return cause == CAUSE_UNDETERMINED ? "Not yet diagnosed" : "The flags permit the change";
    const char *end = strstr(summary, ". ");
    return arena_copy(arena, summary,
                      end ? (size_t)(end - summary) : strlen(summary) - text_ends(summary, "."));
}

static const char *link_of(const struct reproducer *test)
{
    return test->citations.count ? test->citations.items[0].url : NULL;
}

/* GCC ends its message with "in FUNCTION, at FILE:LINE". A mere signal says nothing of the place.
 */
static const char *crash_place(const struct suite_failure *failure)
{
    const char *summary = failure->diagnosis ? failure->diagnosis->summary : NULL;
    const char *message = summary ? strstr(summary, "internal compiler error: ") : NULL;

    return message ? strstr(message, ", at ") : NULL;
}

struct group_member {
    size_t leader; /* the first failure that is known to have its cause */
    size_t rank;   /* of its cause and kind */
    const char *kind;
};

static size_t leader_of(const struct group_member *members, size_t i)
{
    while (members[i].leader != i)
        i = members[i].leader;
    return i;
}

/* Joins the failure with the first one of its kind that had the same sign. */
static void join(struct arena *arena, struct map *first_by_sign, struct group_member *members,
                 size_t i, const char *sign)
{
    const char *key = arena_printf(arena, "%zu %s %s", members[i].rank, members[i].kind, sign);
    const struct group_member *first = map_get(first_by_sign, key);

    if (!first) {
        map_put(arena, first_by_sign, key, &members[i]);
        return;
    }
    size_t a = leader_of(members, (size_t)(first - members)), b = leader_of(members, i);
    members[a > b ? a : b].leader = a < b ? a : b;
}

static bool is_cured_by(const struct suite_failure *failure, struct strlist flags)
{
    for (size_t i = 0; failure->diagnosis && i < failure->diagnosis->workarounds.count; i++)
        if (strlist_equal(failure->diagnosis->workarounds.items[i], flags))
            return true;
    return false;
}

static struct strlist common_cure(const struct suite_failure *failures,
                                  const struct cause_group *group)
{
    const struct diagnosis *first = failures[group->members.items[0]].diagnosis;

    for (size_t w = 0; first && w < first->workarounds.count; w++) {
        size_t cured = 0;

        for (size_t i = 0; i < group->members.count; i++)
            cured += is_cured_by(&failures[group->members.items[i]], first->workarounds.items[w]);
        if (cured == group->members.count)
            return first->workarounds.items[w];
    }
    return (struct strlist){0};
}

struct ranked_group {
    struct cause_group group;
    size_t rank;
    const char *cure, *first_id;
};

static int by_kind_and_cure(const void *a, const void *b)
{
    const struct ranked_group *left = a, *right = b;
    int order = (left->rank > right->rank) - (left->rank < right->rank);

    order = order ? order : strcmp(left->group.kind, right->group.kind);
    order = order ? order : !*left->cure - !*right->cure;
    order = order ? order : strcmp(left->cure, right->cure);
    return order ? order : strcmp(left->first_id, right->first_id);
}

static struct group_member *members_of(struct arena *arena, const struct suite_failure *failures,
                                       size_t count)
{
    struct group_member *members = ARENA_ARRAY(arena, struct group_member, count);
    struct map first_by_sign = {0};

    for (size_t i = 0; i < count; i++) {
        const struct suite_failure *failure = &failures[i];
        const struct diagnosis *diagnosis = failure->diagnosis;
        enum cause cause = suite_failure_cause(failure);
        bool is_bug = cause == CAUSE_TOOLCHAIN_BUG;

        members[i] = (struct group_member){
            i, is_bug ? bug_kind_of(failure) : BUG_KIND_COUNT + (size_t)(CAUSE_COUNT - cause),
            kind_of(arena, failure)};
        if (!is_bug)
            join(arena, &first_by_sign, members, i,
                 diagnosis && diagnosis->workarounds.count
                     ? strlist_join(arena, diagnosis->workarounds.items[0], " ")
                     : "");
        if (is_bug && link_of(failure->test))
            join(arena, &first_by_sign, members, i, link_of(failure->test));
        if (is_bug && crash_place(failure))
            join(arena, &first_by_sign, members, i, crash_place(failure));
    }
    return members;
}

struct cause_groups cause_groups_of(struct arena *arena, const struct suite_failure *failures,
                                    size_t count)
{
    const struct group_member *members = members_of(arena, failures, count);
    size_t *places = ARENA_ARRAY(arena, size_t, count); /* in `ranked`, for each leader */
    LIST(struct ranked_group) ranked = {0};
    struct cause_groups groups = {0};

    for (size_t i = 0; i < count; i++) {
        size_t leader = leader_of(members, i);

        if (leader == i) {
            places[i] = ranked.count;
            *LIST_PUSH(arena, &ranked) = (struct ranked_group){
                {suite_failure_cause(&failures[i]), members[i].kind, is_doubtful(&failures[i])},
                members[i].rank,
                .first_id = failures[i].test->id};
        }
        struct cause_group *group = &ranked.items[places[leader]].group;
        *LIST_PUSH(arena, &group->members) = i;
        if (group->cause == CAUSE_TOOLCHAIN_BUG && !group->link)
            group->link = link_of(failures[i].test);
    }
    for (size_t i = 0; i < ranked.count; i++) {
        ranked.items[i].group.cure = common_cure(failures, &ranked.items[i].group);
        ranked.items[i].cure = strlist_join(arena, ranked.items[i].group.cure, " ");
    }
    LIST_SORT(&ranked, by_kind_and_cure);
    for (size_t i = 0; i < ranked.count; i++)
        *LIST_PUSH(arena, &groups.all) = ranked.items[i].group;
    return groups;
}
