/* Holds a manifest against its sources. */
#include <string.h>

#include "agent/lint/literals.h"
#include "agent/lint/rules.h"
#include "common/base/text.h"
#include "common/protocol/catalogue.h"

#define CHECK_CALL "culprit_check"

/* One variant, as the rules see it. */
struct subject {
    struct lint *lint;
    const struct variant *variant;
    struct literal_list literals;
};

static void add_at(const struct subject *subject, enum lint_level level,
                   const struct literal *literal, const char *text)
{
    *LIST_PUSH(subject->lint->arena, &subject->lint->notes) =
        (struct lint_note){level, literal->file, literal->line, text};
}

static bool is_fortran(const struct variant *variant, const char *path)
{
    enum language language = language_of_file(path);

    if (language == LANGUAGE_NONE && !text_ends(path, ".h"))
        language = variant->language;
    return language_is_fortran(language);
}

/* Whether the literal is the name, or a stem that could grow into it, such as "lane-%d". */
static bool could_spell(const char *literal, const char *name)
{
    size_t stem = strcspn(literal, "%");
    bool grows = stem && (literal[stem] || strchr("-_.", literal[stem - 1]));

    return grows ? strncmp(literal, name, stem) == 0 : text_index(literal, &name, 1) == 0;
}

static void find_unreported_checks(const struct subject *subject)
{
    const struct variant *variant = subject->variant;

    for (size_t c = 0; c < lint_declared_checks(variant); c++) {
        const char *name = variant->checks.items[c].name;
        bool found = false;

        for (size_t i = 0; i < subject->literals.all.count && !found; i++)
            found = could_spell(subject->literals.all.items[i].text, name);
        if (!found)
            lint_add(subject->lint, LINT_WARNING,
                     "variant %s: no source seems to report the check \"%s\", and a missing value "
                     "is never a pass",
                     variant->name, name);
    }
}

static void check_report(const struct subject *subject, const struct literal *call)
{
    const struct variant *variant = subject->variant;
    const struct check *check = variant_check(variant, call->text);
    const char *suffix = call->taker + strlen(CHECK_CALL);
    int type = *suffix ? text_index(suffix + 1, value_type_names, TYPE_COUNT) : -1;
    struct arena *arena = subject->lint->arena;

    if (!check)
        add_at(subject, LINT_WARNING, call,
               arena_printf(arena, "variant %s has no check \"%s\", so nothing judges this value",
                            variant->name, call->text));
    else if (type >= 0 && type != (int)check->type)
        add_at(subject, LINT_WARNING, call,
               arena_printf(arena, "\"%s\" is reported as %s, but variant %s declares it as %s",
                            call->text, value_type_names[type], variant->name,
                            value_type_names[check->type]));
}

static void check_include(const struct subject *subject, const struct literal *include)
{
    if (strlist_has(subject->lint->folder_files, include->text) &&
        !text_starts(include->text, "culprit.") &&
        !file_set_find(subject->variant->sources, include->text))
        add_at(subject, LINT_ERROR, include,
               arena_printf(subject->lint->arena,
                            "add \"%s\" to the sources of variant %s: a build sees no other files",
                            include->text, subject->variant->name));
}

static bool is_used(const struct subject *subject, const struct file *source)
{
    const char *path = source->path;

    if (source == subject->variant->input || source == subject->variant->expected_output ||
        file_set_find(subject->variant->data, path) ||
        strlist_has(subject->variant->arguments, path))
        return true;
    for (size_t i = 0; i < subject->variant->steps.count; i++)
        if (strlist_has(subject->variant->steps.items[i].sources, path))
            return true;
    for (size_t i = 0; i < subject->literals.all.count; i++)
        if (text_equal(subject->literals.all.items[i].text, path))
            return true;
    return false;
}

static bool mentions(const struct variant *variant, const char *text)
{
    for (size_t i = 0; i < variant->sources.count; i++)
        if (strcasestr(variant->sources.items[i].data, text))
            return true;
    return false;
}

static void check_runtimes(struct lint *lint, const struct variant *variant)
{
    if (!variant->openmp &&
        (mentions(variant, "#pragma omp parallel") || mentions(variant, "!$omp parallel")))
        lint_add(lint, LINT_WARNING,
                 "variant %s: without \"openmp\": true, its parallel regions run on one thread",
                 variant->name);
    if (language_needs_gpu(variant->language) && !mentions(variant, "CULPRIT_CUDA") &&
        !mentions(variant, "culprit_skip"))
        lint_add(lint, LINT_WARNING,
                 "variant %s: pass each CUDA status through CULPRIT_CUDA or culprit_skip, or a "
                 "busy card will look like a wrong result",
                 variant->name);
}

static bool seems_opened(const struct subject *subject, const char *path)
{
    bool named = false;

    for (size_t i = 0; i < subject->literals.all.count && !looks_like_source(path); i++) {
        const struct literal *literal = &subject->literals.all.items[i];

        if (text_equal(literal->text, path) && text_equal(literal->taker, "include"))
            return false;
        named |= text_equal(literal->text, path);
    }
    return named || strlist_has(subject->variant->arguments, path);
}

static void check_file(const struct subject *subject, const struct file *source)
{
    const struct variant *variant = subject->variant;
    json_t *as_text = json_stringn(source->data, source->size);

    if (!is_used(subject, source))
        lint_add(subject->lint, LINT_WARNING, "variant %s: \"%s\" is neither compiled nor included",
                 variant->name, source->path);
    if (source != variant->input && !file_set_find(variant->data, source->path) &&
        seems_opened(subject, source->path))
        lint_add(subject->lint, LINT_WARNING,
                 "variant %s: the program can open \"%s\" only if it is listed in \"data\"",
                 variant->name, source->path);
    if (!as_text)
        lint_add(subject->lint, LINT_WARNING,
                 "\"%s\" must be saved as UTF-8 before it can be proposed", source->path);
    json_decref(as_text);
}

static void lint_variant(struct lint *lint, const struct variant *variant)
{
    struct subject subject = {.lint = lint, .variant = variant};
    struct file_set sources = variant->sources;

    for (size_t i = 0; i < sources.count; i++)
        literals_scan(lint->arena, &sources.items[i], is_fortran(variant, sources.items[i].path),
                      &subject.literals);
    for (size_t i = 0; i < subject.literals.all.count; i++) {
        const struct literal *literal = &subject.literals.all.items[i];

        if (text_equal(literal->taker, "include"))
            check_include(&subject, literal);
        else if (text_starts(literal->taker, CHECK_CALL) && literal->whole)
            check_report(&subject, literal);
    }
    for (size_t i = 0; i < sources.count; i++)
        check_file(&subject, &sources.items[i]);
    find_unreported_checks(&subject);
    check_runtimes(lint, variant);
}

void lint_sources(struct lint *lint, const struct reproducer *reproducer)
{
    for (size_t i = 0; i < reproducer->variants.count; i++)
        lint_variant(lint, &reproducer->variants.items[i]);
    for (size_t i = 0; i < lint->folder_files.count; i++) {
        const char *name = lint->folder_files.items[i];

        if (looks_like_source(name) && !text_starts(name, "culprit.") &&
            !file_set_find(reproducer->files, name))
            lint_add(lint, LINT_WARNING, "no variant lists \"%s\" among its sources", name);
    }
}
