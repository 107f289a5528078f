/* What the agents' experiments say of flags that nobody has run: which part of a line makes a
 * failure, and which flags avoid it. */
#include "common/base/text.h"
#include "server/affected/inquiry.h"
#include "server/store/records.h"

enum { DIAGNOSES_MAX = 12, WORKAROUNDS_SHOWN_MAX = 6 };

static struct flag_line read_flags(const struct inquiry *inquiry, struct strlist words,
                                   struct target cpu)
{
    return flag_line_read(inquiry->view->arena, inquiry->setup->family, words, cpu);
}

/* Contraction is on by default, so every line has it. A failure needs it only if it is a permitted
 * difference, in code that has the instructions. */
static struct flag_line as_trigger(struct flag_line line, enum outcome outcome)
{
    if (outcome != OUTCOME_DIFFERS || !line.target.features)
        line.permits &= ~PERMIT_BIT(PERMIT_CONTRACT);
    return line;
}

static struct id_list failing_toolchains(const struct inquiry *inquiry)
{
    struct id_list ids = {0};

    FOR_EACH (run, inquiry->runs) {
        uint32_t id = run->members[DIMENSION_TOOLCHAIN]->id;

        if (run_fails(run) && (!ids.count || ids.items[ids.count - 1] != id))
            *LIST_PUSH(inquiry->view->arena, &ids) = id;
    }
    return ids;
}

struct diagnosed_runs inquiry_diagnoses(struct inquiry *inquiry)
{
    struct arena *arena = inquiry->view->arena;

    if (inquiry->diagnoses)
        return *inquiry->diagnoses;
    inquiry->diagnoses = ARENA_NEW(arena, struct diagnosed_runs);
    struct id_list toolchains = failing_toolchains(inquiry);
    if (!toolchains.count)
        return *inquiry->diagnoses;

    struct diagnosis_records records =
        record_toolchain_diagnoses(inquiry->view, inquiry->revision->id, toolchains, DIAGNOSES_MAX);
    for (size_t i = 0; i < records.count; i++) {
        const struct diagnosis_record *record = &records.items[i];
        const struct member *environment = record->members[DIMENSION_ENVIRONMENT];
        const struct flag_line *line =
            line_of_build(inquiry->source, record->members[DIMENSION_BUILD], environment);
        struct strlist least = record->diagnosis.minimal_flags;

        if (!line || (inquiry->trusted_only && !environment->trusted))
            continue;
        if (!environment->trusted && !may_quote_flags(least))
            least.count = 0;
        struct flag_line trigger =
            as_trigger(read_flags(inquiry, least, line->target), record->ids[DIMENSION_OUTCOME]);
        *LIST_PUSH(arena, inquiry->diagnoses) =
            (struct diagnosed_run){line, trigger, &record->diagnosis, environment};
    }
    return *inquiry->diagnoses;
}

static bool has_trigger(const struct flag_line *line, const struct diagnosed_run *diagnosed)
{
    return flag_line_meets(line, &diagnosed->trigger, diagnosed->line);
}

/* The setup's line, where flags or a target that it leaves open are taken to be the run's. */
static struct flag_line line_beside(const struct inquiry *inquiry, const struct flag_line *run)
{
    struct flag_line line = inquiry->setup->asked->has_flags ? inquiry->setup->line : *run;

    if (!line.target.known)
        line.target = run->target;
    return line;
}

static bool is_believed(const struct diagnosed_run *diagnosed, struct strlist workaround)
{
    return workaround.count && (diagnosed->environment->trusted || may_quote_flags(workaround));
}

static bool adds_workaround(const struct inquiry *inquiry, const struct flag_line *run,
                            struct strlist flags)
{
    struct flag_line workaround = read_flags(inquiry, flags, inquiry->setup->cpu);

    return flag_line_has(&inquiry->setup->line, &workaround) && !flag_line_has(run, &workaround);
}

struct strlist workaround_in_setup(struct inquiry *inquiry, const struct flag_line *run)
{
    const struct reproducer *reproducer = inquiry->revision->input.variant->reproducer;
    struct diagnosed_runs all = inquiry_diagnoses(inquiry);

    for (size_t i = 0; i < all.count; i++) {
        for (size_t k = 0; k < all.items[i].diagnosis->workarounds.count; k++) {
            struct strlist flags = all.items[i].diagnosis->workarounds.items[k];

            if (is_believed(&all.items[i], flags) && has_trigger(run, &all.items[i]) &&
                adds_workaround(inquiry, run, flags))
                return flags;
        }
    }
    for (size_t i = 0; i < reproducer->remedies.count; i++) {
        const struct remedy *remedy = &reproducer->remedies.items[i];

        if (compilers_include(remedy->compilers, inquiry->setup->family) &&
            adds_workaround(inquiry, run, remedy->flags))
            return remedy->flags;
    }
    return (struct strlist){0};
}

bool setup_has_cause(struct inquiry *inquiry, const struct counted_run *failure)
{
    struct flag_line line = line_beside(inquiry, failure->line);
    struct flag_line whole = as_trigger(*failure->line, failure->outcome);
    struct diagnosed_runs all = inquiry_diagnoses(inquiry);
    bool explained = false;

    for (size_t i = 0; i < all.count; i++) {
        if (!all.items[i].trigger.words.count || !has_trigger(failure->line, &all.items[i]))
            continue;
        if (has_trigger(&line, &all.items[i]))
            return true;
        explained = true;
    }
    /* The caller has found the levels alike. */
    whole.level = line.level;
    return !explained && flag_line_meets(&line, &whole, &whole);
}

