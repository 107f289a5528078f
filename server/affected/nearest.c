/* Judges a setup by the runs that are nearest to it: first by flags, and then by chip and tools.
 *
 * A failure carries over to other flags that keep its cause and add no workaround. A pass carries
 * over only to flags that make the same code, on the same kind of chip. */
#include <limits.h>

#include "common/base/text.h"
#include "server/affected/inquiry.h"

static void add_runs(const struct inquiry *inquiry, struct run_list *runs, struct run_list more)
{
    FOR_EACH (run, more)
        *LIST_PUSH(inquiry->view->arena, runs) = *run;
}

static const struct counted_run *first_with(struct run_list runs, bool failing)
{
    FOR_EACH (run, runs)
        if (run_fails(run) == failing)
            return run;
    return NULL;
}

static bool has_own_flags(const struct inquiry *inquiry, const struct counted_run *run)
{
    const struct flag_line *asked = &inquiry->setup->line;

    return text_equal(asked->text, run->line->text) &&
           (!asked->native ||
            (!leaves_cpu_open(inquiry) && place_distance(inquiry, run) < OTHER_CHIP &&
             (!asked->target.known || asked->target.features == run->line->target.features)));
}

/* 0 for the setup's own flags, and 1 for others that make the same code. */
static unsigned line_distance(const struct inquiry *inquiry, const struct counted_run *run)
{
    if (is_other_architecture(inquiry, run))
        return LINE_FAR;
    return has_own_flags(inquiry, run) ? 0 : 1 + run->distance;
}

#define CONCLUDE(inquiry, conclusion, ...)                                                         \
    ((inquiry)->group = (conclusion),                                                              \
     (inquiry)->reason = arena_printf((inquiry)->view->arena, __VA_ARGS__))

static const char *verb(const struct counted_run *failure)
{
    return failure->outcome == OUTCOME_DIFFERS ? "gave other, permitted values" : "misbehaved";
}

static bool has_one_line(struct run_list runs)
{
    return runs.items[0].line == runs.items[runs.count - 1].line;
}

/* The deciding runs have a failure that the setup's flags would have too. */
static void judge_failures(struct inquiry *inquiry, const struct counted_run *failure)
{
    bool settled, separated = conditions_that_separate(inquiry, inquiry->deciding,
                                                       &inquiry->only_if, &settled);
    const char *run = describe_run(inquiry, failure);

    inquiry->group = GROUP_AFFECTED;
    if (!separated)
        inquiry->only_if.count = 0;
    if (place_distance(inquiry, failure) >= OTHER_BLAMED_TOOL || (separated && settled) ||
        (!separated && !has_one_line(inquiry->deciding))) {
        inquiry->only_if.count = 0;
        CONCLUDE(inquiry, GROUP_SUSPECTED,
                 "It %s with this compiler and %s, but that does not settle it for your setup.",
                 verb(failure), run);
    } else if (inquiry->only_if.count) {
        CONCLUDE(inquiry, GROUP_CONDITIONAL,
                 "It %s with this compiler and %s, and passed otherwise.", verb(failure), run);
    } else if (!inquiry->exact) {
        CONCLUDE(inquiry, GROUP_AFFECTED,
                 "It %s with this compiler and %s, which is the nearest setup that was run.",
                 verb(failure), run);
    }
}

static void judge_near_failures(struct inquiry *inquiry, const struct counted_run *failure,
                                unsigned distance)
{
    struct arena *arena = inquiry->view->arena;
    struct strlist workaround =
        distance > 1 ? workaround_in_setup(inquiry, failure->line) : (struct strlist){0};

    if (workaround.count)
        CONCLUDE(inquiry, GROUP_PASSED_NEARBY,
                 "It %s with this compiler and %s, but your flags have %s, which is a workaround "
                 "for it.",
                 verb(failure), describe_run(inquiry, failure),
                 strlist_join(arena, workaround, " "));
    else if (distance > 1 && !setup_has_cause(inquiry, failure))
        CONCLUDE(inquiry, GROUP_SUSPECTED,
                 "It %s with this compiler and %s, and your flags lack some of that.",
                 verb(failure), describe_run(inquiry, failure));
    else
        judge_failures(inquiry, failure);
}

