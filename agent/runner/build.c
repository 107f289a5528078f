#include "agent/runner/build.h"

#include <string.h>

#include "agent/runner/harness.h"
#include "agent/runner/own_options.h"
#include "agent/toolchain/offload.h"
#include "common/base/buffer.h"
#include "common/flags/flags.h"

enum { LISTING_BYTES_MAX = 64 * 1024 * 1024 };

struct builder {
    struct runner *runner;
    struct arena *arena;
    const struct recipe *recipe;
    struct stage_result harness; /* its objects */
};

bool toolchain_can_build(const struct toolchain *toolchain, const struct variant *variant)
{
    for (size_t s = 0; s < variant->steps.count; s++)
        for (size_t i = 0; i < variant->steps.items[s].sources.count; i++)
            if (!toolchain
                     ->drivers[driver_language(toolchain, variant->steps.items[s].sources.items[i])]
                     .count)
                return false;
    return toolchain->drivers[variant->language].count &&
           compilers_include(variant->compilers, toolchain->family->name) &&
           (!variant->offload || toolchain_can_offload(toolchain));
}

bool link_order_can_matter(const struct variant *variant)
{
    return variant->language == LANGUAGE_CXX && variant->steps.count == 1 &&
           variant->steps.items[0].sources.count > 1;
}

const char *toolchain_key(struct arena *arena, const struct toolchain *toolchain)
{
    return toolchain
               ? arena_printf(arena, "%s-%s", toolchain->compiler_key, toolchain->binutils_key)
               : "";
}

/* A line that is copied from a build often has these. gfortran refuses them without -cpp. */
#define DEPENDENCY_FLAGS "-MD -MMD -MP -M[FTQJ]*"

/* A project's rules of style are for its own code, and must not keep a reproducer from building. */
static struct strlist tried_flags(struct arena *arena, const struct recipe *recipe)
{
    return flags_without(arena, recipe->flags,
                         recipe->variant->folder ? DEPENDENCY_FLAGS
                                                 : DEPENDENCY_FLAGS " -Werror -pedantic-errors");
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

    /* nvfortran knows a source by its ending, but needs this to link its objects. */
    if (recipe->variant->language == LANGUAGE_CUDA_FORTRAN)
        strlist_add(arena, &flags, "-cuda");
    if (step && !recipe->variant->folder)
        add_words(arena, &flags, family->reproducer_flags);
    if (recipe->variant->offload)
        strlist_extend(arena, &flags, offload_flags(arena, recipe->variant->language));
    else if (recipe->variant->openmp)
        add_words(arena, &flags, family->openmp_flags);
    if (!step || step->tried_flags) {
        strlist_extend(arena, &flags, default_options(arena, recipe));
        strlist_extend(arena, &flags, recipe->variant->required_flags);
        strlist_extend(arena, &flags, tried_flags(arena, recipe));
    }
    if (step && step->kind == STEP_SHARED_LIBRARY)
        add_words(arena, &flags, family->pic_flags);
    if (step)
        strlist_extend(arena, &flags, own_options(arena, recipe, step));
    if (recipe->only_gpu_code)
        return strlist_concat(arena, STRLIST(gpu_code_flag(arena, recipe->only_gpu_code)),
                              flags_without_gpu_targets(arena, flags));
    return recipe->gpu_target ? flags_with_gpu_target(arena, family, flags, recipe->gpu_target)
                              : flags;
}

struct gpu_code_list recipe_gpu_code(struct arena *arena, const struct recipe *recipe)
{
    return toolchain_resolve(recipe->toolchain, recipe->variant->language,
                             recipe_flags(arena, recipe, NULL))
        ->gpu_code;
}

struct unit_list recipe_units(struct arena *arena, const struct recipe *recipe)
{
    const struct variant *variant = recipe->variant;
    struct unit_list units = {0};

    for (size_t s = 0; s < variant->steps.count; s++) {
        const struct build_step *step = &variant->steps.items[s];

        for (size_t i = 0; i < step->sources.count; i++) {
            const struct unit_override *override =
                map_get(&recipe->overrides, step->sources.items[i]);
            struct recipe own = *recipe;

            if (override) {
                own.toolchain = override->toolchain;
                own.flags = override->flags;
            }
            *LIST_PUSH(arena, &units.all) =
                (struct unit){step->sources.items[i], variant->folder,
                              own.toolchain,          recipe_flags(arena, &own, step),
                              variant->include_flags, override ? override->copy : NULL};
        }
    }
    return units;
}

