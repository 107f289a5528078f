#include "agent/toolchain/gpu_code.h"

#include <stdlib.h>
#include <string.h>

#include "agent/toolchain/driver_plan.h"
#include "common/base/file.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

#define NVCC_TARGET_FLAGS "-arch=* -code=* -gencode=*"
/* Among the values of nvfortran's -gpu=. */
#define NUMBERED_TARGETS "cc[0-9]* sm_[0-9]*"
/* Cubins do not carry over between these and other cards. */
#define TEGRA_TARGETS "sm_32 sm_53 sm_62 sm_72 sm_87 sm_88 sm_101 sm_110"

/* "90a" for "sm_90a", "compute_90a" and "cc90a". */
static const char *digits_of(const char *name)
{
    return name + strcspn(name, "0123456789");
}

static long capability_of(const char *name)
{
    return strtol(digits_of(name), NULL, 10);
}

static const char *target_of(struct arena *arena, const char *name)
{
    return arena_printf(arena, "sm_%s", digits_of(name));
}

static void add_once(struct arena *arena, struct gpu_code_list *list, struct gpu_code code)
{
    for (size_t i = 0; i < list->all.count; i++)
        if (text_equal(list->all.items[i].target, code.target) &&
            list->all.items[i].is_ptx == code.is_ptx)
            return;
    if (text_is_slug(code.target) && text_is_slug(code.ptx_target))
        *LIST_PUSH(arena, &list->all) = code;
}

/* Notes which PTX a file holds or was made from, for a command of cicc or ptxas. */
static void trace_output(struct arena *arena, struct map *origins, struct strlist command)
{
    struct strlist outputs = command_arguments(arena, command, "-o");
    struct strlist named = command_arguments(arena, command, "-arch");
    const char *origin = named.count ? target_of(arena, named.items[0]) : NULL;

    for (size_t i = 0; !origin && i < command.count; i++)
        origin = map_get(origins, command.items[i]);
    if (origin && outputs.count)
        map_put(arena, origins, outputs.items[0], arena_strdup(arena, origin));
}

/* An argument of fatbinary: --image3=kind=elf,sm=90,file=F, or in older toolkits
 * --image=profile=sm_90,file=F. */
static void add_image(struct arena *arena, struct gpu_code_list *list, const struct map *origins,
                      const char *word)
{
    struct strlist parts = strlist_split(arena, strchr(word, '=') + 1, ",");
    const char *kind = command_value(parts, "kind="), *file = command_value(parts, "file=");
    const char *name = command_value(parts, kind ? "sm=" : "profile=");

    if (!name || !file || !text_matches(kind ? kind : name, "elf ptx sm_* compute_*"))
        return;
    const char *target = target_of(arena, name), *origin = map_get(origins, file);
    add_once(arena, list,
             (struct gpu_code){target, origin ? origin : target,
                               text_matches(kind ? kind : name, "ptx compute_*")});
}

struct gpu_code_list gpu_code_of_commands(struct arena *arena, const char *dry_run)
{
    struct strlist lines = strlist_split(arena, dry_run, "\n");
    struct gpu_code_list list = {0};
    struct map origins = {0};

    for (size_t i = 0; i < lines.count; i++) {
        struct strlist command = command_split(arena, lines.items[i]);
        const char *tool = command.count > 1 ? path_name(command.items[1]) : "";

        if (text_matches(tool, "cicc ptxas"))
            trace_output(arena, &origins, command);
        for (size_t k = 0; text_equal(tool, "fatbinary") && k < command.count; k++)
            if (text_matches(command.items[k], "--image=* --image3=*"))
                add_image(arena, &list, &origins, command.items[k]);
    }
    return list;
}

static struct strlist gpu_options(struct arena *arena, const struct flag *flag)
{
    return strlist_split(arena, text_starts(flag->text, "-gpu=") ? flag->value : "", ",");
}

struct gpu_code_list gpu_code_of_gpu_flags(struct arena *arena, struct strlist words)
{
    struct flag_list flags = flags_parse(arena, words);
    struct gpu_code_list list = {0};

