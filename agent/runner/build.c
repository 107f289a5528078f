#include "agent/runner/build.h"

#include <string.h>

#include "agent/runner/harness.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

enum { LISTING_BYTES_MAX = 64 * 1024 * 1024 };

struct builder {
    struct lab *lab;
    struct arena *arena;
    const struct recipe *recipe;
    struct stage_result harness; /* its headers while compiling, and its objects while linking */
};

bool toolchain_can_build(const struct toolchain *toolchain, const struct variant *variant)
{
    for (size_t s = 0; s < variant->steps.count; s++)
        for (size_t i = 0; i < variant->steps.items[s].sources.count; i++)
            if (!toolchain->drivers[language_of_file(variant->steps.items[s].sources.items[i])]
                     .count)
                return false;
    return compilers_include(variant->compilers, toolchain->family->name);
}

static void add_words(struct arena *arena, struct strlist *list, const char *words)
{
    strlist_extend(arena, list, strlist_words(arena, words));
}

struct strlist recipe_flags(struct arena *arena, const struct recipe *recipe,
                            const struct build_step *step)
{
    const struct family *family = recipe->toolchain->family;
    struct strlist flags = {0};

    if (recipe->gpu_target)
        add_words(arena, &flags,
                  arena_printf(arena, "%s%s", family->gpu_target_flag,
                               recipe->gpu_target + strlen("sm_")));
    if (recipe->variant->openmp)
        add_words(arena, &flags, family->openmp_flags);
    if (!step || step->tried_flags) {
        strlist_extend(arena, &flags, recipe->variant->required_flags);
        strlist_extend(arena, &flags, recipe->flags);
    }
    if (step && step->kind == STEP_SHARED_LIBRARY)
        add_words(arena, &flags, family->pic_flags);
    if (step)
        strlist_extend(arena, &flags, step->flags);
    return flags;
}

static void add_command(struct arena *arena, struct stage *stage, enum language language,
                        struct strlist flags, struct strlist rest)
{
    struct strlist argv = strlist_concat(arena, stage->toolchain->drivers[language], flags);

    strlist_extend(arena, &argv, rest);
    *LIST_PUSH(arena, &stage->commands) = argv;
}

/* One stage for all the sources, since a Fortran file may use the modules of those before it. */
static const struct stage_result *compile(const struct builder *b, const char *flag,
                                          const char *ending)
{
    const struct variant *variant = b->recipe->variant;
    struct arena *arena = b->arena;
    struct stage stage = {.tool = "compiler",
                          .toolchain = b->recipe->toolchain,
                          .sources = variant->sources,
                          .inputs = b->harness.outputs,
                          .outside_folders = variant->outside_folders};

    for (size_t s = 0; s < variant->steps.count; s++) {
        const struct build_step *step = &variant->steps.items[s];

        for (size_t i = 0; i < step->sources.count; i++) {
            const char *source = step->sources.items[i];
            const char *output = arena_printf(arena, "unit%zu%s", stage.outputs.count, ending);

            add_command(arena, &stage, language_of_file(source),
                        recipe_flags(arena, b->recipe, step), STRLIST(flag, source, "-o", output));
            strlist_add(arena, &stage.outputs, output);
        }
    }
    return stage_run(b->lab, arena, &stage);
}

static const struct stage_result *assemble(const struct builder *b, const struct build_step *step,
                                           enum language language, struct artifact assembly)
{
    const struct recipe *recipe = b->recipe;
    struct stage stage = {.tool = "assembler",
                          .toolchain = recipe->assembler ? recipe->assembler : recipe->toolchain,
                          .outputs = STRLIST("unit.o")};
    struct strlist flags = {0};

    /* Another family's driver would not know the flags. */
    if (stage.toolchain->family == recipe->toolchain->family) {
        flags = recipe_flags(b->arena, recipe, step);
        stage.commands_key = toolchain_resolve(stage.toolchain, language, flags)->assemble_key;
    }
    if (!stage.toolchain->drivers[language].count)
        language = LANGUAGE_C;
    *LIST_PUSH(b->arena, &stage.inputs.all) = (struct artifact){"unit.s", assembly.digest};
    add_command(b->arena, &stage, language, flags, STRLIST("-c", "unit.s", "-o", "unit.o"));
    return stage_run(b->lab, b->arena, &stage);
}

static const struct stage_result *link_step(const struct builder *b, const struct build_step *step,
                                            struct artifact_list inputs, const char *output)
{
    const struct variant *variant = b->recipe->variant;
    struct arena *arena = b->arena;
    struct strlist flags = recipe_flags(arena, b->recipe, step), rest = {0};
    const char *key = toolchain_resolve(b->recipe->toolchain, variant->language, flags)->link_key;
    struct stage stage = {.tool = "linker",
                          .toolchain = b->recipe->toolchain,
                          .inputs = inputs,
                          .outside_folders = variant->outside_folders,
                          .outputs = STRLIST(output)};

