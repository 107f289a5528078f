#include "agent/try/user_program.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/diagnose/preprocessed_source.h"
#include "agent/diagnose/source_words.h"
#include "agent/runner/build.h"
#include "agent/toolchain/offload.h"
#include "agent/toolchain/paths.h"
#include "agent/try/module_order.h"
#include "common/base/text.h"
#include "common/flags/flags.h"
#include "common/protocol/manifest_parts.h"

#define INPUT_NAME "input.txt"

enum {
    FILE_BYTES_MAX = 16 * 1024 * 1024,
    INPUT_BYTES_MAX = 256 * 1024 * 1024,
    TRY_TIMEOUT_S_MAX = 24 * 3600,
};

const struct command_option user_program_options[] = {
    {"include", "DIR", "look for headers and modules here", true},
    {"library", "NAME", "link this library; libm needs no mention", true},
    {"library-path", "DIR", "look for libraries here", true},
    {"arg", "TEXT", "give the program this argument", true},
    {"input", "FILE", "give the program this standard input"},
    {"data", "FILE", "put a copy of this file in the folder where the program runs", true},
    {"output", "FILE", "the program writes its answer to this file, or to /dev/stderr", true},
    {"expect", "FILE", "what the program should print, or write to --output"},
    {"tolerance", "X", "the relative difference allowed in a printed number, such as 1e-9"},
    {"on-host", NULL, "run OpenMP target regions on the CPU, and not on a GPU"},
    {"timeout", "TIME", "the limit for one run (default: 10s)"},
    {0},
};

/* Resolves a path, and lets the sandbox read it. Returns NULL on failure. */
static const char *admit(struct arena *arena, struct user_program *program, const char *path,
                         struct error *error)
{
    const char *kept = path_real(arena, path);

    if (kept)
        strlist_add_unique(arena, &program->variant.outside_folders, kept);
    else
        error_set_errno(error, "cannot find %s", path);
    return kept;
}

static bool read_text(struct arena *arena, const char *path, struct file *file, struct error *error)
{
    if (!file_read(arena, path, FILE_BYTES_MAX, file, error))
        return false;
    if (text_starts(file->data, "\177ELF") || text_starts(file->data, "!<arch>"))
        return error_set(
            error,
            "%s is compiled already; name sources, and a library with --library and --library-path",
            path);
    file->data = text_from_file(arena, file->data, &file->size);
    return strlen(file->data) == file->size ||
           error_set(error, "%s is not UTF-8 text; if it is UTF-16, save it again", path);
}

/* The compiler would hand any other file to the linker, so it is refused here and not dropped. */
static bool check_is_header(struct arena *arena, const char *path, const struct includes *scans,
                            size_t count, struct error *error)
{
    if (text_matches(path,
                     "*.h *.hh *.hp *.hpp *.hxx *.h++ *.H *.HPP *.tcc *.cuh *.inc *.inl *.fh *.fi"))
        return true;
    for (const struct includes *scan = scans; scan < scans + count; scan++)
        for (size_t i = 0; i < scan->files.count; i++)
            if (path_same_file(scan->files.items[i].path, path))
                return true;
    return error_set(
        error,
        "%s has no ending that a compiler builds, and no source includes it. If it is "
        "code, name a source file that ends in .c, .cpp, .f, .f90, .cu or the like; if "
        "the program reads it, give it with --data",
        text_for_terminal(arena, path));
}

/* The runner looks for a use of the harness among the sources, so a header with one joins them. */
static void add_harness_user(struct arena *arena, struct variant *variant,
                             const struct includes *scans, size_t count)
{
    struct file header;

    for (const struct includes *scan = scans; scan < scans + count; scan++)
        for (size_t i = 0; i < scan->files.count; i++) {
            const char *path = scan->files.items[i].path;

            if (!scan->files.items[i].is_own || language_of_file(path) != LANGUAGE_NONE ||
                !read_text(arena, path, &header, NULL) || !strstr(header.data, "culprit.h"))
                continue;
            struct file *files = ARENA_ARRAY(arena, struct file, variant->sources.count + 1);

            for (size_t k = 0; k < variant->sources.count; k++) {
                if (strstr(variant->sources.items[k].data, "culprit.h"))
                    return;
                files[k] = variant->sources.items[k];
            }
            files[variant->sources.count++] = header;
            variant->sources.items = files;
            return;
        }
}

