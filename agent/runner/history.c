/* A history is a text file in the state folder: a line with its format, then a key on each line. */
#include "agent/runner/history.h"

#include <errno.h>

#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#define HEADER "culprit-history "

/* Past this many keys the oldest are dropped, and their work is done again. */
enum { HISTORY_FORMAT = 1, KEYS_MAX = 100 * 1000, HISTORY_BYTES_MAX = 64 * KEYS_MAX };

static bool load(struct history *history, struct arena *arena, struct error *error)
{
    struct error unreadable;
    struct file file;
    int64_t format;

    if (!file_read(arena, history->path, HISTORY_BYTES_MAX, &file, &unreadable))
        return errno == ENOENT || error_set(error, "%s", unreadable.message);
    struct strlist lines =
        strlist_split(arena, text_from_file(arena, file.data, &file.size), "\r\n");
    if (!lines.count || !text_starts(lines.items[0], HEADER) ||
        !text_to_number(lines.items[0] + sizeof HEADER - 1, 1, INT32_MAX, &format))
        return error_set(error, "%s is damaged; remove it to start afresh", history->path);
    if (format > HISTORY_FORMAT)
        return error_set(error, "%s was written by a newer agent; upgrade this one", history->path);
    for (size_t i = 1; i < lines.count; i++)
        history_add(history, lines.items[i]);
    return true;
}

bool history_open(struct history *history, const char *machine_id, const char *destination,
                  struct error *error)
{
    struct arena scratch = {0};
    const char *state = xdg_directory(&scratch, XDG_STATE);
    struct hash name;

    *history = (struct history){.lock = PTHREAD_MUTEX_INITIALIZER};
    hash_start(&name);
    hash_add_text(&name, destination);
    if (state && machine_id)
        history->path = arena_printf(&history->arena, "%s/history/%s-%s", state, machine_id,
                                     hash_finish(&name, &scratch));
    bool ok = !history->path || load(history, &scratch, error);
    arena_free(&scratch);
    return ok;
}

void history_free(struct history *history)
{
    arena_free(&history->arena);
}

const char *history_key(const struct lab *lab, struct arena *arena, const struct trial *trial)
{
    const struct machine *machine = &lab->fingerprint.machine;
    const struct recipe *recipe = &trial->recipe;
    struct hash hash;

    hash_start(&hash);
    hash_add_list(&hash,
                  STRLIST(recipe->variant->reproducer->id, recipe->variant->name,
                          recipe->variant->revision, recipe->toolchain->compiler_key,
                          recipe->toolchain->binutils_key, lab->cpu_key, machine->cpu.microcode));
    hash_add_list(&hash, recipe->flags);
    hash_add_number(&hash, (uint64_t)trial->threads);
    hash_add_number(&hash, (uint64_t)trial->gpu);
    if (trial->gpu != NO_GPU)
        hash_add_list(&hash, STRLIST(machine->gpus.items[trial->gpu].name,
                                     machine->gpus.items[trial->gpu].driver));
    return hash_finish(&hash, arena);
}

bool history_has(const struct history *history, const char *key)
{
    return map_get(&history->known, key) != NULL;
}

bool history_add(struct history *history, const char *key)
{
    pthread_mutex_lock(&history->lock);
    bool is_new = !history_has(history, key);
    if (is_new) {
        map_put(&history->arena, &history->known, key, history);
        strlist_add(&history->arena, &history->keys, arena_strdup(&history->arena, key));
    }
    pthread_mutex_unlock(&history->lock);
    return is_new;
}

bool history_save(struct history *history, struct error *error)
{
    struct strlist keys = history->keys;
    struct buffer text = {0};

    if (!history->path)
        return true;
    buffer_printf(&text, HEADER "%d\n", HISTORY_FORMAT);
    for (size_t i = keys.count > KEYS_MAX ? keys.count - KEYS_MAX : 0; i < keys.count; i++)
        buffer_printf(&text, "%s\n", keys.items[i]);
    bool ok = directory_make(path_parent(&history->arena, history->path), error) &&
              file_replace(history->path, text.data, text.size, 0600, error);
    buffer_free(&text);
    return ok;
}
