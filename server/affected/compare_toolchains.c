#include "server/affected/compare_toolchains.h"

#include "server/affected/inquiry.h"

static bool bites(const struct setup_verdict *verdict)
{
    return verdict->group == GROUP_AFFECTED;
}

/* A permitted difference is no bug. */
static bool passed(const struct setup_verdict *verdict)
{
    return verdict->group == GROUP_PERMITTED || verdict->group >= GROUP_PASSED_NEARBY;
}

static bool passed_where_it_fails(const struct setup_verdict *clean,
                                  const struct setup_verdict *failing)
{
    const struct inquiry *own = clean->inquiries[0], *other = failing->inquiries[0];

    if (!passed(clean))
        return false;
    if (clean->group == GROUP_NOT_AFFECTED && own->setup->asked->has_flags)
        return true;
    /* Its nearest runs failed, and it is only a workaround among the flags that spares it. */
    if (clean->outcome > OUTCOME_DIFFERS)
        return false;
    for (size_t at = 0; at < own->runs.count;) {
        struct run_list runs = nearest_of_line(own, &at);
        bool all_pass = true;

        FOR_EACH (run, runs)
            all_pass &= run->outcome <= OUTCOME_DIFFERS;
        FOR_EACH (run, other->deciding)
            if (all_pass && run_fails(run) && flag_lines_are_same(run->line, runs.items[0].line))
                return true;
    }
    return false;
}

enum bug_change compare_verdicts(const struct setup_verdict *from, const struct setup_verdict *to)
{
    if (bites(from) && bites(to))
        return BUG_IN_BOTH;
    if (bites(from))
        return passed_where_it_fails(to, from) ? BUG_FIXED : BUG_UNTESTED;
    if (bites(to))
        return passed_where_it_fails(from, to) ? BUG_NEW : BUG_UNTESTED;
    if (from->group == GROUP_CONDITIONAL || to->group == GROUP_CONDITIONAL)
        return BUG_CONDITIONAL;
    return passed(from) && passed(to) ? BUG_IN_NEITHER : BUG_UNTESTED;
}