static bool load_sources(struct arena *arena, struct user_program *program, struct strlist paths,
                         struct strlist tried_flags, struct error *error)
{
    struct variant *variant = &program->variant;
    struct file *files = ARENA_ARRAY(arena, struct file, paths.count);
    struct includes *scans = ARENA_ARRAY(arena, struct includes, paths.count);
    bool is_for_gpu = false;

    for (size_t i = 0; i < paths.count; i++)
        is_for_gpu |= language_needs_gpu(language_of_file(paths.items[i]));
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *folder = path_parent(arena, path);

        if (!read_text(arena, path, &files[i], error) || !admit(arena, program, folder, error))
            return false;
        if (is_for_gpu && strpbrk(path, "$`\"\\"))
            return error_set(
                error, "nvcc gives a file's name to a shell, which would misread %s; rename it",
                path);
        if (path[0] == '-' || path[0] == '@')
            files[i].path = arena_printf(arena, "./%s", path);
        /* Naming a header makes it available. */
        if (language_of_file(path) == LANGUAGE_NONE)
            strlist_add(arena, &variant->include_flags, arena_printf(arena, "-I%s", folder));
    }
    struct strlist flags = strlist_concat(arena, tried_flags, variant->include_flags);
    for (size_t i = 0; i < paths.count; i++)
        scans[i] = includes_scan(arena, variant->folder, files[i].path, flags);
    for (size_t i = 0; i < paths.count; i++)
        if (language_of_file(paths.items[i]) == LANGUAGE_NONE &&
            !check_is_header(arena, paths.items[i], scans, paths.count, error))
            return false;
    variant->sources = modules_first(arena, (struct file_set){files, paths.count}, scans);
    program->header_folders = include_folders(arena, variant->folder, flags);
    program->flat = program_flatten(arena, variant, program->header_folders, false);
    add_harness_user(arena, variant, scans, paths.count);
    variant_add_program_step(arena, variant);
    return variant->steps.items[0].sources.count ||
           error_set(error, "name a source file that ends in .c, .cpp, .f90, .cu or the like, "
                            "or give --script; see --help");
}

/* A flag list, split by what its flags are for. */
struct path_flags {
    struct strlist includes, library_folders, libraries, rest;
};

static void split_path_flags(struct arena *arena, struct strlist words, struct path_flags *split)
{
    struct flag_list flags = flags_parse(arena, words);

    split->includes = split->rest = (struct strlist){0};
    for (size_t i = 0; i < flags.count; i++) {
        const struct flag *flag = &flags.items[i];

        if (flag->value && text_equal(flag->name, "-L"))
            strlist_add_unique(arena, &split->library_folders, flag->value);
        else if (flag->value && text_equal(flag->name, "-l"))
            strlist_add_unique(arena, &split->libraries, flag->value);
        else if (flag->value && (flag->traits & FLAG_SEARCH_PATH ||
                                 text_matches(flag->text, "-include=* -imacros=*")))
            strlist_extend(arena, &split->includes, flag->words);
        else
            strlist_extend(arena, &split->rest, flag->words);
    }
}

/* Moves the flags for headers and libraries out of the matrix. Those for headers stay where two
 * lists differ in them, since each list is then another program. */
static struct path_flags take_path_flags(struct arena *arena, struct flag_matrix *matrix,
                                         struct path_flags split)
{
    struct strlist shared = {0};
    bool differ = false;

