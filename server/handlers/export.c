/* Streams results as CSV or NDJSON, and the public dump. Each piece opens a view of its own, so a
 * slow client holds nothing but its place, which is an id. */
#include <inttypes.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "server/findings/listing.h"
#include "server/handlers/handlers.h"
#include "server/handlers/show.h"
#include "server/web/escape.h"

enum { DUMP_FORMAT = 1, IDS_AT_ONCE = 8192, RESULTS_IN_PIECE = 128 };

struct export
{
    const struct server *server;
    struct filter filter;
    void (*print_start)(const struct export *export, const struct view *view, struct buffer *out);
    void (*print_result)(const struct view *view, const struct result_record *record,
                         struct buffer *out);
    const char *ending;

    bool started;
    int64_t left;
    uint32_t ids[IDS_AT_ONCE], before;
    size_t id_count, ids_done;
};

static void print_csv_header(const struct export *export, const struct view *view,
                             struct buffer *out)
{
    (void)export, (void)view;
    buffer_add_text(out, "id,report,received");
    for (size_t i = 0; i < factor_count; i++)
        buffer_printf(out, ",%s", factors[i].name);
    buffer_add_text(out, ",checks,reason\r\n");
}

static const char *checks_text(struct arena *arena, const struct result *result)
{
    struct strlist words = {0};

    for (size_t i = 0; i < result->checks.count; i++) {
        const struct check_value *value = &result->checks.items[i];
        struct bits_text got = bits_format(value->type, value->got);

        strlist_add(arena, &words,
                    arena_printf(arena, "%s=%s", value->name, value->reported ? got.text : ""));
    }
    return strlist_join(arena, words, " ");
}

static void print_csv_row(const struct view *view, const struct result_record *record,
                          struct buffer *out)
{
    struct arena *arena = view->arena;
    struct strlist cells = {0};

    strlist_extend(arena, &cells, STRLIST(record->report, clock_format(arena, record->received)));
    for (size_t i = 0; i < factor_count; i++)
        strlist_add(arena, &cells,
                    strlist_join(arena, record_values(view, record, &factors[i]), " "));
    strlist_add(arena, &cells, checks_text(arena, &record->result));
    strlist_add(arena, &cells, record->result.reason ? record->result.reason : "");
    buffer_printf(out, "%" PRIu32, record->id);
    for (size_t i = 0; i < cells.count; i++) {
        buffer_add_text(out, ",");
        escape_csv(out, cells.items[i]);
    }
    buffer_add_text(out, "\r\n");
}

static void print_line(struct buffer *out, json_t *json)
{
    buffer_add_json(out, json);
    buffer_add_text(out, "\n");
}

static void print_json_line(const struct view *view, const struct result_record *record,
                            struct buffer *out)
{
    print_line(out, show_result(view, record));
}

static void print_typed(struct buffer *out, const char *type, json_t *data)
{
    print_line(out, json_pack("{s:s, s:o}", "type", type, "data", data));
}

static void print_dump_result(const struct view *view, const struct result_record *record,
                              struct buffer *out)
{
    print_typed(out, "result", show_result(view, record));
}

static void print_dump_start(const struct export *export, const struct view *view,
                             struct buffer *out)
{
    struct listing findings = listing_read(view, export->server->analyst);
    struct map printed = {0};

    print_typed(out, "dump",
                json_pack("{s:i, s:o, s:s}", "format", DUMP_FORMAT, "made",
                          show_time(view->arena, time(NULL)), "version", CULPRIT_VERSION));
    for (uint32_t id = 0; id < view->dictionary->members[DIMENSION_REVISION].count; id++) {
        struct member *revision = dictionary_member(view->dictionary, DIMENSION_REVISION, id);

        if (!revision || !revision->input.variant)
            continue;
        const struct reproducer *manifest = revision->input.variant->reproducer;
        const char *key = arena_printf(view->arena, "%p", (const void *)manifest);
        if (!map_get(&printed, key))
            print_typed(out, "reproducer", show_manifest(view->arena, manifest));
        map_put(view->arena, &printed, key, revision);
    }
    for (size_t i = 0; i < findings.count; i++)
        print_typed(out, "finding", json_incref(findings.items[i].json));
    listing_free(&findings);
}

/* Returns false if there are no more. */
static bool find_more(struct export *export, const struct view *view)
{
    struct id_list ids =
        find_newest(view->arena, view->index, &export->filter, export->before,
                    export->left < IDS_AT_ONCE ? (size_t) export->left : IDS_AT_ONCE);

    for (size_t i = 0; i < ids.count; i++)
        export->before = export->ids[i] = ids.items[i];
    export->id_count = ids.count;
    export->ids_done = 0;
    export->left -= (int64_t)ids.count;
    return ids.count > 0;
}

static enum stream_step print_piece(struct export *export, const struct view *view,
                                    struct buffer *out)
{
    if (!export->started && export->print_start)
        export->print_start(export, view, out);
    export->started = true;
    if (export->ids_done == export->id_count && !find_more(export, view)) {
        buffer_add_text(out, export->ending ? export->ending : "");
        return STREAM_END;
    }
    for (size_t i = 0; i < RESULTS_IN_PIECE && export->ids_done < export->id_count; i++) {
        const struct result_record *record = record_result(view, export->ids[export->ids_done++]);

        if (record)
            export->print_result(view, record, out);
    }
    return STREAM_MORE;
}

static enum stream_step next_piece(void *state, struct buffer *out)
{
    struct export *export = state;
    enum stream_step step = STREAM_BROKEN;
    struct arena arena = {0};
    struct error error;
    struct view view;

    if (view_open(&view, export->server->store, &arena, &error)) {
        step = print_piece(export, &view, out);
        if (!view_close(&view, &error))
            step = STREAM_BROKEN;
    }
    if (step == STREAM_BROKEN) {
        log_error("an export broke off: %s", error.message);
        out->size = 0;
    }
    arena_free(&arena);
    return step;
}

static struct export *new_export(const struct request *request, uint32_t before, int64_t limit)
{
    struct export *export = ARENA_NEW(request->arena, struct export);

    export->server = request->server;
    export->filter = request->filter;
    export->before = before;
    export->left = limit;
    return export;
}

struct reply export_results(struct request *request, enum export_format format, uint32_t before,
                            int64_t limit)
{
    struct export *export = new_export(request, before, limit);
    struct reply reply = {200, "application/x-ndjson", .stream = {next_piece, export}};

    export->print_result = print_json_line;
    if (format == EXPORT_CSV) {
        export->print_start = print_csv_header;
        export->print_result = print_csv_row;
        reply.type = "text/csv; charset=utf-8";
        reply_header(&reply, "Content-Disposition", "attachment; filename=\"results.csv\"");
    }
    return reply;
}

struct reply dump_show(struct request *request)
{
    struct export *export = new_export(request, UINT32_MAX, UINT32_MAX);

    export->filter.reach = REVISION_UNKNOWN;
    export->print_start = print_dump_start;
    export->print_result = print_dump_result;
    export->ending = "{\"type\":\"end\",\"data\":{}}\n";
    return (struct reply){200, "application/x-ndjson", .stream = {next_piece, export}};
}
