#include "agent/suite/journal.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "agent/runner/history.h"
#include "agent/state/state.h"
#include "common/base/buffer.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/protocol/abridged.h"

#define HEADER "culprit-journal "
#define RESULT_MARK " result "
#define DIAGNOSIS_MARK " diagnosis "
#define FORGOTTEN_MARK " forgotten"
#define JOURNALS_BYTES_MAX (INT64_C(256) * 1024 * 1024)

enum { JOURNAL_FORMAT = 1, KEY_BYTES = HASH_BYTES * 2 };

/* Where the lines that count for a key start; 0 for none. */
struct entry_lines {
    off_t result, diagnosis;
};

struct journal_reader {
    FILE *file;
    char *line;
    size_t capacity;
    struct arena arena;
    struct map entries; /* from a key to its `struct entry_lines` */
    size_t line_count;
};

static bool next_line(struct journal_reader *reader)
{
    if (!reader->file || getline(&reader->line, &reader->capacity, reader->file) <= 0)
        return false;
    reader->line[strcspn(reader->line, "\r\n")] = '\0';
    return true;
}

/* Returns the format, or 0 if the file is missing or no journal. */
static int64_t reader_open(struct journal_reader *reader, const char *path)
{
    int64_t format;

    *reader = (struct journal_reader){fopen(path, "re")};
    const char *header = next_line(reader) ? strstr(reader->line, HEADER) : NULL;
    return header && text_to_number(header + strlen(HEADER), 1, INT32_MAX, &format) ? format : 0;
}

static void reader_close(struct journal_reader *reader)
{
    if (reader->file)
        fclose(reader->file);
    free(reader->line);
    arena_free(&reader->arena);
}

static void find_entries(struct journal_reader *reader)
{
    for (off_t start = ftello(reader->file); next_line(reader); start = ftello(reader->file)) {
        char key[KEY_BYTES + 1] = "";

        reader->line_count++;
        if (strcspn(reader->line, " ") != KEY_BYTES)
            continue;
        memcpy(key, reader->line, KEY_BYTES);
        struct entry_lines *lines =
            MAP_ENTRY(&reader->arena, &reader->entries, key, struct entry_lines);
        if (text_starts(reader->line + KEY_BYTES, DIAGNOSIS_MARK))
            lines->diagnosis = start;
        else
            *lines = (struct entry_lines){text_starts(reader->line + KEY_BYTES, RESULT_MARK) ? start
                                                                                             : 0};
    }
}

static bool line_at(struct journal_reader *reader, off_t start)
{
    return start && fseeko(reader->file, start, SEEK_SET) == 0 && next_line(reader);
}

/* Writes the journal anew, with only the lines that count. */
static bool rewrite(struct journal_reader *reader, const char *path, struct error *error)
{
    struct buffer text = {0};

    buffer_printf(&text, HEADER "%d", JOURNAL_FORMAT);
    for (size_t i = 0; i < reader->entries.capacity; i++) {
        const struct entry_lines *lines = reader->entries.slots[i].value;

        if (!lines || !line_at(reader, lines->result))
            continue;
        buffer_printf(&text, "\n%s", reader->line);
        if (line_at(reader, lines->diagnosis))
            buffer_printf(&text, "\n%s", reader->line);
    }
    bool ok = directory_make(path_parent(&reader->arena, path), error) &&
              file_replace(path, text.data, text.size, 0600, error);
    buffer_free(&text);
    return ok;
}

static void warn(struct journal *journal, const struct error *error)
{
    if (!atomic_exchange(&journal->has_warned, true))
        log_note("Later runs will not know what the suite's tests gave: %s", error->message);
}

bool journal_open(struct journal *journal, const struct runner *runner, struct arena *arena,
                  const struct recipe *recipe, struct error *error)
{
    struct journal_reader reader;
    struct error trouble;
    const char *folder = state_path(arena, "journals", &trouble);
    const char *setup = hash_of_texts(
        arena,
        strlist_concat(arena,
                       STRLIST(runner->cpu_key, runner->fingerprint.machine.cpu.microcode,
                               recipe->toolchain->compiler_key, history_tools_key(arena, recipe)),
                       recipe->flags));

    *journal = (struct journal){0};
    if (!folder) {
        warn(journal, &trouble);
        return true;
    }
    journal->path =
        arena_printf(arena, "%s/%s-%s", folder, recipe->variant->reproducer->origin.suite, setup);
    utimensat(AT_FDCWD, journal->path, NULL, 0);
    folder_trim(folder, JOURNALS_BYTES_MAX);
    int64_t format = reader_open(&reader, journal->path);
    if (format == JOURNAL_FORMAT)
        find_entries(&reader);
    if ((!format || reader.line_count > 3 * reader.entries.count) &&
        !rewrite(&reader, journal->path, &trouble))
        warn(journal, &trouble);
    reader_close(&reader);
    return format <= JOURNAL_FORMAT ||
           error_set(error, "%s was written by a newer agent; upgrade this one", journal->path);
}

