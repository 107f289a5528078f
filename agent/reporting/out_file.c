#include "agent/reporting/out_file.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/client/scrub.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/map.h"
#include "common/base/text.h"

/* These leave room for a whole run below what `submit` takes. */
enum {
    EARLIER_BYTES_MAX = 32 * 1024 * 1024,
    EARLIER_TOOLCHAINS_MAX = REPORT_TOOLCHAINS_MAX / 2,
    EARLIER_SEQ_MAX = INT32_MAX / 2,
};

/* A link, pipe or device, such as /dev/stdout, must be written through and not replaced. */
bool out_file_is_replaceable(const char *path)
{
    struct stat status;

    return lstat(path, &status) != 0 || S_ISREG(status.st_mode);
}

bool out_file_is_stream(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool out_file_is_filled(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool out_file_can_write(struct arena *arena, const char *path, struct error *error)
{
    struct stat status;

    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return error_set(error, "--out: %s is a folder; name a file", path);
    return access(out_file_is_replaceable(path) ? path_parent(arena, path) : path, W_OK) == 0 ||
           error_set_errno(error, "--out: cannot write %s", path);
}

/* Takes over the JSON. */
static const char *as_key(struct arena *arena, json_t *json)
{
    const char *key = json_to_text(arena, json, JSON_COMPACT);

    json_decref(json);
    return key;
}

static bool read_report(struct arena *arena, const char *path, struct report *report,
                        struct error *error)
{
    struct arena scratch = {0};
    json_t *json = NULL;
    struct file file;

    if (file_read(&scratch, path, EARLIER_BYTES_MAX, &file, error)) {
        const char *text = text_from_file(&scratch, file.data, &file.size);

        json = json_parse(text, file.size, error);
    }
    arena_free(&scratch);
    bool ok = json && report_decode(arena, json, EARLIER_SEQ_MAX, report, error);
    json_decref(json);
    return ok;
}

static bool take_up(struct arena *arena, struct out_file *file, const struct machine *machine,
                    struct error *error)
{
    struct report earlier, now = {.machine = *machine};
    int64_t next_seq = 0;

    if (!read_report(arena, file->path, &earlier, error))
        return false;
    report_scrub(arena, &now);
    if (!text_equal(as_key(arena, machine_encode(&earlier.machine)),
                    as_key(arena, machine_encode(&now.machine))))
        return error_set(error, "it describes another machine, or this one before a change");
    for (size_t i = 0; i < earlier.results.count; i++)
        if (earlier.results.items[i].seq >= next_seq)
            next_seq = earlier.results.items[i].seq + 1;
    if (next_seq > EARLIER_SEQ_MAX || earlier.toolchains.count > EARLIER_TOOLCHAINS_MAX)
        return error_set(error, "it is full");
    file->earlier = earlier;
    file->next_seq = next_seq;
    return true;
}

/* "node.json" becomes "node-1.json", so that "node*.json" names them all. */
static const char *free_name(struct arena *arena, const char *path)
{
    int stem = (int)(strlen(path) - (text_ends(path, ".json") ? strlen(".json") : 0));

    for (unsigned number = 1;; number++) {
        const char *name = arena_printf(arena, "%.*s-%u%s", stem, path, number, path + stem);

        if (access(name, F_OK) != 0)
            return name;
    }
}

bool out_file_continue(struct arena *arena, struct out_file *file, const struct machine *machine,
                       struct error *error)
{
    struct error unfit = {0};
    char target[PATH_MAX];

    if (!out_file_is_filled(file->path) || take_up(arena, file, machine, &unfit))
        return true;
    const char *path = realpath(file->path, target) ? target : file->path;
    const char *aside = free_name(arena, path);
    if (rename(path, aside) != 0)
        return error_set_errno(error, "--out: cannot add to %s (%s), nor move it", file->path,
                               unfit.message);
    log_note("Cannot add to %s: %s.\nIt is kept as %s; submit any results in that too.", file->path,
             unfit.message, aside);
    return true;
}

/* Returns where the whole lists the toolchain, which it adds if it is new. */
static size_t toolchain_place(struct arena *arena, struct report *whole, struct map *places,
                              const struct toolchain_info *toolchain, bool may_share)
{
    const char *key = as_key(arena, toolchain_info_encode(toolchain));
    size_t *place = may_share ? map_get(places, key) : NULL;

    if (!place) {
        place = ARENA_NEW(arena, size_t);
        *place = whole->toolchains.count;
        map_put(arena, places, key, place);
        *LIST_PUSH(arena, &whole->toolchains) = *toolchain;
    }
    return *place;
}

static void append(struct arena *arena, struct report *whole, struct map *places,
                   const struct report *part)
{
    size_t *place = ARENA_ARRAY(arena, size_t, part->toolchains.count);
    /* The first part keeps its numbering, even where scrubbing has made two toolchains alike. */
    bool may_share = whole->toolchains.count > 0;

    for (size_t i = 0; i < part->toolchains.count; i++)
        place[i] = toolchain_place(arena, whole, places, &part->toolchains.items[i], may_share);
    for (size_t i = 0; i < part->results.count; i++) {
        struct result result = part->results.items[i];

        result.toolchain = place[result.toolchain];
        *LIST_PUSH(arena, &whole->results) = result;
    }
    for (size_t i = 0; i < part->diagnoses.count; i++)
        *LIST_PUSH(arena, &whole->diagnoses) = part->diagnoses.items[i];
}

bool out_file_write(const struct out_file *file, struct report report, struct error *error)
{
    struct arena arena = {0};
    struct buffer text = {0};

    report_scrub(&arena, &report);
    if (file->earlier.id) {
        struct report whole = {.id = report.id, .agent = report.agent, .machine = report.machine};
        struct map places = {0};

        append(&arena, &whole, &places, &file->earlier);
        append(&arena, &whole, &places, &report);
        report = whole;
    }
    report_print(&report, NULL, &text);
    arena_free(&arena);
    bool ok = (out_file_is_replaceable(file->path) ? file_replace : file_write)(
        file->path, text.data, text.size, 0666, error);
    buffer_free(&text);
    return ok;
}
