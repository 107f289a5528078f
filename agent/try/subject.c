#include "agent/try/subject.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/diagnose/sources.h"
#include "agent/runner/build.h"
#include "agent/try/modules.h"
#include "common/base/text.h"
#include "common/protocol/manifest_parts.h"

#define INPUT_NAME "input.txt"

enum {
    FILES_MAX = 200,
    HEADERS_MAX = 1000,
    FILE_BYTES_MAX = 16 * 1024 * 1024,
    INPUT_BYTES_MAX = 256 * 1024 * 1024,
    TRY_TIMEOUT_S_MAX = 24 * 3600,
};

const struct command_option subject_options[] = {
    {"include", "DIR", "look for headers and modules here", true},
    {"library", "NAME", "link this library; libm needs no mention", true},
    {"library-path", "DIR", "look for libraries here", true},
    {"arg", "TEXT", "give the program this argument", true},
    {"input", "FILE", "give the program this standard input"},
    {"data", "FILE", "put a copy of this file in the folder where the program runs", true},
    {"expect", "FILE", "what the program should print"},
    {"tolerance", "X", "the relative difference allowed in a printed number, such as 1e-9"},
    {"timeout", "TIME", "the limit for one run (default: 10s)"},
    {0},
};

/* Resolves a path, and lets the sandbox read it. Returns NULL on failure. */
static const char *admit(struct arena *arena, struct subject *subject, const char *path,
                         struct error *error)
{
    char *real = realpath(path, NULL);
    const char *kept = arena_strdup(arena, real);

    free(real);
    if (kept)
        strlist_add_unique(arena, &subject->variant.outside_folders, kept);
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

/* A name that is safe on a command line, and that no other source has. */
static const char *name_for(struct arena *arena, struct file_set taken, const char *path)
{
    char *name = arena_strdup(arena, path_name(path));

    for (char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("._+-", *c))
            *c = '_';
    if (!isalnum((unsigned char)*name) || text_starts(name, "culprit.") ||
        file_set_find(taken, name))
        return arena_printf(arena, "file%zu-%s", taken.count + 1, name);
    return name;
}

/* The name in `#include "name"`, or in Fortran's `include 'name'`; else NULL. */
static const char *included_on(struct arena *arena, const char *line)
{
    line += strspn(line, " \t#");
    if (strncasecmp(line, "include", strlen("include")) != 0)
        return NULL;
    line += strlen("include");
    line += strspn(line, " \t");
    return *line == '"' || *line == '\'' ? arena_copy(arena, line + 1, strcspn(line + 1, "\"'"))
                                         : NULL;
}

/* Gathers what the text includes, so that the sandbox admits it and a saved copy is whole. */
static void follow_includes(struct arena *arena, struct subject *subject, const char *text,
                            const char *folder)
{
    struct strlist lines = strlist_split(arena, text, "\n");
    struct strlist folders = strlist_concat(arena, STRLIST(folder), subject->include_paths);
    struct error ignored;
    struct file header;

    for (size_t i = 0; i < lines.count && subject->headers.count < HEADERS_MAX; i++) {
        const char *name = included_on(arena, lines.items[i]);
        struct file_set known = {subject->headers.items, subject->headers.count};

        for (size_t f = 0; name && !file_set_find(known, name) && f < folders.count; f++) {
            const char *path = arena_printf(arena, "%s/%s", folders.items[f], name);

            if (!read_text(arena, path, &header, &ignored))
                continue;
            header.path = name;
            *LIST_PUSH(arena, &subject->headers) = header;
            admit(arena, subject, path, &ignored);
            follow_includes(arena, subject, header.data, path_parent(arena, path));
            break;
        }
    }
}

static bool add_include_path(struct arena *arena, struct subject *subject, const char *path,
                             struct error *error)
{
    const char *folder = admit(arena, subject, path, error);

    if (folder)
        strlist_add_unique(arena, &subject->include_paths, folder);
    return folder != NULL;
}

static struct file_set with_headers(struct arena *arena, const struct subject *subject)
{
    LIST(struct file) texts = {0};

    for (size_t i = 0; i < subject->variant.sources.count; i++)
        *LIST_PUSH(arena, &texts) = subject->variant.sources.items[i];
    for (size_t i = 0; i < subject->headers.count; i++)
        *LIST_PUSH(arena, &texts) = subject->headers.items[i];
    return (struct file_set){texts.items, texts.count};
}

static bool load_sources(struct arena *arena, struct subject *subject, struct strlist paths,
                         struct error *error)
{
    struct variant *variant = &subject->variant;
    struct file *files = ARENA_ARRAY(arena, struct file, paths.count);

    if (paths.count > FILES_MAX)
        return error_set(error, "'try' takes at most %d files; for a project use --script",
                         FILES_MAX);
    variant->sources.items = files;
    for (size_t i = 0; i < paths.count; i++) {
        const char *folder = path_parent(arena, paths.items[i]);

        if (!read_text(arena, paths.items[i], &files[i], error) ||
            !add_include_path(arena, subject, folder, error))
            return false;
        files[i].path = name_for(arena, variant->sources, paths.items[i]);
        variant->sources.count++;
        follow_includes(arena, subject, files[i].data, folder);
    }
    variant->sources = modules_first(arena, variant->sources);
    subject->texts = with_headers(arena, subject);
    variant_add_program_step(arena, variant);
    return variant->steps.items[0].sources.count ||
           error_set(error, "name a source file that ends in .c, .cpp, .f90, .cu or the like, "
                            "or give --script; see --help");
}

/* What the options and the flags say about paths and libraries. */
struct places {
    struct strlist includes, library_paths, libraries;
};

static struct strlist take_places(struct arena *arena, struct strlist flags, struct places *places)
{
    struct strlist rest = {0};

    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        struct strlist *list = text_starts(flag, "-I")   ? &places->includes
                               : text_starts(flag, "-L") ? &places->library_paths
                               : text_starts(flag, "-l") && !text_equal(flag, "-lineinfo")
                                   ? &places->libraries
                                   : NULL;

