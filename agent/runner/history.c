/* A history is a text file in the state folder: a line with its format, then a key on each line. */
#include "agent/runner/history.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#define HEADER "culprit-history "
#define UNDIAGNOSED "undiagnosed"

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

/* NULL if there is nowhere to keep it. */
static const char *path_of(struct arena *arena, const char *machine_id, const char *destination)
{
    const char *state = xdg_directory(arena, XDG_STATE);
    struct hash name;

    if (!state || !machine_id)
        return NULL;
    hash_start(&name);
    hash_add_text(&name, destination);
    return arena_printf(arena, "%s/history/%s-%s", state, machine_id, hash_finish(&name, arena));
}

bool history_open(struct history *history, const char *machine_id, const char *destination,
                  struct error *error)
{
    struct arena scratch = {0};

    *history = (struct history){.lock = PTHREAD_MUTEX_INITIALIZER};
    history->path = path_of(&history->arena, machine_id, destination);
    bool ok = !history->path || load(history, &scratch, error);
    arena_free(&scratch);
    return ok;
}

void history_erase(const char *machine_id, const char *destination)
{
    struct arena arena = {0};
    const char *path = path_of(&arena, machine_id, destination);

    if (path)
        unlink(path);
    arena_free(&arena);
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

/* A key for something about a trial that leaves it still to be done. */
static const char *remark_key(struct arena *arena, const char *key, const char *remark)
{
    struct hash hash;

    hash_start(&hash);
    hash_add_list(&hash, STRLIST(key, remark));
    return hash_finish(&hash, arena);
}

enum history_stage history_stage_of(const struct history *history, const char *key)
{
    struct arena arena = {0};

    if (history_has(history, key))
        return HISTORY_DONE;
    bool failed = history_has(history, remark_key(&arena, key, UNDIAGNOSED));
    arena_free(&arena);
    return failed ? HISTORY_UNDIAGNOSED : HISTORY_UNTRIED;
}

/* What gave no evidence is tried again each time, since its cause may have been mended. It is news
 * only if its reason has changed. */
bool history_add_result(struct history *history, const char *key, const struct result *result)
{
    struct arena arena = {0};

    if (!outcome_is_evidence(result->outcome))
        key = remark_key(&arena, key, result->reason);
    else if (outcome_misbehaves(result->outcome))
        key = remark_key(&arena, key, UNDIAGNOSED);
    bool is_new = history_add(history, key);
    arena_free(&arena);
    return is_new;
}

void history_drop(struct history *history, const char *key)
{
    struct arena arena = {0};

    map_put(&history->arena, &history->known, key, NULL);
    map_put(&history->arena, &history->known, remark_key(&arena, key, UNDIAGNOSED), NULL);
    arena_free(&arena);
}

bool history_save(struct history *history, struct error *error)
{
    struct strlist keys = history->keys;
    struct buffer text = {0};

    if (!history->path)
        return true;
    buffer_printf(&text, HEADER "%d\n", HISTORY_FORMAT);
    for (size_t i = keys.count > KEYS_MAX ? keys.count - KEYS_MAX : 0; i < keys.count; i++)
        if (history_has(history, keys.items[i]))
            buffer_printf(&text, "%s\n", keys.items[i]);
    bool ok = directory_make(path_parent(&history->arena, history->path), error) &&
              file_replace(history->path, text.data, text.size, 0600, error);
    buffer_free(&text);
    return ok;
}
