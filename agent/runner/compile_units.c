#include "agent/runner/compile_units.h"

#include <string.h>

#include "agent/process/thread_pool.h"
#include "agent/runner/includes.h"
#include "agent/toolchain/paths.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

struct unit_state {
    struct includes includes; /* empty for a reproducer's unit */
    const struct stage_result *product;
};

struct unit_jobs {
    struct runner *runner;
    const struct compilation *compilation;
    struct unit_state *states;
    struct map definers;  /* a Fortran module's name to the first unit that defines it */
    struct once compiled; /* by a unit's number, a stage_result whose outputs are all its modules */
};

bool flags_name_files(struct arena *arena, struct strlist flags)
{
    struct flag_list all = flags_parse(arena, flags);

    for (size_t i = 0; i < all.count; i++)
        if (all.items[i].class == FLAG_UNKNOWN ||
            (strchr(all.items[i].text, '/') &&
             !(all.items[i].traits & (FLAG_MACRO | FLAG_SEARCH_PATH))))
            return true;
    return false;
}

/* The argument that names what is compiled, where `path` would name the source. */
static const char *source_or_copy(struct arena *arena, const struct unit *unit, const char *path)
{
    if (!unit->copy)
        return path;
    /* A Fortran compiler starts in the private folder. */
    return unit->folder && !language_is_fortran(language_of_file(unit->path))
               ? arena_printf(arena, STAGE_FOLDER "/%s", unit->copy->path)
               : unit->copy->path;
}

static struct strlist all_flags(struct arena *arena, const struct unit *unit)
{
    return strlist_concat(arena, unit->flags, unit->include_flags);
}

static bool is_fortran(const struct unit *unit)
{
    return language_is_fortran(language_of_file(unit->path));
}

static const void *keep_includes(struct arena *arena, const void *value)
{
    const struct includes *includes = value;
    struct includes *kept = ARENA_NEW(arena, struct includes);

    *kept = *includes;
    kept->defines = strlist_clone(arena, includes->defines);
    kept->uses = strlist_clone(arena, includes->uses);
    kept->files.items = ARENA_ARRAY(arena, struct included_file, includes->files.count);
    for (size_t i = 0; i < includes->files.count; i++)
        kept->files.items[i].path = arena_strdup(arena, includes->files.items[i].path);
    return kept;
}

static struct includes includes_of(struct runner *runner, struct arena *arena,
                                   const struct unit *unit)
{
    struct strlist flags = all_flags(arena, unit);
    struct hash hash;

    hash_start(&hash);
    hash_add_list(&hash, STRLIST("includes", unit->folder, unit->path));
    hash_add_list(&hash, include_folders(arena, unit->folder, flags));
    hash_add_list(&hash, unit->include_flags);
    const char *key = hash_finish(&hash, arena);
    const struct includes *known = once_claim(&runner->done, key);

    if (!known) {
        struct arena scratch = {0};
        struct includes scanned = includes_scan(&scratch, unit->folder, unit->path, flags);

        known = once_finish(&runner->done, key, &scanned, keep_includes);
        arena_free(&scratch);
    }
    return *known;
}

/* The reproducer's files that the unit may read: all but the other units, unless one is included.
 */
static struct file_set sources_for(struct arena *arena, struct file_set all,
                                   const struct unit *unit)
{
    LIST(struct file) needed = {0};

    for (size_t i = 0; i < all.count; i++) {
        const char *name = all.items[i].path;
        bool is_needed = text_equal(name, unit->path) || language_of_file(name) == LANGUAGE_NONE;

        for (size_t j = 0; j < all.count && !is_needed; j++)
            is_needed = j != i && strstr(all.items[j].data, name);
        if (is_needed)
            *LIST_PUSH(arena, &needed) = all.items[i];
    }
    if (unit->copy)
        *LIST_PUSH(arena, &needed) = *unit->copy;
    return (struct file_set){needed.items, needed.count};
}

/* Adds the flags with each folder in them made absolute. A folder for new modules is only searched,
 * since they are written to the private one. */
static void add_absolute(struct arena *arena, struct strlist *command, const char *folder,
                         struct strlist flags)
{
    struct flag_list all = flags_parse(arena, flags);