    for (size_t i = 0; i < matrix->sets.count; i++) {
        split_path_flags(arena, matrix->sets.items[i], &split);
        differ |= shared.count && split.includes.count && !strlist_equal(shared, split.includes);
        shared = shared.count ? shared : split.includes;
    }
    for (size_t i = 0; i < matrix->sets.count; i++) {
        split_path_flags(arena, matrix->sets.items[i], &split);
        matrix->sets.items[i] =
            differ ? strlist_concat(arena, split.rest, split.includes) : split.rest;
    }
    split.includes = differ ? (struct strlist){0} : shared;
    return split;
}

/* After a folder or a macro, a word that is neither a flag nor a file is the rest of its value. */
static bool check_spaces(struct arena *arena, struct strlist words, struct error *error)
{
    struct flag_list flags = flags_parse(arena, words);

    for (size_t i = 1; i < flags.count; i++) {
        const struct flag *before = &flags.items[i - 1];
        const char *word = flags.items[i].words.items[0];
        bool is_macro = text_equal(before->name, "-D");

        if ((is_macro || before->traits & FLAG_SEARCH_PATH || text_equal(before->name, "-L")) &&
            !strchr("-@", word[0]) && !path_real(arena, word))
            return error_set(error,
                             "--flags is split at every space, even within quotes, which "
                             "cuts %s from %s; %s",
                             word, strlist_join(arena, before->words, " "),
                             is_macro ? "define that macro in a header, and name it with -include"
                                      : "name that folder with --include or --library-path");
    }
    return true;
}

static bool load_build(const struct settings *settings, struct user_program *program,
                       struct matrix *matrix, struct error *error)
{
    struct arena *arena = settings->arena;
    struct variant *variant = &program->variant;
    struct strlist named = setting_list(settings, "include"), tried = {0};
    struct path_flags split = take_path_flags(
        arena, &matrix->flags,
        (struct path_flags){.library_folders =
                                strlist_clone(arena, setting_list(settings, "library-path")),
                            .libraries = strlist_clone(arena, setting_list(settings, "library"))});

    if (!(variant->folder = path_real(arena, ".")))
        return error_set_errno(error, "cannot find the current folder");
    for (size_t i = 0; i < named.count; i++)
        strlist_add(arena, &variant->include_flags, arena_printf(arena, "-I%s", named.items[i]));
    strlist_extend(arena, &variant->include_flags, split.includes);
    for (size_t i = 0; i < matrix->flags.sets.count; i++)
        strlist_extend(arena, &tried, matrix->flags.sets.items[i]);
    struct strlist folders = include_folders(arena, variant->folder,
                                             strlist_concat(arena, tried, variant->include_flags));
    /* Real flag lines name folders that do not exist, which compilers pass over. */
    struct strlist must_exist =
        strlist_concat(arena, named, setting_list(settings, "library-path"));
    struct error ignored;
    for (size_t i = 0; i < must_exist.count; i++)
        if (!admit(arena, program, must_exist.items[i], error))
            return false;
    for (size_t i = 0; i < folders.count; i++)
        admit(arena, program, folders.items[i], &ignored);
    if (!load_sources(arena, program, settings->operands, tried, error))
        return false;
    for (size_t i = 0; i < split.library_folders.count; i++) {
        const char *folder = admit(arena, program, split.library_folders.items[i], &ignored);

        if (folder)
            strlist_extend(arena, &variant->library_flags,
                           STRLIST(arena_printf(arena, "-L%s", folder), "-Xlinker",
                                   arena_printf(arena, "-rpath=%s", folder)));
    }
    variant->libraries = split.libraries;
    /* The other languages' drivers link it by themselves. */
    if (variant->language == LANGUAGE_C)
        strlist_add_unique(arena, &variant->libraries, "m");
    if (sources_mention(program->flat.texts, STRLIST("pthread_create", "thread")))
        strlist_add_unique(arena, &variant->libraries, "pthread");
    return true;
}