const struct diagnosed_run *trigger_beyond(struct inquiry *inquiry, const struct flag_line *pass)
{
    struct diagnosed_runs all = inquiry_diagnoses(inquiry);

    for (size_t i = 0; i < all.count; i++)
        if (has_trigger(&inquiry->setup->line, &all.items[i]) && !has_trigger(pass, &all.items[i]))
            return &all.items[i];
    return NULL;
}

/* Whether the setup's flags with these added make the same code as a line that misbehaves. */
static bool is_seen_to_fail(const struct inquiry *inquiry, struct strlist added)
{
    const struct resolved_setup *setup = inquiry->setup;
    struct flag_line line = read_flags(
        inquiry, strlist_concat(inquiry->view->arena, setup->line.words, added), setup->cpu);

    for (size_t at = 0; setup->asked->has_flags && at < inquiry->runs.count;) {
        struct run_list runs = nearest_of_line(inquiry, &at);

        FOR_EACH (run, runs)
            if (run_fails(run) && !flag_line_distance(&line, run->line))
                return true;
    }
    return false;
}

static void add_workaround(const struct inquiry *inquiry, struct seen_workarounds *workarounds,
                           struct seen_workaround workaround, int64_t machine)
{
    struct arena *arena = inquiry->view->arena;
    size_t at = 0;

    while (at < workarounds->count &&
           !strlist_equal(workarounds->items[at].flags, workaround.flags))
        at++;
    if (at == workarounds->count) {
        if (at == WORKAROUNDS_SHOWN_MAX || is_seen_to_fail(inquiry, workaround.flags))
            return;
        *LIST_PUSH(arena, workarounds) = workaround;
    }
    strlist_add_unique(arena, &workarounds->items[at].machines,
                       arena_printf(arena, "%lld", (long long)machine));
}

static bool only_differs(const struct inquiry *inquiry)
{
    FOR_EACH (run, inquiry->deciding)
        if (run->outcome > OUTCOME_DIFFERS)
            return false;
    return true;
}

/* A bug has one cause, so its workaround holds wherever the cause does. A permitted difference
 * gains a further cause from each further permit or instruction set. */
static bool workaround_carries_over(const struct inquiry *inquiry, const struct flag_line *avoided)
{
    struct flag_line line = line_beside(inquiry, avoided);

    return !only_differs(inquiry) || flag_line_rounds_alike(&line, avoided);
}

static void add_diagnosed_workarounds(struct inquiry *inquiry, struct seen_workarounds *workarounds)
{
    struct arena *arena = inquiry->view->arena;
    struct diagnosed_runs all = inquiry_diagnoses(inquiry);

    FOR_EACH (d, all) {
        struct flag_line line = line_beside(inquiry, d->line);

        if (!has_trigger(&line, d) || !workaround_carries_over(inquiry, d->line))
            continue;
        for (size_t k = 0; k < d->diagnosis->workarounds.count; k++)
            if (is_believed(d, d->diagnosis->workarounds.items[k]))
                add_workaround(inquiry, workarounds,
                               (struct seen_workaround){
                                   d->diagnosis->workarounds.items[k],
                                   quote_flags(arena, d->line->words, d->environment->trusted)},
                               d->environment->machine);
    }
}

/* Whether each of the flags turns something off. Others, such as -march, avoid it by accident. */
static bool only_restrain(struct arena *arena, struct strlist words)
{
    struct flag_list flags = flags_parse(arena, words);

    for (size_t i = 0; i < flags.count; i++)
        if (!flags.items[i].revokes && !text_matches(flags.items[i].text, "-[fm]no-*"))
            return false;
    return flags.count > 0;
}

/* A line that passes, and is a failing one with more flags. */
static void add_run_workarounds(struct inquiry *inquiry, const struct counted_run *failure,
                                struct seen_workarounds *workarounds)
{
    struct arena *arena = inquiry->view->arena;

    for (size_t at = 0; at < inquiry->runs.count;) {
        struct run_list runs = nearest_of_line(inquiry, &at);
        const struct flag_line *other = runs.items[0].line;
        struct strlist added = strlist_without(arena, other->words, failure->line->words);
        bool avoided = other->words.count == failure->line->words.count + added.count &&
                       text_equal(other->target.name, failure->line->target.name) &&
                       (runs.items[0].trusted || may_quote_flags(added));

        FOR_EACH (run, runs)
            avoided &= !run_fails(run);
        if (!avoided || !only_restrain(arena, added))
            continue;
        FOR_EACH (run, runs)
            if (run->members[DIMENSION_TOOLCHAIN] == failure->members[DIMENSION_TOOLCHAIN])
                add_workaround(
                    inquiry, workarounds,
                    (struct seen_workaround){
                        added, quote_flags(arena, failure->line->words, failure->trusted)},
                    run->members[DIMENSION_ENVIRONMENT]->machine);
    }
}

struct seen_workarounds inquiry_workarounds(struct inquiry *inquiry)
{
    struct seen_workarounds workarounds = {0};

    add_diagnosed_workarounds(inquiry, &workarounds);
    FOR_EACH (run, inquiry->deciding) {
        if (run_fails(run) && workaround_carries_over(inquiry, run->line)) {
            add_run_workarounds(inquiry, run, &workarounds);
            break;
        }
    }
    return workarounds;
}
