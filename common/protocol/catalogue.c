#include "common/protocol/catalogue.h"

#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/fields.h"
#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/protocol/abridged.h"

enum { FOLDER_FILES_MAX = 1000, READERS_MAX = 8, FOLDERS_PER_READER_MIN = 500 };

bool shard_has(struct shard shard, const char *id)
{
    unsigned char digest[HASH_BYTES];
    uint64_t number = 0;

    if (shard.count <= 1)
        return true;
    crypto_generichash(digest, sizeof digest, (const unsigned char *)id, strlen(id), NULL, 0);
    for (size_t i = 0; i < sizeof number; i++)
        number = number << 8 | digest[i];
    return (int64_t)(number % (uint64_t)shard.count) + 1 == shard.number;
}

const struct reproducer *catalogue_find(const struct catalogue *catalogue, const char *id)
{
    return map_get(&catalogue->by_id, id);
}

const struct suite *catalogue_suite(const struct catalogue *catalogue, const char *name)
{
    for (size_t i = 0; i < catalogue->suites.all.count; i++)
        if (text_equal(catalogue->suites.all.items[i].name, name))
            return &catalogue->suites.all.items[i];
    return NULL;
}

bool catalogue_add(struct arena *arena, struct catalogue *catalogue,
                   const struct reproducer *reproducer)
{
    if (catalogue_find(catalogue, reproducer->id))
        return false;
    map_put(arena, &catalogue->by_id, reproducer->id, (void *)reproducer);
    *LIST_PUSH(arena, &catalogue->reproducers) = reproducer;
    return true;
}

struct catalogue catalogue_without(struct arena *arena, const struct catalogue *catalogue,
                                   const struct map *ids)
{
    struct catalogue rest = {
        .wanted = catalogue->wanted, .shard = catalogue->shard, .suites = catalogue->suites};

    for (size_t i = 0; i < catalogue->reproducers.count; i++)
        if (!map_get(ids, catalogue->reproducers.items[i]->id))
            catalogue_add(arena, &rest, catalogue->reproducers.items[i]);
    return rest;
}

struct reproducer *catalogue_placeholder(struct arena *arena, const struct catalogue *catalogue,
                                         const char *id)
{
    if ((!catalogue->wanted.count || map_get(&catalogue->wanted, id)) &&
        shard_has(catalogue->shard, id))
        return NULL;
    struct reproducer *placeholder = ARENA_NEW(arena, struct reproducer);
    placeholder->id = arena_strdup(arena, id);
    return placeholder;
}

static struct reproducer *load_from(struct arena *arena, const char *folder, struct file_set files,
                                    struct error *error)
{
    struct reproducer *reproducer = reproducer_load(arena, files, error);

    if (!reproducer)
        error_prefix(error, arena_printf(arena, "%s/" MANIFEST_NAME, folder));
    return reproducer;
}

static bool add_from(struct arena *arena, struct catalogue *catalogue, const char *folder,
                     const struct reproducer *reproducer, struct error *error)
{
    return reproducer &&
           (catalogue_add(arena, catalogue, reproducer) ||
            error_set(error, "%s/" MANIFEST_NAME ": id: another reproducer is called \"%s\"",
                      folder, reproducer->id));
}

static struct file_set embedded_folder(struct arena *arena, const char *folder)
{
    const char *prefix = arena_printf(arena, "%s/", folder);
    LIST(struct file) files = {0};

    for (size_t i = 0; i < embedded_reproducers.count; i++) {
        struct file file = embedded_reproducers.items[i];

        if (text_starts(file.path, prefix)) {
            file.path += strlen(prefix);
            *LIST_PUSH(arena, &files) = file;
        }
    }
    return (struct file_set){files.items, files.count};
}

static bool add_built_in(struct arena *arena, struct catalogue *catalogue, struct error *error)
{
    for (size_t i = 0; i < embedded_reproducers.count; i++) {
        const char *path = embedded_reproducers.items[i].path;

        if (!text_ends(path, "/" MANIFEST_NAME))
            continue;
        const char *folder = path_parent(arena, path);
        struct reproducer *reproducer =
            load_from(arena, folder, embedded_folder(arena, folder), error);
        if (!add_from(arena, catalogue, folder, reproducer, error))
            return false;
        reproducer->built_in = true;
    }
    return true;
}

bool looks_like_source(const char *name)
{
    return language_of_file(name) != LANGUAGE_NONE || text_ends(name, ".h") ||
           text_ends(name, ".hpp") || text_ends(name, ".cuh") || text_ends(name, ".inc");
}

struct reproducer *reproducer_read(struct arena *arena, const char *folder, struct error *error)
{
    LIST(struct file) files = {0};
    struct strlist names;

    if (!directory_list(arena, folder, &names, error))
        return NULL;
    if (names.count > FOLDER_FILES_MAX) {
        error_set(error, "%s holds more than %d files", folder, FOLDER_FILES_MAX);
        return NULL;
    }
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path = arena_printf(arena, "%s/%s", folder, name);
        bool is_source = looks_like_source(name) || text_equal(name, MANIFEST_NAME);
        struct stat status;

        /* An author's folder also holds what they built by hand, which may be large. */
        if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
            (status.st_size > SOURCE_BYTES_MAX && !is_source))
            continue;
        struct file *file = LIST_PUSH(arena, &files);
        if (!file_read(arena, path, SOURCE_BYTES_MAX, file, error))
            return NULL;
        file->path = name;
    }
    return load_from(arena, folder, (struct file_set){files.items, files.count}, error);
}

static bool has_manifest(struct arena *arena, const char *folder)
{
    return access(arena_printf(arena, "%s/" MANIFEST_NAME, folder), F_OK) == 0;
}