/* The toolchain's keys cover libm and libpthread, but no other library that a user may name. */
static bool links_users_files(struct arena *arena, const struct variant *variant,
                              struct strlist flags)
{
    return variant->folder &&
           (variant->library_flags.count || flags_name_files(arena, flags) ||
            strlist_without(arena, variant->libraries, STRLIST("m", "pthread")).count);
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
                          .outputs = STRLIST(output),
                          .readable = variant->outside_folders,
                          .is_uncached = links_users_files(arena, variant, flags)};

    /* A GCC with a back end for GPUs would also build any target regions for those. A program on
     * the host has no use for that, and beside a new CUDA toolkit it fails. */
    if (stage.toolchain->family->dialect == DIALECT_GCC &&
        flags_have(arena, flags, "-fopenmp -fopenacc") && !flags_have(arena, flags, "-foffload=*"))
        strlist_add(arena, &rest, "-foffload=disable");
    strlist_extend(arena, &rest, variant->library_flags);
    if (variant->offload)
        strlist_add(arena, &rest, HARNESS_OFFLOAD_LINK_FLAG);
    if (step->kind == STEP_SHARED_LIBRARY)
        strlist_add(arena, &rest, "-shared");
    else if (variant->language == LANGUAGE_CUDA)
        strlist_add(arena, &rest, HARNESS_CUDA_LINK_FLAG);
    /* With a slash in its name, the loader takes a library from the folder that the program is
     * run in. */
    for (size_t i = 0; i < inputs.all.count; i++) {
        size_t at = b->recipe->links_backwards ? inputs.all.count - 1 - i : i;

        strlist_add(arena, &rest, arena_printf(arena, "./%s", inputs.all.items[at].name));
    }
    for (size_t i = 0; i < variant->libraries.count; i++)
        strlist_add(arena, &rest, arena_printf(arena, "-l%s", variant->libraries.items[i]));
    strlist_extend(arena, &rest, STRLIST("-o", output));
    stage.command = strlist_concat(arena, stage.toolchain->drivers[variant->language], flags);
    strlist_extend(arena, &stage.command, rest);
    /* The GPU's code is compiled at link time, under flags that the key leaves out. */
    if (key && !variant->offload)
        stage.command_key = arena_printf(arena, "%s %s %s", language_names[variant->language], key,
                                         strlist_join(arena, rest, " "));
    return stage_run(b->runner, arena, &stage);
}

static void append(struct arena *arena, struct artifact_list *list, struct artifact_list more)
{
    for (size_t i = 0; i < more.all.count; i++)
        *LIST_PUSH(arena, &list->all) = more.all.items[i];
}

static struct built link_steps(const struct builder *b, struct artifact_list units)
{
    const struct variant *variant = b->recipe->variant;
    struct artifact_list objects = {0};
    struct built program = {0};
    size_t next = 0;

    for (size_t s = 0; s < variant->steps.count && !program.failure.outcome; s++) {
        const struct build_step *step = &variant->steps.items[s];
        struct artifact_list own = {0};
        struct artifact_list *inputs = step->kind == STEP_SHARED_LIBRARY ? &own : &objects;

        for (size_t i = 0; i < step->sources.count; i++)
            *LIST_PUSH(b->arena, &inputs->all) = units.all.items[next++];
        if (step->kind == STEP_OBJECTS)
            continue;
        if (step->kind == STEP_PROGRAM) {
            append(b->arena, &program.objects, objects);
            append(b->arena, inputs, b->harness.outputs);
            append(b->arena, inputs, program.files);
        }
        const struct stage_result *linked = link_step(
            b, step, *inputs,
            step->kind == STEP_PROGRAM ? PROGRAM_NAME : arena_printf(b->arena, "libstep%zu.so", s));
        program.failure = linked->failure;
        append(b->arena, &program.files, linked->outputs);
    }
    return program;
}

struct stage_result build_unit_listing(struct runner *runner, struct arena *arena,
                                       const struct recipe *recipe, const char *path,
                                       const char *flag, const char *ending)
{
    struct stage_result harness =
        harness_headers(runner, arena, recipe->toolchain, recipe->variant);

    if (harness.failure.outcome)
        return harness;
    return units_compile(runner, arena,
                         &(struct compilation){recipe_units(arena, recipe),
                                               recipe->variant->sources, harness.outputs, flag,
                                               ending, recipe->assembler, path});
}

struct stage_result build_listing(struct runner *runner, struct arena *arena,
                                  const struct recipe *recipe, const char *flag, const char *ending)
{
    return build_unit_listing(runner, arena, recipe, NULL, flag, ending);
}

struct built build_program(struct runner *runner, struct arena *arena, const struct recipe *recipe)
{
    struct stage_result objects = build_listing(runner, arena, recipe, NULL, NULL);

    if (objects.failure.outcome)
        return (struct built){.failure = objects.failure};
    struct builder b = {runner, arena, recipe,
                        harness_objects(runner, arena, recipe->toolchain, recipe->variant)};
    if (b.harness.failure.outcome)
        return (struct built){.failure = b.harness.failure};
    return link_steps(&b, objects.outputs);
}

const char *artifacts_text(const struct runner *runner, struct arena *arena,
                           struct artifact_list list)
{
    struct buffer text = {0};
    struct file file;

    for (size_t i = 0; i < list.all.count; i++) {
        if (!file_read(arena, artifact_path(runner, arena, list.all.items[i]), LISTING_BYTES_MAX,
                       &file, NULL)) {
            buffer_free(&text);
            return NULL;
        }
        buffer_add(&text, file.data, file.size);
    }
    return buffer_finish(&text, arena);
}
