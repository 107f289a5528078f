#include "agent/runner/harness.h"

#include <string.h>

#include "common/protocol/catalogue.h"

static struct file embedded(const char *path, const char *as)
{
    struct file file = *file_set_find(embedded_reproducers, path);

    file.path = as;
    return file;
}

/* Compiles the first of the sources. The `header` is another of them, or the compiler makes it. */
static void add_part(struct lab *lab, struct arena *arena, const struct toolchain *toolchain,
                     enum language language, struct file_set sources, const char *header,
                     struct harness *harness)
{
    const char *object = arena_printf(arena, "%s.o", sources.items[0].path);
    const char *pic = toolchain->family->pic_flags;
    struct stage stage = {.tool = "compiler",
                          .toolchain = toolchain,
                          .sources = sources,
                          .outputs = STRLIST(object, header)};
    struct strlist argv =
        strlist_concat(arena, toolchain->drivers[language], strlist_words(arena, pic ? pic : ""));

    strlist_extend(arena, &argv, STRLIST("-c", sources.items[0].path, "-o", object));
    *LIST_PUSH(arena, &stage.commands) = argv;
    const struct stage_result *built = stage_run(lab, arena, &stage);
    if (built->setback.outcome) {
        harness->setback = built->setback;
        return;
    }
    *LIST_PUSH(arena, &harness->objects.all) = built->outputs.all.items[0];
    *LIST_PUSH(arena, &harness->headers.all) = built->outputs.all.items[1];
}

static bool is_fortran(enum language language)
{
    return language == LANGUAGE_FORTRAN || language == LANGUAGE_CUDA_FORTRAN;
}

struct harness harness_build(struct lab *lab, struct arena *arena,
                             const struct toolchain *toolchain, const struct variant *variant)
{
    struct harness harness = {0};
    bool for_c = false, for_fortran = false;

    for (size_t i = 0; i < variant->sources.count; i++) {
        const struct file *source = &variant->sources.items[i];

        if (is_fortran(language_of_file(source->path)))
            for_fortran |= strcasestr(source->data, "culprit") != NULL;
        else
            for_c |= strstr(source->data, "culprit.h") != NULL;
    }
    if (for_c) {
        bool has_c = toolchain->drivers[LANGUAGE_C].count > 0;
        const struct file files[] = {embedded("culprit.c", has_c ? "culprit.c" : "culprit.cpp"),
                                     embedded("culprit.h", "culprit.h")};

        add_part(lab, arena, toolchain, has_c ? LANGUAGE_C : variant->language,
                 (struct file_set){files, COUNT_OF(files)}, "culprit.h", &harness);
    }
    if (for_fortran) {
        const struct file module = embedded("culprit.f90", "culprit.f90");

        add_part(lab, arena, toolchain, variant->language, (struct file_set){&module, 1},
                 "culprit.mod", &harness);
    }
    return harness;
}
