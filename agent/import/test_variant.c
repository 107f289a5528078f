#include "agent/import/test_variant.h"

#include <string.h>

#include "common/base/text.h"
#include "common/flags/allow_list.h"

/* Tests of threads and of libstdc++ run longest. A test that asks about more CPU features than this
 * chooses among them, and has something to test on any CPU. */
enum { LIBRARY_TIMEOUT_S = 30, GUARDING_FEATURES_MAX = 2 };

/* These only steer what the compiler prints or checks of itself, and another may not know them. */
#define ONLY_FOR_MESSAGES                                                                          \
    "-fdump* -fcompare-debug* -fno-compare-debug --save-temps -d[apAP] -fchecking* -fno-checking " \
    "-ftrack-macro-expansion* -fno-show-column"
/* Flags without effect on the code that still decide whether a test builds, or may crash it. */
#define KEPT_ALL_THE_SAME "-w -Wno-* -pedantic -pedantic-errors -g -g[0-3]"

struct sorted_flags {
    struct strlist libraries;
    bool openmp;
};

/* Moves what a manifest has a field for to `sorted`, and the rest to `kept`. */
static bool sort_flags(struct arena *arena, struct strlist words, struct sorted_flags *sorted,
                       struct strlist *kept, struct omission *omission)
{
    struct flag_list flags = flags_parse(arena, words);

    FOR_EACH (flag, flags) {
        bool is_idle = flag->class == FLAG_NO_EFFECT && !(flag->traits & FLAG_SEARCH_PATH) &&
                       !text_matches(flag->text, "-ffile-prefix-map=* -fmacro-prefix-map=*");

        if (text_matches(flag->text, ONLY_FOR_MESSAGES) ||
            (is_idle && !text_matches(flag->text, KEPT_ALL_THE_SAME)))
            continue;
        if (text_equal(flag->text, "-fopenmp"))
            sorted->openmp = true;
        else if (text_equal(flag->name, "-l") && flag->value)
            strlist_add_unique(arena, &sorted->libraries, flag->value);
        else if (flags_allowed(flag->words, NULL))
            strlist_extend(arena, kept, flag->words);
        else
            return omit(omission, OMITTED_OPTION, flag->text);
    }
    return true;
}

/* The features that the text asks __builtin_cpu_supports() about. */
static struct strlist features_asked(struct arena *arena, const char *text)
{
    static const char call[] = "__builtin_cpu_supports";
    struct strlist features = {0};

    while ((text = strstr(text, call))) {
        text += strlen(call);
        text += strspn(text, " \t(");
        if (*text == '"')
            strlist_add_unique(arena, &features,
                               arena_copy(arena, text + 1, strcspn(text + 1, "\"\n")));
    }
    return features;
}

/* Most x86 tests return 0 at once on a CPU that lacks their feature, which must not count as a
 * pass. The feature shows in an option, in a header such as avx2-check.h, or in a call. */
static struct strlist features_needed(struct arena *arena, const struct test_build *build,
                                      const struct test_files *files)
{
    struct test_target target = build->target;
    struct strlist asked = features_asked(arena, files->all.items[0].data);

    target.isa = strlist_clone(arena, target.isa);
    for (size_t i = 0; i < build->options.count; i++)
        if (text_starts(build->options.items[i], "-m"))
            target_need_x86_feature(arena, &target, build->options.items[i] + strlen("-m"));
    for (size_t i = 0; i < files->all.count; i++) {
        char *name = arena_strdup(arena, files->all.items[i].path);

        if (!text_ends(name, "-check.h"))
            continue;
        *strchr(name, '-') = '\0';
        if (strchr(name, '_'))
            *strchr(name, '_') = '.';
        target_need_x86_feature(arena, &target, name);
    }
    for (size_t i = 0; asked.count <= GUARDING_FEATURES_MAX && i < asked.count; i++)
        target_need_x86_feature(arena, &target, asked.items[i]);
    strlist_sort(&target.isa);
    return target.isa;
}

static void set_list(json_t *object, const char *key, struct strlist list)
{
    if (list.count)
        json_object_set_new(object, key, json_from_strlist(list));
}

static void add_step(json_t *steps, enum step_kind kind, struct strlist sources,
                     struct strlist flags)
{
    json_t *step = json_pack("{s:s}", "kind", step_kind_names[kind]);

    set_list(step, "sources", sources);
    set_list(step, "flags", flags);
    json_array_append_new(steps, step);
}

static json_t *encode_skip_rules(const struct test_build *build)
{
    json_t *rules = json_array();

    for (size_t r = 0; r < build->skip_rules.count; r++) {
        const struct skip_rule *rule = &build->skip_rules.items[r];
        json_t *json = json_object(), *unless = json_array();

        set_list(json, "flags", rule->flags);
        for (size_t i = 0; i < rule->unless.count; i++)
            json_array_append_new(unless, json_from_strlist(rule->unless.items[i]));
        if (rule->unless.count)
            json_object_set(json, "unless", unless);
        json_decref(unless);
        json_array_append_new(rules, json);
    }
    return rules;
}

static void set_run(json_t *json, const struct test_driver *driver, const struct test_build *build)
{
    double timeout_s = build->timeout_factor * (driver->traits & (DRIVER_OPENMP | DRIVER_LIBSTDCXX)
                                                    ? LIBRARY_TIMEOUT_S
                                                    : TIMEOUT_S_DEFAULT);

    if (build->skip_rules.count)
        json_object_set_new(json, "skip_if", encode_skip_rules(build));
    set_list(json, "environment", build->environment);
    if (build->should_fail)
        json_object_set_new(json, "should_fail", json_true());
    json_set_text(json, "output_pattern", build->output_pattern);
    if (timeout_s > TIMEOUT_S_DEFAULT)
        json_object_set_new(
            json, "timeout_s",
            json_integer(timeout_s < TIMEOUT_S_MAX ? (json_int_t)timeout_s : TIMEOUT_S_MAX));
}

json_t *test_variant_encode(struct arena *arena, const struct test_driver *driver,
                            const struct test_build *build, const struct test_files *files,
                            struct omission *omission)
{
    struct sorted_flags sorted = {.openmp = driver->traits & DRIVER_OPENMP};
    struct strlist defaults = {0}, options = {0}, names = {0};

    if (!sort_flags(arena, strlist_words(arena, driver->always), &sorted, &defaults, omission) ||
        !sort_flags(arena, build->defaults, &sorted, &defaults, omission) ||
        !sort_flags(arena, build->options, &sorted, &options, omission))
        return NULL;
    /* DejaGnu links every test with it, as the other languages' drivers do unasked. */
    if (build->target.language == LANGUAGE_C)
        strlist_add_unique(arena, &sorted.libraries, "m");
    for (size_t i = 0; i < files->all.count; i++)
        strlist_add(arena, &names, files->all.items[i].path);

    json_t *json = json_object(), *steps = json_array();
    if (files->support.count)
        add_step(steps, STEP_OBJECTS, files->support, STRLIST("-w"));
    add_step(steps, STEP_PROGRAM, files->units, options);
    set_list(json, "sources", names);
    set_list(json, "default_flags", defaults);
    json_object_set_new(json, "build", steps);
    set_list(json, "libraries", sorted.libraries);
    if (sorted.openmp)
        json_object_set_new(json, "openmp", json_true());
    set_list(json, "isa", features_needed(arena, build, files));
    set_list(json, "data", files->data);
    set_run(json, driver, build);
    return json;
}