    if (step->kind == STEP_SHARED_LIBRARY)
        strlist_add(arena, &rest, "-shared");
    /* With a slash in its name, the loader takes a library from the folder that the program is
     * run in. */
    for (size_t i = 0; i < inputs.all.count; i++)
        strlist_add(arena, &rest, arena_printf(arena, "./%s", inputs.all.items[i].name));
    for (size_t i = 0; i < variant->libraries.count; i++)
        strlist_add(arena, &rest, arena_printf(arena, "-l%s", variant->libraries.items[i]));
    strlist_extend(arena, &rest, STRLIST("-o", output));
    add_command(arena, &stage, variant->language, flags, rest);
    if (key)
        stage.commands_key = arena_printf(arena, "%s %s %s", language_names[variant->language], key,
                                          strlist_join(arena, rest, " "));
    return stage_run(b->lab, arena, &stage);
}

static void append(struct arena *arena, struct artifact_list *list, struct artifact_list more)
{
    for (size_t i = 0; i < more.all.count; i++)
        *LIST_PUSH(arena, &list->all) = more.all.items[i];
}

/* Adds the step's objects, given its compiled units from number `*next` on. */
static struct setback add_objects(const struct builder *b, const struct build_step *step,
                                  struct artifact_list units, size_t *next,
                                  struct artifact_list *objects)
{
    for (size_t i = 0; i < step->sources.count; i++, ++*next) {
        struct artifact unit = units.all.items[*next];

        if (text_ends(unit.name, ".s")) {
            const struct stage_result *object =
                assemble(b, step, language_of_file(step->sources.items[i]), unit);

            if (object->setback.outcome)
                return object->setback;
            unit.name = arena_printf(b->arena, "unit%zu.o", *next);
            unit.digest = object->outputs.all.items[0].digest;
        }
        *LIST_PUSH(b->arena, &objects->all) = unit;
    }
    return (struct setback){OUTCOME_PASS};
}

static struct built link_steps(const struct builder *b, struct artifact_list units)
{
    const struct variant *variant = b->recipe->variant;
    struct artifact_list objects = {0};
    struct built program = {0};
    size_t next = 0;

    for (size_t s = 0; s < variant->steps.count && !program.setback.outcome; s++) {
        const struct build_step *step = &variant->steps.items[s];
        struct artifact_list own = {0};
        struct artifact_list *inputs = step->kind == STEP_SHARED_LIBRARY ? &own : &objects;

        program.setback = add_objects(b, step, units, &next, inputs);
        if (program.setback.outcome || step->kind == STEP_OBJECTS)
            continue;
        if (step->kind == STEP_PROGRAM) {
            append(b->arena, &program.objects, objects);
            append(b->arena, inputs, b->harness.outputs);
            append(b->arena, inputs, program.files);
        }
        const struct stage_result *linked = link_step(
            b, step, *inputs,
            step->kind == STEP_PROGRAM ? PROGRAM_NAME : arena_printf(b->arena, "libstep%zu.so", s));
        program.setback = linked->setback;
        append(b->arena, &program.files, linked->outputs);
    }
    return program;
}

struct built build_program(struct lab *lab, struct arena *arena, const struct recipe *recipe)
{
    struct builder b = {lab, arena, recipe,
                        harness_headers(lab, arena, recipe->toolchain, recipe->variant)};

    if (b.harness.setback.outcome)
        return (struct built){.setback = b.harness.setback};
    const struct stage_result *units =
        recipe->toolchain->family->separate_assembler || recipe->assembler
            ? compile(&b, "-S", ".s")
            : compile(&b, "-c", ".o");
    if (units->setback.outcome)
        return (struct built){.setback = units->setback};
    b.harness = harness_objects(lab, arena, recipe->toolchain, recipe->variant);
    if (b.harness.setback.outcome)
        return (struct built){.setback = b.harness.setback};
    return link_steps(&b, units->outputs);
}

const struct stage_result *build_listing(struct lab *lab, struct arena *arena,
                                         const struct recipe *recipe, const char *flag,
                                         const char *ending)
{
    struct builder b = {lab, arena, recipe,
                        harness_headers(lab, arena, recipe->toolchain, recipe->variant)};

    return compile(&b, flag, ending);
}

const char *artifacts_text(const struct lab *lab, struct arena *arena, struct artifact_list list)
{
    struct buffer text = {0};
    struct error ignored;
    struct file file;

    for (size_t i = 0; i < list.all.count; i++) {
        if (!file_read(arena, artifact_path(lab, arena, list.all.items[i]), LISTING_BYTES_MAX,
                       &file, &ignored)) {
            buffer_free(&text);
            return NULL;
        }
        buffer_add(&text, file.data, file.size);
    }
    return buffer_finish(&text, arena);
}
