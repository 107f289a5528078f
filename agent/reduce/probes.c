#include "agent/reduce/probes.h"

#include <string.h>

#include "agent/reduce/pieces.h"
#include "common/base/buffer.h"

#define C_PROBE ", __builtin_printf(\"%.9g\\n\", (double)("
#define FORTRAN_PROBE "; print *, "

/* The tokens before the statement's assignment, or NULL if it has none or is a declaration. */
static const char *assigned_by(struct arena *arena, const struct outline *outline,
                               const struct outline_statement *statement)
{
    const struct lexeme *tokens = outline->tokens.items;
    size_t first = statement->first, sign = first;
    struct buffer text = {0};

    while (sign < statement->end && !token_is(outline, sign, "= += -= *= /= %= &= |= ^= <<= >>="))
        sign = (tokens[sign].partner > sign ? tokens[sign].partner : sign) + 1;
    if (statement->is_value || sign >= statement->end || !token_is(outline, statement->end, ";") ||
        (tokens[first].kind == LEXEME_WORD &&
         (tokens[first + 1].kind == LEXEME_WORD || token_is(outline, first + 1, "*"))))
        return NULL;
    for (size_t at = first; at < sign; at++)
        buffer_add_text(&text, tokens[at].text);
    return buffer_finish(&text, arena);
}

struct probe_edits probes_to_add(struct arena *arena, struct file_set program, int depth)
{
    struct piece_list bodies = pieces_at_call_depth(arena, program, depth);
    struct probe_edits edits = {0};
    struct outline outline = {0};

    for (size_t b = 0; b < bodies.all.count; b++) {
        const struct piece *body = &bodies.all.items[b];
        const struct file *file = &program.items[body->file];

        if (outline.text != file->data)
            outline = outline_read(arena, file->path, file->path, file->data);
        for (size_t i = 0; i < outline.statements.count; i++) {
            const struct outline_statement *statement = &outline.statements.items[i];
            const struct lexeme *last = &outline.tokens.items[statement->end - 1];
            const char *assigned = last->offset >= body->start && last->offset < body->end
                                       ? assigned_by(arena, &outline, statement)
                                       : NULL;

            if (assigned)
                *LIST_PUSH(arena, &edits.all) =
                    (struct probe_edit){body->file,
                                        {last->offset + last->length, 0,
                                         language_is_fortran(outline.language)
                                             ? arena_printf(arena, "%s%s", FORTRAN_PROBE, assigned)
                                             : arena_printf(arena, "%s%s))", C_PROBE, assigned)}};
        }
    }
    return edits;
}

struct probe_edits probes_to_remove(struct arena *arena, struct file_set program)
{
    struct probe_edits edits = {0};

    for (size_t i = 0; i < program.count; i++) {
        const struct file *file = &program.items[i];
        bool is_fortran = language_is_fortran(language_of_file(file->path));

        for (const char *at = file->data;
             (at = strstr(at, is_fortran ? FORTRAN_PROBE : C_PROBE));) {
            size_t length = 1 + strcspn(at + 1, is_fortran ? ";!\r\n" : ";");

            *LIST_PUSH(arena, &edits.all) =
                (struct probe_edit){i, {(size_t)(at - file->data), length, ""}};
            at += length;
        }
    }
    return edits;
}

struct probe_search {
    struct arena *arena;
    struct file_set program;
    bool (*holds)(void *context, struct file_set program);
    void *context;
    struct probe_edits taken;
};

static struct file_set program_edited(struct arena *arena, const struct probe_search *search)
{
    struct file *files = ARENA_ARRAY(arena, struct file, search->program.count);

    for (size_t i = 0; i < search->program.count; i++) {
        const struct file *file = &search->program.items[i];
        struct source_edits edits = {0};

        for (size_t e = 0; e < search->taken.all.count; e++)
            if (search->taken.all.items[e].file == i)
                *LIST_PUSH(arena, &edits.all) = search->taken.all.items[e].edit;
        const char *text = text_edited(arena, file->data, 0, file->size, edits);
        files[i] = (struct file){arena_strdup(arena, file->path), text, strlen(text)};
    }
    return (struct file_set){files, search->program.count};
}

// NOLINTNEXTLINE(misc-no-recursion): it halves
static void take_edits(struct probe_search *search, const struct probe_edit *edits, size_t count)
{
    struct arena scratch = {0};

    for (size_t i = 0; i < count; i++)
        *LIST_PUSH(search->arena, &search->taken.all) = edits[i];
    bool holds = !count || search->holds(search->context, program_edited(&scratch, search));
    arena_free(&scratch);
    if (holds)
        return;
    search->taken.all.count -= count;
    if (count > 1) {
        take_edits(search, edits, count / 2);
        take_edits(search, edits + count / 2, count - count / 2);
    }
}

struct file_set probes_edit(struct arena *arena, struct file_set program, struct probe_edits edits,
                            bool (*holds)(void *context, struct file_set program), void *context)
{
    struct probe_search search = {arena, program, holds, context};

    take_edits(&search, edits.all.items, edits.all.count);
    return program_edited(arena, &search);
}
