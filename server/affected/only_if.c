/* The conditions under which a failure holds, where a question leaves them open. */
#include <string.h>

#include "common/base/text.h"
#include "server/affected/inquiry.h"

enum { NAMED_VALUES_MAX = 4 };

bool factor_is_blamed(const struct inquiry *inquiry, const struct factor *factor)
{
    static const char *const names[COMPONENT_COUNT] = {
        [COMPONENT_ASSEMBLER] = "assembler_version",
        [COMPONENT_LINKER] = "linker_version",
        [COMPONENT_RUNTIME] = "*_runtime_version lib[cm]_version",
    };
    const struct variant *variant = inquiry->revision->input.variant;
    const char *blamed = names[variant->reproducer->component];

    return blamed && text_matches(factor->name, blamed) && factor_applies(factor, variant);
}

/* The runs that pass, and that no condition so far accounts for. */
struct separation {
    const struct inquiry *inquiry;
    struct run_list failures, passes;
    struct strlist conditions;
    bool settled;
};

static const char *name_values(const struct separation *s, const struct factor *factor)
{
    struct arena *arena = s->inquiry->view->arena;
    struct strlist names = {0};

    FOR_EACH (run, s->failures)
        if (names.count <= NAMED_VALUES_MAX)
            strlist_add_unique(arena, &names, quote_value(s->inquiry, run, factor));
    if (names.count > NAMED_VALUES_MAX)
        names.items[NAMED_VALUES_MAX] = "others";
    return strlist_join(arena, names, " or ");
}

/* Returns whether any pass has a value of the factor that no failure has. Those are then dropped.
 */
static bool drop_passes_by(struct separation *s, const struct factor *factor)
{
    const struct view *view = s->inquiry->view;
    struct map failing = {0};
    size_t kept = 0, before = s->passes.count;

    if (!before)
        return false;
    FOR_EACH (run, s->failures)
        map_put(view->arena, &failing, run_value(view, run, factor), s);
    /* A value that a report lacks may be any. */
    if (map_get(&failing, ""))
        return false;
    FOR_EACH (run, s->passes)
        if (!*run_value(view, run, factor) || map_get(&failing, run_value(view, run, factor)))
            s->passes.items[kept++] = *run;
    s->passes.count = kept;
    return kept < before;
}

static void separate_by(struct separation *s, const struct factor *factor)
{
    if (!drop_passes_by(s, factor))
        return;
    strlist_add(s->inquiry->view->arena, &s->conditions, name_values(s, factor));
    s->settled |=
        setup_values(s->inquiry->setup, factor).count && factor != factor_find("compiler_version");
}

static void separate_by_features(struct separation *s)
{
    struct arena *arena = s->inquiry->view->arena;
    feature_set needed = ~0u;
    size_t kept = 0;

    FOR_EACH (run, s->failures)
        needed &= run->line->target.features;
    FOR_EACH (run, s->passes)
        if (!(needed & ~run->line->target.features))
            s->passes.items[kept++] = *run;
    if (kept < s->passes.count)
        strlist_add(arena, &s->conditions,
                    arena_printf(arena, "a CPU with %s", features_describe(arena, needed)));
    s->passes.count = kept;
}

/* Tools travel together, so the likelier causes are tried first. */
bool conditions_that_separate(const struct inquiry *inquiry, struct run_list runs,
                              struct strlist *conditions, bool *settled)
{
    static const char *const others[] = {"compiler_version", "compiler_build",   "gpu_arch", "gpu",
                                         "microarch",        "assembler_version"};
    struct separation s = {inquiry};

    FOR_EACH (run, runs)
        *LIST_PUSH(inquiry->view->arena, run_fails(run) ? &s.failures : &s.passes) = *run;
    /* A program may run with any number of threads, so that is no condition. */
    drop_passes_by(&s, factor_find("threads"));
    for (const struct factor *factor = factors; factor < factors + factor_count; factor++)
        if (factor_is_blamed(inquiry, factor))
            separate_by(&s, factor);
    if (!inquiry->setup->line.target.known)
        separate_by_features(&s);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        separate_by(&s, factor_find(others[i]));
    *conditions = s.conditions;
    *settled = s.settled;
    return !s.passes.count;
}

/* The year of the C++ standard that a compiler takes unasked, less 2000. */
static int default_cxx_standard(const struct tool *compiler)
{
    const char *first_with_17 = text_equal(compiler->family, "gcc") ? "11" : "16";

    return compiler->version && version_compare(compiler->version, first_with_17) >= 0 ? 17 : 14;
}

static bool has_openmp(struct flag_list flags)
{
    bool on = false;

    for (size_t i = 0; i < flags.count; i++) {
        on |= text_matches(flags.items[i].text, "-fopenmp -fopenmp=* -[fq]*openmp -mp -mp=*");
        on &= !text_ends(flags.items[i].text, "no-openmp");
    }
    return on;
}

/* Whether the setup does what the flag does, without naming it. */
static bool is_implied(const struct inquiry *inquiry, const struct flag *flag,
                       struct flag_list asked)
{
    const struct flag_line *line = &inquiry->setup->line;
    feature_set features = 0;
    int64_t standard;

    if (features_apply(&features, flag->text) && features)
        return !line->target.known || !(features & ~line->target.features);
    if (text_starts(flag->text, "-std=c++") &&
        text_to_number(flag->text + strlen("-std=c++"), 0, 99, &standard))
        return standard % 98 <= default_cxx_standard(&inquiry->setup->asked->toolchain.compiler);
    if (text_starts(flag->text, "-fopenmp"))
        return has_openmp(asked);
    return flag->class == FLAG_NO_EFFECT || flag->class == FLAG_PROGRAM;
}

struct strlist missing_flags(const struct inquiry *inquiry, const char **overridden)
{
    struct arena *arena = inquiry->view->arena;
    const struct variant *variant = inquiry->revision->input.variant;
    struct strlist required = strlist_clone(arena, variant->required_flags), missing = {0};

    if (variant->openmp || variant->offload)
        strlist_add(arena, &required, "-fopenmp");
    if (!required.count)
        return missing;
    struct flag_list needed = flags_parse(arena, required);
    struct flag_list asked = flags_parse(arena, inquiry->setup->line.words);
    FOR_EACH (flag, needed) {
        const char *own = NULL;

        for (size_t i = 0; i < asked.count; i++)
            if (text_equal(asked.items[i].setting, flag->setting))
                own = asked.items[i].text;
        if (own && !text_equal(own, flag->text) && text_starts(own, "-std="))
            *overridden = flag->text;
        else if (!text_equal(own, flag->text) && !is_implied(inquiry, flag, asked))
            strlist_extend(arena, &missing, flag->words);
    }
    return missing;
}