/* Of the lines that have a trigger, the one that is nearest to the setup's in all but its level. */
static struct run_list nearest_with_trigger(const struct inquiry *inquiry,
                                            const struct diagnosed_run *diagnosed)
{
    struct flag_line asked = inquiry->setup->line;
    struct run_list nearest = {0};
    unsigned least = UINT_MAX;

    asked.level = diagnosed->line->level;
    for (size_t at = 0; at < inquiry->runs.count;) {
        struct run_list runs = nearest_of_line(inquiry, &at);
        unsigned distance = flag_line_distance(&asked, runs.items[0].line);

        if (distance < least &&
            flag_line_meets(runs.items[0].line, &diagnosed->trigger, diagnosed->line)) {
            least = distance;
            nearest = runs;
        }
    }
    return nearest;
}

/* Returns false if the setup adds nothing to the passing line that is known to make it fail. */
static bool judge_by_trigger(struct inquiry *inquiry, const struct counted_run *pass)
{
    const struct diagnosed_run *diagnosed = trigger_beyond(inquiry, pass->line);

    if (!diagnosed)
        return false;
    struct run_list runs = nearest_with_trigger(inquiry, diagnosed);
    const struct counted_run *failure = first_with(runs, true);
    if (!failure || workaround_in_setup(inquiry, failure->line).count)
        return false;
    inquiry->deciding = runs;
    judge_failures(inquiry, failure);
    if (inquiry->group == GROUP_AFFECTED)
        CONCLUDE(inquiry, GROUP_AFFECTED,
                 "It %s with this compiler and %s. A diagnosis narrowed that to %s, which your "
                 "flags amount to.",
                 verb(failure), describe_run(inquiry, failure),
                 strlist_join(inquiry->view->arena, diagnosed->trigger.words, " "));
    return true;
}

static void judge_passes(struct inquiry *inquiry, const struct counted_run *pass, unsigned distance)
{
    unsigned place = place_distance(inquiry, pass);

    if (distance > 1 && judge_by_trigger(inquiry, pass))
        return;
    if (leaves_cpu_open(inquiry))
        CONCLUDE(inquiry, GROUP_PASSED_NEARBY,
                 "It passed with the nearest flags that were run, but yours make other code for "
                 "each CPU. Give your CPU for an answer.");
    else if (distance > 1 || place >= OTHER_CHIP)
        CONCLUDE(inquiry, GROUP_PASSED_NEARBY,
                 "It passed with this compiler and %s, but nobody has run it with your setup.",
                 describe_run(inquiry, pass));
    else if (!inquiry->exact)
        CONCLUDE(inquiry, GROUP_NOT_AFFECTED,
                 "It passed with this compiler and %s, which differs from your setup in nothing "
                 "that bears on it.",
                 describe_run(inquiry, pass));
    else
        inquiry->group = GROUP_NOT_AFFECTED;
}

/* No run is near, so only a failure that needs no optimization carries over. */
static void judge_from_afar(struct inquiry *inquiry, struct run_list all)
{
    const struct counted_run *failure = first_with(all, true);
    bool unoptimized = false, optimized = false;

    FOR_EACH (run, all)
        *(run->line->level == LEVEL_O0 ? &unoptimized : &optimized) = true;
    inquiry->deciding = failure ? all : (struct run_list){0};
    if (failure && unoptimized && optimized && !first_with(all, false) &&
        place_distance(inquiry, failure) < OTHER_BLAMED_TOOL)
        CONCLUDE(inquiry, GROUP_AFFECTED,
                 "It %s with this compiler and all flags that were tried, optimizing or not.",
                 verb(failure));
    else if (failure)
        CONCLUDE(inquiry, GROUP_SUSPECTED,
                 "Nobody has run it with a setup like yours, but it %s with this compiler and %s.",
                 verb(failure), describe_run(inquiry, failure));
}

/* The worst of the runs' failures. */
static const struct counted_run *worst_of(struct run_list runs)
{
    FOR_EACH (run, runs)
        if (run->outcome > OUTCOME_DIFFERS)
            return run;
    return first_with(runs, true);
}

static void decide_for_flags(struct inquiry *inquiry)
{
    unsigned least = UINT_MAX;
    struct run_list all = {0};

    for (size_t at = 0; at < inquiry->runs.count;) {
        const struct counted_run *next = &inquiry->runs.items[at];

        if (least < LINE_FAR && next->distance >= least &&
            !text_equal(next->line->text, inquiry->setup->line.text)) {
            at++;
            continue;
        }
        struct run_list runs = nearest_of_line(inquiry, &at);
        unsigned distance = line_distance(inquiry, runs.items);

        if (distance < least)
            inquiry->deciding.count = 0;
        if (distance <= least) {
            least = distance;
            add_runs(inquiry, &inquiry->deciding, runs);
        }
        add_runs(inquiry, &all, runs);
    }
    const struct counted_run *failure = worst_of(inquiry->deciding);
    inquiry->exact = !least && place_distance(inquiry, inquiry->deciding.items) < PLACE_OTHER;
    if (least >= LINE_FAR)
        judge_from_afar(inquiry, all);
    else if (failure)
        judge_near_failures(inquiry, failure, least);
    else
        judge_passes(inquiry, inquiry->deciding.items, least);
}