const char *journal_key(struct arena *arena, const struct trial *trial)
{
    const struct variant *variant = trial->recipe.variant;

    return hash_of_texts(arena,
                         STRLIST(variant->reproducer->id, variant->name, variant->revision,
                                 arena_printf(arena, "%d", trial->threads), CULPRIT_VERSION,
                                 abridgement_of(arena, variant->reproducer).manifest_digest));
}

/* NULL if there is no such line, or it is damaged. */
static json_t *json_at(struct journal_reader *reader, off_t start)
{
    const char *text = line_at(reader, start) ? strchr(reader->line, '{') : NULL;

    return text ? json_loads(text, 0, NULL) : NULL;
}

static bool read_result(struct journal_reader *reader, struct arena *arena, off_t start,
                        struct journal_entry *entry)
{
    struct error damage;
    json_t *json = json_at(reader, start);

    if (!json)
        return false;
    struct field root = field_root(arena, json, &damage), result = field_get(&root, "result");
    entry->cpu_ms = field_number(field_get(&root, "cpu_ms"), 0, INT32_MAX, 0);
    result_decode(&result, 1, GPUS_MAX, &entry->result);
    json_decref(json);
    return fields_ok(&root);
}

static const struct diagnosis *read_diagnosis(struct journal_reader *reader, struct arena *arena,
                                              off_t start)
{
    struct diagnosis *diagnosis = ARENA_NEW(arena, struct diagnosis);
    struct error damage;
    json_t *json = json_at(reader, start);

    if (!json)
        return NULL;
    struct field root = field_root(arena, json, &damage);
    diagnosis_decode(&root, diagnosis);
    json_decref(json);
    return fields_ok(&root) ? diagnosis : NULL;
}

void journal_read(const struct journal *journal, const struct map *wanted,
                  void (*take)(void *context, struct arena *arena, void *value,
                               const struct journal_entry *entry),
                  void *context)
{
    struct journal_reader reader = {0};

    if (journal->path && wanted->count && reader_open(&reader, journal->path) == JOURNAL_FORMAT)
        find_entries(&reader);
    for (size_t i = 0; i < reader.entries.capacity; i++) {
        const struct entry_lines *lines = reader.entries.slots[i].value;
        void *value = lines ? map_get(wanted, reader.entries.slots[i].key) : NULL;
        struct journal_entry entry = {0};
        struct arena arena = {0};

        if (value && read_result(&reader, &arena, lines->result, &entry)) {
            entry.diagnosis = read_diagnosis(&reader, &arena, lines->diagnosis);
            take(context, &arena, value, &entry);
        }
        arena_free(&arena);
    }
    reader_close(&reader);
}

/* Each line break goes first, so that a line which a full disk cut short spoils no other. */
static void append(struct journal *journal, struct buffer *lines)
{
    struct error error;

    if (journal->path && !file_append(journal->path, lines->data, lines->size, &error))
        warn(journal, &error);
    buffer_free(lines);
}

static void append_json(struct journal *journal, const char *key, const char *mark, json_t *json)
{
    struct arena arena = {0};
    struct buffer line = {0};

    buffer_printf(&line, "\n%s%s%s", key, mark, json_finish(&arena, json, JSON_COMPACT));
    append(journal, &line);
    arena_free(&arena);
}

void journal_add_result(struct journal *journal, const char *key, const struct result *result,
                        int64_t cpu_ms)
{
    struct arena arena = {0};

    append_json(journal, key, RESULT_MARK,
                json_pack("{s:I, s:o}", "cpu_ms", (json_int_t)cpu_ms, "result",
                          result_encode(&arena, result)));
    arena_free(&arena);
}

void journal_add_diagnosis(struct journal *journal, const char *key,
                           const struct diagnosis *diagnosis)
{
    append_json(journal, key, DIAGNOSIS_MARK, diagnosis_encode(diagnosis));
}

void journal_forget(struct journal *journal, struct strlist keys)
{
    struct buffer lines = {0};

    for (size_t i = 0; i < keys.count; i++)
        buffer_printf(&lines, "\n%s" FORGOTTEN_MARK, keys.items[i]);
    append(journal, &lines);
}