const char *reproducer_folder_meant(struct arena *arena, const char *path)
{
    struct stat status;

    if (text_equal(path_name(path), MANIFEST_NAME) && stat(path, &status) == 0 &&
        !S_ISDIR(status.st_mode))
        path = path_parent(arena, path);
    /* A shell's completion ends a folder with a slash, which messages should not double. */
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return arena_copy(arena, path, length);
}

bool reproducer_folders(struct arena *arena, const char *folder, struct strlist *found,
                        struct error *error)
{
    size_t before = found->count;
    struct strlist names;

    folder = reproducer_folder_meant(arena, folder);
    if (has_manifest(arena, folder)) {
        strlist_add(arena, found, folder);
        return true;
    }
    if (!directory_list(arena, folder, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *inner = arena_printf(arena, "%s/%s", folder, names.items[i]);

        if (has_manifest(arena, inner))
            strlist_add(arena, found, inner);
    }
    return found->count > before ||
           error_set(error, "there is no " MANIFEST_NAME " in %s or in its folders", folder);
}

static struct reproducer *read_abridged(struct arena *arena, const char *folder,
                                        struct error *error)
{
    struct arena scratch = {0};
    struct reproducer *test = reproducer_read(&scratch, folder, error);

    if (test)
        test = test->origin.suite ? reproducer_abridge(arena, test, reproducer_read, folder)
                                  : reproducer_read(arena, folder, error);
    arena_free(&scratch);
    return test;
}

/* Reads no more than the manifest's id, unless the catalogue wants that reproducer. */
static struct reproducer *read_if_wanted(struct arena *arena, const struct catalogue *catalogue,
                                         const char *folder, struct error *error)
{
    struct reproducer *placeholder = NULL;
    struct arena scratch = {0};
    struct file file;
    bool needs_part = catalogue->wanted.count || catalogue->shard.count > 1;
    bool has_read = (needs_part || catalogue->abridges_suites) &&
                    file_read(&scratch, arena_printf(&scratch, "%s/" MANIFEST_NAME, folder),
                              SOURCE_BYTES_MAX, &file, error);
    bool abridges = has_read && catalogue->abridges_suites && strstr(file.data, "\"origin\"");

    if (has_read && needs_part) {
        file = file_normalized(&scratch, file);
        json_t *json = json_parse(file.data, file.size, error);
        struct field root = field_root(&scratch, json, &(struct error){0});
        const char *id = field_slug(field_get(&root, "id"));

        placeholder = id ? catalogue_placeholder(arena, catalogue, id) : NULL;
        json_decref(json);
    }
    arena_free(&scratch);
    return placeholder ? placeholder
                       : (abridges ? read_abridged : reproducer_read)(arena, folder, error);
}

/* Reads a stretch of the folders, and stops at the first that fails. */
struct folder_reader {
    const struct catalogue *catalogue;
    const char *const *folders;
    struct reproducer **read;
    size_t count;
    struct arena arena;
    pthread_t thread;
    bool has_thread;
    struct error error;
};

static void *read_folders(void *argument)
{
    struct folder_reader *reader = argument;

    for (size_t i = 0; i < reader->count; i++)
        if (!(reader->read[i] = read_if_wanted(&reader->arena, reader->catalogue,
                                               reader->folders[i], &reader->error)))
            break;
    return NULL;
}

/* A suite is a hundred thousand files, often on a file server, so several threads read them. */
static bool add_folders(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                        struct error *error)
{
    struct reproducer **read = ARENA_ARRAY(arena, struct reproducer *, folders.count);
    struct folder_reader readers[READERS_MAX];
    size_t each = folders.count / READERS_MAX + FOLDERS_PER_READER_MIN, count = 0;

    for (size_t first = 0; first < folders.count; first += each) {
        struct folder_reader *reader = &readers[count++];

        *reader =
            (struct folder_reader){catalogue, folders.items + first, read + first,
                                   folders.count - first < each ? folders.count - first : each};
        reader->has_thread =
            first && pthread_create(&reader->thread, NULL, read_folders, reader) == 0;
    }
    for (size_t i = 0; i < count; i++) {
        if (readers[i].has_thread)
            pthread_join(readers[i].thread, NULL);
        else
            read_folders(&readers[i]);
        arena_adopt(arena, &readers[i].arena);
    }
    for (size_t i = 0; i < folders.count; i++) {
        if (!read[i])
            *error = readers[i / each].error;
        if (!add_from(arena, catalogue, folders.items[i], read[i], error))
            return false;
    }
    return true;
}

bool catalogue_fill(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                    struct error *error)
{
    struct arena scratch = {0};
    struct strlist found = {0};
    bool ok = add_built_in(arena, catalogue, error);

    for (size_t i = 0; ok && i < folders.count; i++)
        ok = reproducer_folders(&scratch, folders.items[i], &found, error) &&
             (!folder_is_suite(arena, folders.items[i]) ||
              suite_read(arena, folders.items[i], LIST_PUSH(arena, &catalogue->suites.all), error));
    if (ok && found.count > CATALOGUE_REPRODUCERS_MAX)
        ok = error_set(error, "the folders hold %zu reproducers, and the limit is %d", found.count,
                       CATALOGUE_REPRODUCERS_MAX);
    ok = ok && add_folders(arena, found, catalogue, error);
    arena_free(&scratch);
    return ok;
}

bool catalogue_load_wanted(struct arena *arena, struct strlist folders, struct strlist ids,
                           struct catalogue *catalogue, struct error *error)
{
    *catalogue = (struct catalogue){.wanted = strlist_set(arena, ids)};
    return catalogue_fill(arena, folders, catalogue, error);
}

bool catalogue_load(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                    struct error *error)
{
    return catalogue_load_wanted(arena, folders, (struct strlist){0}, catalogue, error);
}