    FOR_EACH (flag, all)
        if (flag->traits & FLAG_SEARCH_PATH && flag->value)
            strlist_add(arena, command,
                        arena_printf(arena, "%s%s",
                                     text_matches(flag->name, "-J -module*") ? "-I" : flag->name,
                                     path_from(arena, folder, flag->value)));
        else
            strlist_extend(arena, command, flag->words);
}

static void read_fortran_in_place(const struct unit_jobs *jobs, struct arena *arena,
                                  const struct unit *unit, const struct includes *includes,
                                  struct stage *stage)
{
    for (size_t i = 0; i < includes->uses.count; i++) {
        const char *file = arena_printf(arena, "%s.mod", includes->uses.items[i]);
        bool is_listed = map_get(&jobs->definers, includes->uses.items[i]) != NULL;

        if (!is_listed && strlist_has(stage->known_files, path_from(arena, unit->folder, file)))
            strlist_add_unique(arena, &stage->command, arena_printf(arena, "-I%s", unit->folder));
        for (size_t f = 0; f < stage->known_files.count && !is_listed; f++)
            is_listed = text_equal(path_name(stage->known_files.items[f]), file);
        stage->is_uncached |= !is_listed;
    }
    add_absolute(arena, &stage->command, unit->folder, all_flags(arena, unit));
    strlist_add(arena, &stage->command,
                source_or_copy(arena, unit, path_from(arena, unit->folder, unit->path)));
}

/* Sets up the stage for a file of the user's. */
static void read_in_place(const struct unit_jobs *jobs, struct arena *arena,
                          const struct unit *unit, const struct includes *includes,
                          struct stage *stage)
{
    const char *source = path_from(arena, unit->folder, unit->path);

    strlist_add(arena, &stage->known_files, source);
    for (size_t i = 0; i < includes->files.count; i++)
        strlist_add(arena, &stage->known_files, includes->files.items[i].path);
    stage->search_folders = include_folders(arena, unit->folder, all_flags(arena, unit));
    stage->readable =
        strlist_concat(arena, STRLIST(path_parent(arena, source)), stage->search_folders);
    strlist_extend(arena, &stage->readable, stage->known_files);
    for (const char *const *name =
             (const char *const[]){"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", NULL};
         *name; name++)
        strlist_extend(arena, &stage->search_folders,
                       environment_folders(arena, unit->toolchain->environment, *name));
    stage->is_uncached = includes->is_incomplete || includes->assembler_reads_files ||
                         file_is_assembly(unit->path) || flags_name_files(arena, unit->flags);
    if (unit->copy) {
        stage->sources = (struct file_set){unit->copy, 1};
        strlist_extend(arena, &stage->command,
                       STRLIST(is_fortran(unit) ? "-I" : "-iquote", path_parent(arena, source)));
    }
    if (is_fortran(unit)) {
        read_fortran_in_place(jobs, arena, unit, includes, stage);
        return;
    }
    stage->start_in = unit->folder;
    strlist_extend(arena, &stage->command, all_flags(arena, unit));
    if (stage->inputs.all.count)
        strlist_add(arena, &stage->command, "-I" STAGE_FOLDER);
    if (unit->toolchain->family->dialect == DIALECT_DOCUMENTED)
        stage->is_uncached = true;
    else if (!text_matches(source_or_copy(arena, unit, unit->path),
                           "*.i *.ii *.s *.ll")) /* which are not preprocessed */
        strlist_extend(arena, &stage->command,
                       STRLIST("-MD", "-MF", STAGE_FOLDER "/" STAGE_DEPENDENCY_FILE));
    strlist_add(arena, &stage->command, source_or_copy(arena, unit, unit->path));
}

enum language driver_language(const struct toolchain *toolchain, const char *path)
{
    enum language language = language_of_file(path);

    return toolchain->family->dialect == DIALECT_NVCC &&
                   (language == LANGUAGE_C || language == LANGUAGE_CXX)
               ? LANGUAGE_CUDA
               : language;
}

/* What -x must say where the driver would otherwise do nothing with the file, or NULL. */
static const char *forced_language(const struct unit *unit, const char *flag)
{
    if (file_is_assembly(unit->path) && !text_equal(flag, "-c"))
        return "assembler-with-cpp";
    if (!text_equal(unit->toolchain->family->name, "gcc"))
        return NULL;
    return text_ends(unit->path, ".f77")   ? "f77"
           : text_ends(unit->path, ".F77") ? "f77-cpp-input"
                                           : NULL;
}