static void notice_openmp(struct arena *arena, struct user_program *program,
                          const struct matrix *matrix)
{
    struct strlist flags = {0};
    bool in_sources = false;

    for (size_t i = 0; i < program->flat.texts.count && !in_sources; i++) {
        struct file code = program->flat.texts.items[i];

        code.data = code_without_comments(arena, code.path, code.data);
        in_sources =
            sources_mention((struct file_set){&code, 1}, STRLIST("omp", "omp_lib", "_Pragma")) &&
            sources_mention((struct file_set){&program->flat.texts.items[i], 1},
                            STRLIST("omp", "omp_lib"));
    }
    for (size_t i = 0; i < matrix->flags.sets.count; i++)
        strlist_extend(arena, &flags, matrix->flags.sets.items[i]);
    /* Someone who chose an OpenMP flag, such as -fopenmp-simd, gets no other. */
    program->variant.openmp = in_sources && !strstr(strlist_join(arena, flags, " "), "openmp");
    program->uses_openmp = program->variant.openmp || flags_have(arena, flags, OPENMP_FLAGS);
}

/* Each run gets its own copy, so a program that writes to one harms neither the original nor the
 * next run. */
static bool load_data(const struct settings *settings, struct variant *variant, struct error *error)
{
    struct strlist paths = setting_list(settings, "data");
    struct file *files = ARENA_ARRAY(settings->arena, struct file, paths.count);
    size_t total = 0;

    variant->data.items = files;
    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_name(paths.items[i]);

        if (!file_read(settings->arena, paths.items[i], INPUT_BYTES_MAX, &files[i], error))
            return false;
        if ((total += files[i].size) > INPUT_BYTES_MAX)
            return error_set(error, "--data takes at most %d MiB in all", INPUT_BYTES_MAX >> 20);
        if (file_set_find(variant->data, name) || text_equal(name, PROGRAM_NAME) ||
            text_starts(name, "culprit.") ||
            (setting_text(settings, "input") && text_equal(name, INPUT_NAME)))
            return error_set(error, "--data %s: the program's folder already has a file called %s",
                             paths.items[i], name);
        files[i].path = name;
        variant->data.count++;
    }
    return true;
}

static bool load_outputs(const struct settings *settings, struct variant *variant,
                         struct error *error)
{
    struct strlist names = setting_list(settings, "output");

    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + (text_starts(names.items[i], "./") ? strlen("./") : 0);

        if (!text_equal(name, STANDARD_OUTPUT) && !text_equal(name, STANDARD_ERROR) &&
            (!*name || text_matches(name, "/* .* */.* */")))
            return error_set(error,
                             "--output %s: the program can write only in the folder where it "
                             "runs, so give a name such as result.txt",
                             names.items[i]);
        strlist_add_unique(settings->arena, &variant->outputs, name);
    }
    return true;
}

static bool load_run(const struct settings *settings, struct user_program *program,
                     struct error *error)
{
    struct arena *arena = settings->arena;
    struct variant *variant = &program->variant;
    struct strlist arguments = setting_list(settings, "arg");
    const char *input = setting_text(settings, "input"), *expect = setting_text(settings, "expect");
    const char *tolerance = setting_text(settings, "tolerance");
    struct file *files = ARENA_ARRAY(arena, struct file, 2);
    int64_t timeout_ms = (int64_t)TIMEOUT_S_DEFAULT * 1000;
    struct stat status;
    char *end = "";

