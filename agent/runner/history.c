#include "agent/runner/history.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"

#define HEADER "culprit-history "
#define UNDIAGNOSED "undiagnosed"

enum { HISTORY_FORMAT = 1 };

static bool check_header(const struct history *history, const char *line, struct error *error)
{
    const char *header = strstr(line, HEADER); /* an editor may have put a byte order mark first */
    int64_t format;

    if (!header || !text_to_number(header + strlen(HEADER), 1, INT32_MAX, &format))
        return error_set(error, "%s is damaged; remove it to start afresh", history->path);
    return format <= HISTORY_FORMAT ||
           error_set(error, "%s was written by a newer agent; upgrade this one", history->path);
}

/* An empty file marks a disowned queue, since other runs may be writing the histories. */
static const char *disowned_path(struct arena *arena, const char *queue)
{
    return arena_printf(arena, "%s/history/disowned-%s", xdg_directory(arena, XDG_STATE), queue);
}

void history_disown_queue(const char *queue)
{
    struct arena arena = {0};
    const char *path = disowned_path(&arena, queue);
    struct error error;

    if (!directory_make(path_parent(&arena, path), &error) ||
        !file_replace(path, "", 0, 0600, &error))
        log_note("Its work still counts as done, until you give --again: %s", error.message);
    arena_free(&arena);
}

static bool load(struct history *history, struct error *error)
{
    FILE *file = fopen(history->path, "re");
    char *line = NULL;
    char *queue = ""; /* with the space before it */
    size_t capacity = 0;
    bool ok = true, is_disowned = false;

    if (!file)
        return errno == ENOENT || errno == ENOTDIR ||
               error_set_errno(error, "cannot read %s", history->path);
    for (size_t number = 1; ok && getline(&line, &capacity, file) > 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        if (number == 1) {
            ok = check_header(history, line, error);
            continue;
        }
        char *rest = line + strcspn(line, " ");
        if (!text_equal(rest, queue)) {
            queue = arena_strdup(&history->arena, rest);
            is_disowned = *queue && access(disowned_path(&history->arena, queue + 1), F_OK) == 0;
        }
        *rest = '\0';
        if (*line && !is_disowned)
            map_put(&history->arena, &history->known, line, queue);
    }
    free(line);
    fclose(file);
    return ok;
}

/* NULL if there is nowhere to keep it. */
static const char *path_of(struct arena *arena, const char *machine_id, const char *destination)
{
    const char *state = xdg_directory(arena, XDG_STATE);

    if (!state || !machine_id)
        return NULL;
    return arena_printf(arena, "%s/history/%s-%s", state, machine_id,
                        hash_of_texts(arena, STRLIST(destination)));
}

bool history_open(struct history *history, const char *machine_id, const char *destination,
                  struct error *error)
{
    *history = (struct history){.lock = PTHREAD_MUTEX_INITIALIZER};
    history->path = path_of(&history->arena, machine_id, destination);
    return !history->path || load(history, error);
}

void history_erase(const char *machine_id, const char *destination)
{
    struct arena arena = {0};
    const char *path = path_of(&arena, machine_id, destination);

    if (path)
        unlink(path);
    arena_free(&arena);
}

void history_rename(const char *machine_id, const char *from, const char *to)
{
    struct arena arena = {0};
    const char *path = path_of(&arena, machine_id, to);

    if (path && access(path, F_OK) != 0)
        rename(path_of(&arena, machine_id, from), path);
    arena_free(&arena);
}

void history_free(struct history *history)
{
    buffer_free(&history->unsaved);
    arena_free(&history->arena);
}

const char *history_tools_key(struct arena *arena, const struct recipe *recipe)
{
    return recipe->variant->reproducer->origin.suite
               ? json_finish(arena, toolchain_info_encode(&recipe->toolchain->info), 0)
               : recipe->toolchain->binutils_key;
}