static const struct stage_result *compile(const struct unit_jobs *jobs, struct arena *arena,
                                          size_t index, struct artifact_list inputs,
                                          const char *flag, const char *ending)
{
    const struct unit *unit = &jobs->compilation->units.all.items[index];
    const char *output = arena_printf(arena, "culprit.unit%s", ending);
    struct stage stage = {.tool = "compiler",
                          .toolchain = unit->toolchain,
                          .inputs = inputs,
                          .outputs = STRLIST(output),
                          .makes_modules = is_fortran(unit)};

    if (text_equal(jobs->compilation->listed_path, unit->path))
        stage.outputs = strlist_concat(arena, stage.outputs, STRLIST(STAGE_MESSAGES_FILE));
    strlist_extend(arena, &stage.command,
                   unit->toolchain->drivers[driver_language(unit->toolchain, unit->path)]);
    const char *language = forced_language(unit, flag);
    if (language)
        strlist_extend(arena, &stage.command, STRLIST("-x", language));
    /* Assembly is its own listing. */
    if (language && file_is_assembly(unit->path))
        flag = "-E";
    if (unit->folder) {
        read_in_place(jobs, arena, unit, &jobs->states[index].includes, &stage);
    } else {
        stage.sources = sources_for(arena, jobs->compilation->sources, unit);
        strlist_extend(arena, &stage.command, unit->flags);
        strlist_add(arena, &stage.command, source_or_copy(arena, unit, unit->path));
    }
    strlist_extend(
        arena, &stage.command,
        STRLIST(flag, "-o",
                stage.start_in ? arena_printf(arena, STAGE_FOLDER "/%s", output) : output));
    return stage_run(jobs->runner, arena, &stage);
}

static const struct stage_result *assemble(const struct unit_jobs *jobs, struct arena *arena,
                                           const struct unit *unit, struct artifact assembly)
{
    const struct toolchain *other = jobs->compilation->assembler;
    struct stage stage = {.tool = "assembler",
                          .toolchain = other ? other : unit->toolchain,
                          .outputs = STRLIST("unit.o")};
    enum language language = language_of_file(unit->path);
    struct strlist flags = {0};

    /* Another family's driver would not know the flags. */
    if (stage.toolchain->family == unit->toolchain->family) {
        flags = unit->flags;
        stage.command_key = toolchain_resolve(stage.toolchain, language, flags)->assemble_key;
    }
    if (!stage.toolchain->drivers[language].count)
        language = LANGUAGE_C;
    *LIST_PUSH(arena, &stage.inputs.all) = (struct artifact){"unit.s", assembly.digest};
    stage.command = strlist_concat(arena, stage.toolchain->drivers[language], flags);
    strlist_extend(arena, &stage.command, STRLIST("-c", "unit.s", "-o", "unit.o"));
    return stage_run(jobs->runner, arena, &stage);
}

/* Whether the unit may use a module of the earlier one. */
static bool waits_for(const struct unit_jobs *jobs, size_t index, size_t earlier)
{
    const struct unit *units = jobs->compilation->units.all.items;
    struct strlist uses = jobs->states[index].includes.uses,
                   defines = jobs->states[earlier].includes.defines;

    if (!units[index].folder)
        return is_fortran(&units[index]) && is_fortran(&units[earlier]);
    /* A module that no unit is seen to define may have a macro for its name. */
    for (size_t i = 0; defines.count && i < uses.count; i++)
        if (strlist_has(defines, uses.items[i]) || !map_get(&jobs->definers, uses.items[i]))
            return true;
    return false;
}

/* Adds those from number `from` on. A later module replaces an earlier one of the same name. */
static void add_modules(struct arena *arena, struct artifact_list *modules, struct map *positions,
                        struct artifact_list more, size_t from)
{
    for (size_t i = from; i < more.all.count; i++) {
        size_t *position = map_get(positions, more.all.items[i].name);

        if (position && *position < modules->all.count) {
            modules->all.items[*position] = more.all.items[i];
            continue;
        }
        position = ARENA_NEW(arena, size_t);
        *position = modules->all.count;
        map_put(arena, positions, more.all.items[i].name, position);
        *LIST_PUSH(arena, &modules->all) = more.all.items[i];
    }
}

/* Makes the unit's product, after the units whose modules it uses. Returns their modules and its
 * own, since some compilers read those that a module uses too. */