    for (size_t i = 0; i < flags.count; i++) {
        struct strlist options = gpu_options(arena, &flags.items[i]);

        for (size_t k = 0; k < options.count; k++) {
            const char *target = target_of(arena, options.items[k]);

            if (text_matches(options.items[k], NUMBERED_TARGETS))
                add_once(arena, &list, (struct gpu_code){target, target});
        }
    }
    return list;
}

struct gpu_code_list gpu_code_clone(struct arena *arena, struct gpu_code_list list)
{
    struct gpu_code_list copy = {0};

    for (const struct gpu_code *code = list.all.items; copy.all.count < list.all.count; code++)
        *LIST_PUSH(arena, &copy.all) = (struct gpu_code){
            arena_strdup(arena, code->target), arena_strdup(arena, code->ptx_target), code->is_ptx};
    return copy;
}

/* A target that ends in `a` is for one architecture, and one in `f` for one family. */
static bool runs_on(const struct gpu_code *code, long card)
{
    long own = capability_of(code->target);

    if (text_ends(code->target, "a"))
        return own == card;
    return own <= card &&
           (own / 10 == card / 10 || (code->is_ptx && !text_ends(code->target, "f")));
}

static bool is_preferred(const struct gpu_code *code, const struct gpu_code *other)
{
    long lead = capability_of(code->target) - capability_of(other->target);

    if (code->is_ptx != other->is_ptx)
        return other->is_ptx;
    return lead ? lead > 0 : text_ends(code->target, "a");
}

const struct gpu_code *gpu_code_choose(struct gpu_code_list list, const char *card)
{
    const struct gpu_code *best = NULL;

    for (size_t i = 0; i < list.all.count; i++)
        if (runs_on(&list.all.items[i], capability_of(card)) &&
            (!best || is_preferred(&list.all.items[i], best)))
            best = &list.all.items[i];
    return best;
}

const char *gpu_target_for_card(struct strlist targets, const char *card)
{
    for (size_t i = strlist_has(targets, card) ? 0 : targets.count; i-- > 0;)
        if (capability_of(targets.items[i]) < capability_of(card) &&
            !text_matches(targets.items[i], TEGRA_TARGETS))
            return targets.items[i];
    return card;
}

bool flags_name_gpu_target(struct arena *arena, struct strlist flags)
{
    return flags_have(arena, flags_without(arena, flags, "-arch=native"),
                      NVCC_TARGET_FLAGS " -gpu=*ccall*") ||
           gpu_code_of_gpu_flags(arena, flags).all.count;
}

struct strlist flags_without_gpu_targets(struct arena *arena, struct strlist flags)
{
    return flags_without(arena, flags, NVCC_TARGET_FLAGS);
}

/* The compiler is not left to find the card, which its sandbox hides. */
struct strlist flags_with_gpu_target(struct arena *arena, const struct family *family,
                                     struct strlist words, const char *target)
{
    const char *own = arena_printf(arena, "%s%s", family->gpu_target_flag, digits_of(target));
    struct flag_list flags = flags_parse(arena, words);
    struct strlist line = {0};

    if (!flags_name_gpu_target(arena, words) &&
        !flags_have(arena, words, "-arch=native -gpu=*ccnative*"))
        strlist_add(arena, &line, own);
    FOR_EACH (flag, flags) {
        struct strlist options = gpu_options(arena, flag);

        if (text_equal(flag->text, "-arch=native") || strlist_has(options, "ccnative"))
            strlist_add(
                arena, &line,
                strlist_join(arena,
                             strlist_concat(arena, STRLIST(own),
                                            strlist_without(arena, options, STRLIST("ccnative"))),
                             ","));
        else
            strlist_extend(arena, &line, flag->words);
    }
    return line;
}

const char *gpu_code_flag(struct arena *arena, const struct gpu_code *code)
{
    return arena_printf(arena, "-gencode=arch=compute_%s,code=%s_%s", digits_of(code->ptx_target),
                        code->is_ptx ? "compute" : "sm", digits_of(code->target));
}