    /* The program runs in a folder of its own, so a file that is not there needs its whole path. */
    for (size_t i = 0; i < arguments.count; i++) {
        bool is_file = !file_set_find(variant->data, arguments.items[i]) &&
                       !strlist_has(setting_list(settings, "output"), arguments.items[i]) &&
                       stat(arguments.items[i], &status) == 0 && S_ISREG(status.st_mode);
        const char *path = is_file ? admit(arena, program, arguments.items[i], error) : NULL;

        strlist_add(arena, &variant->arguments, path ? path : arguments.items[i]);
    }
    if ((input && !file_read(arena, input, INPUT_BYTES_MAX, &files[0], error)) ||
        (expect && !read_text(arena, expect, &files[1], error)) ||
        !setting_duration(settings, "timeout", &timeout_ms, error))
        return false;
    files[0].path = INPUT_NAME;
    variant->input = input ? &files[0] : NULL;
    program->expected = expect ? &files[1] : NULL;
    variant->timeout_s = timeout_ms / 1000 < TRY_TIMEOUT_S_MAX ? (int)((timeout_ms + 999) / 1000)
                                                               : TRY_TIMEOUT_S_MAX;
    variant->tolerance = tolerance ? strtod(tolerance, &end) : 0;
    return (!*end && variant->tolerance >= 0 && variant->tolerance < 1) ||
           error_set(error,
                     "--tolerance must be a number from 0 to below 1, such as 1e-9, not '%s'",
                     tolerance);
}

struct user_program *user_program_load(const struct settings *settings, struct matrix *matrix,
                                       struct error *error)
{
    struct user_program *program = ARENA_NEW(settings->arena, struct user_program);

    program->reproducer.id = "your-program";
    program->variant = (struct variant){.reproducer = &program->reproducer,
                                        .name = "host",
                                        .axes = {[AXIS_MARCH] = true, [AXIS_FP] = true}};
    for (size_t i = 0; i < matrix->flags.sets.count; i++)
        if (!check_spaces(settings->arena, matrix->flags.sets.items[i], error))
            return NULL;
    if (!load_build(settings, program, matrix, error) ||
        !load_data(settings, &program->variant, error) ||
        !load_outputs(settings, &program->variant, error) || !load_run(settings, program, error))
        return NULL;
    notice_openmp(settings->arena, program, matrix);
    if (language_needs_gpu(program->variant.language))
        program->variant.name = language_names[program->variant.language];
    return program;
}

const struct variant *user_program_variant(struct arena *arena, const struct user_program *program,
                                           int threads, const struct file *expected,
                                           struct strlist outputs)
{
    struct variant *variant = ARENA_NEW(arena, struct variant);

    *variant = program->variant;
    variant->expected_output = expected;
    variant->outputs = outputs;
    if (threads)
        *LIST_PUSH(arena, &variant->threads) = threads;
    variant_add_implicit_checks(arena, variant);
    variant->revision = variant_revision(arena, variant);
    return variant;
}

bool user_program_plan(const struct runner *runner, struct arena *arena,
                       const struct variant *variant, struct flag_matrix flags,
                       struct trial_plan *plan, struct error *error)
{
    static const char *const advice[LANGUAGE_COUNT] = {
        [LANGUAGE_CUDA] = "; install NVIDIA's CUDA Toolkit (conda-forge: cuda-nvcc and "
                          "cuda-nvdisasm), and put nvcc on PATH or name it with --cc",
        [LANGUAGE_CUDA_FORTRAN] = "; install NVIDIA's HPC SDK, and put nvfortran on PATH or name "
                                  "it with --cc",
    };
    struct reproducer holder = {.variants = {(struct variant *)variant, 1}};
    const struct reproducer *only = &holder;

    if (!plan_make(runner, arena, &(struct catalogue){{&only, 1}}, &(struct matrix){.flags = flags},
                   plan, error) &&
        !variant_needs_gpu(variant))
        return false;
    if (!plan->trials.count && variant->offload)
        return error_set(
            error,
            "its OpenMP target regions need " OFFLOAD_ADVICE
            ", and no compiler that was found or named has it; --on-host runs them on the CPU");
    return plan->trials.count ||
           error_set(error, "no compiler that was found or named builds %s%s",
                     language_names[variant->language],
                     advice[variant->language] ? advice[variant->language] : "");
}