static const struct stage_result *make(struct unit_jobs *jobs, struct arena *arena, size_t index)
{
    const struct compilation *compilation = jobs->compilation;
    const struct unit *unit = &compilation->units.all.items[index];
    struct unit_state *state = &jobs->states[index];
    const char *key = arena_printf(arena, "%zu", index);
    const struct stage_result *known = once_claim(&jobs->compiled, key);
    struct stage_result modules = {0};
    struct map positions = {0};

    if (known)
        return known;
    add_modules(arena, &modules.outputs, &positions, compilation->harness, 0);
    for (size_t i = 0; i < index && !modules.failure.outcome; i++)
        if (waits_for(jobs, index, i)) {
            const struct stage_result *earlier = make(jobs, arena, i);

            modules.failure = earlier->failure;
            add_modules(arena, &modules.outputs, &positions, earlier->outputs, 0);
        }
    if (modules.failure.outcome)
        return stage_result_keep(&jobs->compiled, key, &modules);
    bool is_listing =
        compilation->listing_flag &&
        (!compilation->listed_path || text_equal(compilation->listed_path, unit->path));
    bool in_two_stages = compilation->assembler ||
                         (unit->toolchain->family->separate_assembler &&
                          !file_is_assembly(unit->path) && !state->includes.assembler_reads_files);
    const struct stage_result *made = compile(jobs, arena, index, modules.outputs,
                                              is_listing      ? compilation->listing_flag
                                              : in_two_stages ? "-S"
                                                              : "-c",
                                              is_listing      ? compilation->listing_ending
                                              : in_two_stages ? ".s"
                                                              : ".o");

    modules.failure = made->failure;
    add_modules(arena, &modules.outputs, &positions, made->outputs, 1);
    known = stage_result_keep(&jobs->compiled, key, &modules);
    state->product = made->failure.outcome || is_listing || !in_two_stages
                         ? made
                         : assemble(jobs, arena, unit, made->outputs.all.items[0]);
    return known;
}

static bool make_job(void *context, struct arena *arena, size_t index)
{
    return !make(context, arena, index)->failure.outcome;
}

static struct stage_result list_one(struct unit_jobs *jobs, struct arena *arena)
{
    struct unit_list units = jobs->compilation->units;
    struct stage_result listed = {.failure = failure_skip(arena, "the program has no such unit")};

    for (size_t i = 0; i < units.all.count; i++)
        if (text_equal(units.all.items[i].path, jobs->compilation->listed_path)) {
            listed.failure = failure_clone(arena, make(jobs, arena, i)->failure);
            if (!listed.failure.outcome)
                listed.outputs =
                    (struct artifact_list){{jobs->states[i].product->outputs.all.items, 2}};
            break;
        }
    once_free(&jobs->compiled);
    return listed;
}

struct stage_result units_compile(struct runner *runner, struct arena *arena,
                                  const struct compilation *compilation)
{
    size_t count = compilation->units.all.count;
    struct unit_jobs jobs = {runner, compilation, ARENA_ARRAY(arena, struct unit_state, count)};
    struct stage_result all = {0};

    for (size_t i = 0; i < count; i++) {
        struct unit *unit = &compilation->units.all.items[i];

        if (unit->folder)
            jobs.states[i].includes = includes_of(runner, arena, unit);
        for (size_t m = 0; m < jobs.states[i].includes.defines.count; m++)
            map_put(arena, &jobs.definers, jobs.states[i].includes.defines.items[m], unit);
    }
    once_start(&jobs.compiled);
    if (compilation->listed_path)
        return list_one(&jobs, arena);
    /* The builds that are under way share the runner's threads. */
    int threads = runner->workers / ++runner->compilations;
    pool_run(threads > 1 ? threads : 1, count, make_job, &jobs);
    runner->compilations--;
    once_free(&jobs.compiled);

    for (size_t i = 0; i < count && !all.failure.outcome; i++) {
        const struct stage_result *product = jobs.states[i].product;

        all.failure =
            product ? product->failure : failure_machine_trouble(arena, "the run was interrupted");
        if (product && !all.failure.outcome)
            *LIST_PUSH(arena, &all.outputs.all) =
                (struct artifact){arena_printf(arena, "unit%zu%s", i,
                                               strrchr(product->outputs.all.items[0].name, '.')),
                                  product->outputs.all.items[0].digest};
    }
    return all;
}