/* Whether the setup's CPU could run a line's code. */
static bool fits_cpu(const struct inquiry *inquiry, const struct counted_run *run)
{
    struct target cpu = inquiry->setup->cpu;

    return !is_other_architecture(inquiry, run) &&
           (!cpu.known || !(run->line->target.features & ~cpu.features));
}

static void name_failing_flags(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->view->arena;
    const struct counted_run *simplest = inquiry->deciding.items;

    FOR_EACH (run, inquiry->deciding)
        if (run->line->words.count < simplest->line->words.count)
            simplest = run;
    const char *flags = quote_flags(arena, simplest->line->words, simplest->trusted);
    strlist_add(arena, &inquiry->only_if, arena_printf(arena, "flags such as %s", flags));
}

/* The question names no flags, so the worst line decides. */
static void decide_for_any_flags(struct inquiry *inquiry)
{
    struct inquiry worst = *inquiry;
    struct run_list passes = {0};

    worst.group = GROUP_UNTESTED;
    for (size_t at = 0; at < inquiry->runs.count;) {
        struct inquiry line = *inquiry;

        line.deciding = nearest_of_line(inquiry, &at);
        const struct counted_run *failure = worst_of(line.deciding);
        if (!fits_cpu(inquiry, line.deciding.items))
            continue;
        if (!failure) {
            add_runs(inquiry, &passes, line.deciding);
            continue;
        }
        line.exact = place_distance(inquiry, failure) < PLACE_OTHER;
        judge_failures(&line, failure);
        if (line.group == GROUP_AFFECTED && failure->outcome == OUTCOME_DIFFERS)
            line.group = GROUP_PERMITTED;
        if (line.group < worst.group)
            worst = line;
        else if (line.group == worst.group && line.exact == worst.exact)
            add_runs(inquiry, &worst.deciding, line.deciding);
    }
    *inquiry = worst;
    if (passes.count && worst.group <= GROUP_CONDITIONAL)
        name_failing_flags(inquiry);
    if (worst.deciding.count || !passes.count)
        return;
    inquiry->deciding = passes;
    inquiry->exact = true;
    FOR_EACH (run, passes)
        inquiry->exact &= place_distance(inquiry, run) < PLACE_OTHER;
    if (inquiry->exact)
        inquiry->group = GROUP_NOT_AFFECTED;
    else
        CONCLUDE(inquiry, GROUP_PASSED_NEARBY,
                 "It passed with this compiler, but not all of that was with your CPU and tools.");
}

static void require_flags(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->view->arena;
    const char *overridden = NULL;
    struct strlist missing = missing_flags(inquiry, &overridden);

    if (overridden)
        CONCLUDE(inquiry, GROUP_SUSPECTED,
                 "It misbehaved with this compiler and %s, which your flags override.", overridden);
    if (overridden || !missing.count)
        return;
    const char *flags = strlist_join(arena, missing, " ");
    strlist_add(arena, &inquiry->only_if, flags);
    if (inquiry->setup->asked->has_flags && inquiry->group == GROUP_AFFECTED)
        CONCLUDE(inquiry, GROUP_CONDITIONAL,
                 "It misbehaved with this compiler and %s, but it is always built with %s too.",
                 describe_run(inquiry, worst_of(inquiry->deciding)), flags);
}

void inquiry_decide(struct inquiry *inquiry)
{
    inquiry->group = GROUP_UNTESTED;
    inquiry->runs = runs_of(inquiry->source, inquiry->versions, inquiry->trusted_only);
    if (!inquiry->runs.count)
        return;
    find_named_factors(inquiry);
    if (inquiry->setup->asked->has_flags)
        decide_for_flags(inquiry);
    else
        decide_for_any_flags(inquiry);
    if (inquiry->group > GROUP_CONDITIONAL)
        return;
    if (worst_of(inquiry->deciding)->outcome != OUTCOME_DIFFERS)
        require_flags(inquiry);
    else if (inquiry->group == GROUP_AFFECTED)
        inquiry->group = GROUP_PERMITTED;
}