const char *history_key(const struct runner *runner, struct arena *arena, const struct trial *trial)
{
    const struct machine *machine = &runner->fingerprint.machine;
    const struct recipe *recipe = &trial->recipe;
    struct hash hash;

    hash_start(&hash);
    hash_add_list(&hash, STRLIST(recipe->variant->reproducer->id, recipe->variant->name,
                                 recipe->variant->revision, recipe->toolchain->compiler_key,
                                 history_tools_key(arena, recipe), runner->cpu_key,
                                 machine->cpu.microcode));
    hash_add_list(&hash, recipe->flags);
    hash_add_number(&hash, (uint64_t)trial->threads);
    hash_add_number(&hash, (uint64_t)trial->gpu);
    if (trial->gpu != NO_GPU)
        hash_add_list(&hash, STRLIST(machine->gpus.items[trial->gpu].name,
                                     machine->gpus.items[trial->gpu].driver));
    return hash_finish(&hash, arena);
}

bool history_has(struct history *history, const char *key)
{
    pthread_mutex_lock(&history->lock);
    bool has = map_get(&history->known, key) != NULL;
    pthread_mutex_unlock(&history->lock);
    return has;
}

void history_add(struct history *history, const char *key)
{
    pthread_mutex_lock(&history->lock);
    if (!map_get(&history->known, key)) {
        char *rest = history->queue ? arena_printf(&history->arena, " %s", history->queue) : "";

        /* The line break goes first, so that a line which a full disk cut short spoils no other. */
        buffer_printf(&history->unsaved, "\n%s%s", key, rest);
        map_put(&history->arena, &history->known, key, rest);
    }
    pthread_mutex_unlock(&history->lock);
}

/* A key for something about a trial that leaves it still to be done. */
static const char *remark_key(struct arena *arena, const char *key, const char *remark)
{
    struct hash hash;

    hash_start(&hash);
    hash_add_list(&hash, STRLIST(key, remark));
    return hash_finish(&hash, arena);
}

enum history_stage history_stage_of(struct history *history, const char *key)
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
const char *history_result_key(struct arena *arena, const char *key, const struct result *result)
{
    if (!outcome_is_evidence(result->outcome))
        return remark_key(arena, key, result->reason);
    return outcome_misbehaves(result->outcome) ? remark_key(arena, key, UNDIAGNOSED) : key;
}

void history_drop(struct history *history, const char *key)
{
    struct arena arena = {0};
    const char *keys[] = {key, remark_key(&arena, key, UNDIAGNOSED)};

    pthread_mutex_lock(&history->lock);
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (map_get(&history->known, keys[i])) {
            map_put(&history->arena, &history->known, keys[i], NULL);
            history->has_dropped = true;
        }
    pthread_mutex_unlock(&history->lock);
    arena_free(&arena);
}

bool history_can_save(struct history *history)
{
    const char *folder = history->path ? path_parent(&history->arena, history->path) : NULL;

    return folder && directory_make(folder, NULL) && access(folder, W_OK) == 0;
}

static bool rewrite(struct history *history, struct error *error)
{
    const struct map *known = &history->known;
    struct buffer text = {0};

    buffer_printf(&text, HEADER "%d", HISTORY_FORMAT);
    for (size_t i = 0; i < known->capacity; i++)
        if (known->slots[i].value)
            buffer_printf(&text, "\n%s%s", known->slots[i].key, (char *)known->slots[i].value);
    bool ok = directory_make(path_parent(&history->arena, history->path), error) &&
              file_replace(history->path, text.data, text.size, 0600, error);
    buffer_free(&text);
    return ok;
}

void history_save(struct history *history)
{
    struct buffer *unsaved = &history->unsaved;
    struct error error;

    pthread_mutex_lock(&history->lock);
    if (!history->path || (!unsaved->size && !history->has_dropped) ||
        (history->has_dropped || access(history->path, F_OK) != 0
             ? rewrite(history, &error)
             : file_append(history->path, unsaved->data, unsaved->size, &error))) {
        buffer_free(unsaved);
        history->has_dropped = false;
    } else if (!history->has_warned) {
        history->has_warned = true;
        log_note("This run's work is not recorded as done: %s", error.message);
    }
    pthread_mutex_unlock(&history->lock);
}