        if (list && (flag[2] || i + 1 < flags.count))
            strlist_add_unique(arena, list, flag[2] ? flag + 2 : flags.items[++i]);
        else
            strlist_add(arena, &rest, flag);
    }
    return rest;
}

static bool load_build(const struct settings *settings, struct subject *subject,
                       struct matrix *matrix, struct error *error)
{
    struct arena *arena = settings->arena;
    struct variant *variant = &subject->variant;
    struct places places = {strlist_clone(arena, setting_list(settings, "include")),
                            strlist_clone(arena, setting_list(settings, "library-path")),
                            strlist_clone(arena, setting_list(settings, "library"))};

    for (size_t i = 0; i < matrix->flags.sets.count; i++)
        matrix->flags.sets.items[i] = take_places(arena, matrix->flags.sets.items[i], &places);
    for (size_t i = 0; i < places.includes.count; i++)
        if (!add_include_path(arena, subject, places.includes.items[i], error))
            return false;
    if (!load_sources(arena, subject, settings->operands, error))
        return false;
    struct strlist *flags = &variant->steps.items[0].flags;
    for (size_t i = 0; i < subject->include_paths.count; i++)
        strlist_add(arena, flags, arena_printf(arena, "-I%s", subject->include_paths.items[i]));
    for (size_t i = 0; i < places.library_paths.count; i++) {
        const char *folder = admit(arena, subject, places.library_paths.items[i], error);

        if (!folder)
            return false;
        strlist_extend(arena, flags,
                       STRLIST(arena_printf(arena, "-L%s", folder), "-Xlinker",
                               arena_printf(arena, "-rpath=%s", folder)));
    }
    variant->libraries = places.libraries;
    /* The other languages' drivers link it by themselves. */
    if (variant->language == LANGUAGE_C)
        strlist_add_unique(arena, &variant->libraries, "m");
    if (sources_mention(subject->texts, STRLIST("pthread_create", "thread")))
        strlist_add_unique(arena, &variant->libraries, "pthread");
    return true;
}

static void notice_openmp(struct arena *arena, struct subject *subject, const struct matrix *matrix)
{
    bool in_sources = sources_mention(subject->texts, STRLIST("omp", "omp_lib"));
    struct strlist flags = {0};

    for (size_t i = 0; i < matrix->flags.sets.count; i++)
        strlist_extend(arena, &flags, matrix->flags.sets.items[i]);
    /* Someone who chose an OpenMP flag, such as -fopenmp-simd, gets no other. */
    subject->variant.openmp = in_sources && !strstr(strlist_join(arena, flags, " "), "openmp");
    subject->uses_openmp = subject->variant.openmp || strlist_has(flags, "-fopenmp");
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

static bool load_run(const struct settings *settings, struct subject *subject, struct error *error)
{
    struct arena *arena = settings->arena;
    struct variant *variant = &subject->variant;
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
                       stat(arguments.items[i], &status) == 0 && S_ISREG(status.st_mode);
        const char *path = is_file ? admit(arena, subject, arguments.items[i], error) : NULL;

        strlist_add(arena, &variant->arguments, path ? path : arguments.items[i]);
    }
    if ((input && !file_read(arena, input, INPUT_BYTES_MAX, &files[0], error)) ||
        (expect && !read_text(arena, expect, &files[1], error)) ||
        !setting_duration(settings, "timeout", &timeout_ms, error))
        return false;
    files[0].path = INPUT_NAME;
    variant->input = input ? &files[0] : NULL;
    subject->expected = expect ? &files[1] : NULL;
    variant->timeout_s = timeout_ms / 1000 < TRY_TIMEOUT_S_MAX ? (int)((timeout_ms + 999) / 1000)
                                                               : TRY_TIMEOUT_S_MAX;
    variant->tolerance = tolerance ? strtod(tolerance, &end) : 0;
    return (!*end && variant->tolerance >= 0 && variant->tolerance < 1) ||
           error_set(error,
                     "--tolerance must be a number from 0 to below 1, such as 1e-9, not '%s'",
                     tolerance);
}

struct subject *subject_load(const struct settings *settings, struct matrix *matrix,
                             struct error *error)
{
    struct subject *subject = ARENA_NEW(settings->arena, struct subject);

    subject->reproducer.id = "your-program";
    subject->variant = (struct variant){.reproducer = &subject->reproducer,
                                        .name = "host",
                                        .axes = {[AXIS_MARCH] = true, [AXIS_FP] = true}};
    if (!load_build(settings, subject, matrix, error) ||
        !load_data(settings, &subject->variant, error) || !load_run(settings, subject, error))
        return NULL;
    notice_openmp(settings->arena, subject, matrix);
    if (language_needs_gpu(subject->variant.language))
        subject->variant.name = language_names[subject->variant.language];
    return subject;
}

const struct variant *subject_variant(struct arena *arena, const struct subject *subject,
                                      int threads, const struct file *expected)
{
    struct variant *variant = ARENA_NEW(arena, struct variant);

    *variant = subject->variant;
    variant->expected_output = expected;
    if (threads)
        *LIST_PUSH(arena, &variant->threads) = threads;
    variant_add_implicit_checks(arena, variant);
    variant->revision = variant_revision(arena, variant);
    return variant;
}
