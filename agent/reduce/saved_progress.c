#include "agent/reduce/saved_progress.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/fields.h"

#define NOTES_NAME "culprit.json"
#define UNVERIFIED_NAME "culprit.latest"

enum { NOTES_FORMAT = 1, FILE_BYTES_MAX = 64 * 1024 * 1024 };

static const char *path_in(struct arena *arena, const char *folder, const char *name)
{
    return arena_printf(arena, "%s/%s", folder, name);
}

/* Of the original's files, the folder is left with only these. */
static bool write_files(const struct saved_progress *progress, struct arena *arena,
                        const char *folder, struct file_set files, struct error *error)
{
    bool ok = directory_make(folder, error);

    for (size_t i = 0; ok && i < progress->original.count; i++) {
        const char *name = progress->original.items[i].path;
        const struct file *file = file_set_find(files, name);

        if (file)
            ok = file_write(path_in(arena, folder, name), file->data, file->size, 0666, error);
        else
            unlink(path_in(arena, folder, name));
    }
    return ok;
}

static struct file_set read_files(const struct saved_progress *progress, struct arena *arena,
                                  const char *folder)
{
    LIST(struct file) files = {0};
    struct file file;

    for (size_t i = 0; i < progress->original.count; i++) {
        const char *name = progress->original.items[i].path;

        if (file_read(arena, path_in(arena, folder, name), FILE_BYTES_MAX, &file, NULL))
            *LIST_PUSH(arena, &files) = (struct file){name, file.data, file.size};
    }
    return (struct file_set){files.items, files.count};
}

bool progress_save(const struct saved_progress *progress, struct arena *arena,
                   struct file_set files, size_t stage, struct error *error)
{
    const char *text =
        json_finish(arena, json_pack("{s:i, s:i}", "format", NOTES_FORMAT, "stage", (int)stage), 0);

    return write_files(progress, arena, progress->folder, files, error) &&
           file_replace(path_in(arena, progress->folder, NOTES_NAME), text, strlen(text), 0600,
                        error);
}

void progress_save_unverified(const struct saved_progress *progress, struct arena *arena,
                              struct file_set files)
{
    write_files(progress, arena, path_in(arena, progress->folder, UNVERIFIED_NAME), files, NULL);
}

bool progress_read_stage(const struct saved_progress *progress, struct arena *arena,
                         size_t stage_max, size_t *stage, struct error *error)
{
    const char *path = path_in(arena, progress->folder, NOTES_NAME);
    struct file file;

    if (!file_read(arena, path, FILE_BYTES_MAX, &file, error))
        return errno == ENOENT;
    json_t *notes = json_parse(file.data, file.size, error);
    if (notes) {
        struct field root = field_root(arena, notes, error);

        field_format(&root, NOTES_FORMAT);
        *stage = (size_t)field_number(field_get(&root, "stage"), 0, (int64_t)stage_max, 0);
        bool ok = fields_ok(&root);
        json_decref(notes);
        if (ok)
            return true;
    }
    return error_prefix(error, arena_printf(arena, "%s (--fresh drops it)", path));
}

struct file_set progress_read(const struct saved_progress *progress, struct arena *arena)
{
    return read_files(progress, arena, progress->folder);
}

struct file_set progress_read_unverified(const struct saved_progress *progress, struct arena *arena)
{
    return read_files(progress, arena, path_in(arena, progress->folder, UNVERIFIED_NAME));
}
