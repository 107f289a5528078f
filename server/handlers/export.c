/* Streams results as CSV, NDJSON or one array, and the public dump. Each piece opens a view of its
 * own, so a slow client holds nothing but its place, which is an id. */
#include <string.h>
#include <time.h>

#include "common/base/log.h"
#include "server/dump/reader.h"
#include "server/findings/reader.h"
#include "server/handlers/encode.h"
#include "server/handlers/encode_result.h"
#include "server/handlers/handlers.h"

enum { IDS_AT_ONCE = 32768, RESULTS_IN_PIECE = 128, REVISIONS_IN_PIECE = 32, CATALOGUE_PASSES = 2 };

struct layout {
    const char *before;
    void (*print_result)(struct bounded_map *cache, const struct view *view,
                         const struct result_record *record, struct buffer *out);
    const char *after, *ending;
    const char *between; /* or NULL */
};

struct export
{
    const struct server *server;
    const struct layout *layout;
    struct filter filter;

    bool started, any_printed;
    /* For print_catalogue(). */
    int pass;
    uint32_t revision;
    struct map printed; /* manifests, by digest */
    struct arena *arena;

    int64_t left;
    uint32_t *ids, before;
    uint32_t span; /* how far below `before` the next ids are expected to lie */
    size_t id_count, ids_done;
};

static void print_typed(struct buffer *out, const char *type, json_t *data)
{
    buffer_add_json(out, json_pack("{s:s, s:o}", "type", type, "data", data));
    buffer_add_text(out, "\n");
}

static void print_dump_start(const struct view *view, struct buffer *out)
{
    print_typed(out, "dump",
                json_pack("{s:i, s:o, s:s}", "format", DUMP_FORMAT, "made",
                          encode_time(view->arena, time(NULL)), "version", CULPRIT_VERSION));
}

static void print_manifest(struct export *export, const struct view *view,
                           const struct member *revision, struct buffer *out)
{
    const struct reproducer *manifest = revision->input.variant->reproducer;

    if (!map_get(&export->printed, manifest->digest))
        print_typed(out, "reproducer",
                    encode_manifest(view->arena, record_reproducer(view, manifest)));
    map_put(export->arena, &export->printed, manifest->digest, export);
}

static void print_findings(struct export *export, const struct view *view,
                           const struct member *revision, struct buffer *out)
{
    struct findings_reader reader = {export->server->updater, view->arena};
    const struct findings *findings = findings_of_revision(&reader, revision->id);

    for (size_t i = 0; i < findings->all.count; i++)
        print_typed(out, "finding",
                    finding_for_api(view->arena, revision, &findings->all.items[i]));
    findings_reader_close(&reader);
}

/* A dump has all manifests, then all findings, and then the results. Prints the next piece of the
 * first two, and returns false if they are done. */
static bool print_catalogue(struct export *export, const struct view *view, struct buffer *out)
{
    if (export->pass == CATALOGUE_PASSES)
        return false;
    for (int i = 0; i < REVISIONS_IN_PIECE; i++) {
        const struct member *revision = known_revision(view, export->revision++);

        if (revision)
            (export->pass ? print_findings : print_manifest)(export, view, revision, out);
    }
    if (export->revision >= view->dictionary->members[DIMENSION_REVISION].count) {
        export->revision = 0;
        export->pass++;
    }
    return true;
}

static const struct layout csv = {"", print_result_csv, "", ""};
static const struct layout ndjson = {"", print_result_json, "\n", ""};
static const struct layout array = {"", print_result_json, "", "]\n", ",\n"};
static const struct layout dump = {"{\"type\":\"result\",\"data\":", print_result_json, "}\n",
                                   "{\"type\":\"end\",\"data\":{}}\n"};

static size_t ids_wanted(const struct export *export)
{
    return export->left < IDS_AT_ONCE ? (size_t) export->left : IDS_AT_ONCE;
}

/* To look through all the older results every time would take the square of their number, so this
 * looks at a span of ids, which widens while it holds few that match. */
static void find_more(struct export *export, const struct view *view)
{
    uint32_t first = export->before > export->span ? export->before - export->span : 0;
    struct filter filter = export->filter;
    size_t wanted = ids_wanted(export);

    if (filter.first_id < first)
        filter.first_id = first;
    struct id_list ids = find_newest(view->arena, view->index, &filter, export->before, wanted);
    memcpy(export->ids, ids.items, ids.count * sizeof *ids.items);
    export->id_count = ids.count;
    export->ids_done = 0;
    export->left -= (int64_t)ids.count;
    if (ids.count == wanted) {
        export->span = export->before - ids.items[wanted - 1];
        export->before = ids.items[wanted - 1];
    } else {
        export->before = first;
        export->span *= ids.count < wanted / 2 && export->span < first ? 2 : 1;
    }
}

static void start(struct export *export, const struct view *view, struct buffer *out)
{
    struct id_list newest =
        find_newest(view->arena, view->index, &export->filter, export->before, 1);

    export->before = newest.count ? newest.items[0] + 1 : 0;
    export->started = true;
    if (export->layout == &csv)
        print_csv_header(out);
    else if (export->layout == &array)
        buffer_add_text(out, "[");
    else if (export->layout == &dump)
        print_dump_start(view, out);
}

static enum stream_step print_piece(struct export *export, const struct view *view,
                                    struct buffer *out)
{
    const struct layout *layout = export->layout;

    if (!export->started)
        start(export, view, out);
    if (layout == &dump && print_catalogue(export, view, out))
        return STREAM_MORE;
    if (export->ids_done == export->id_count) {
        if (!export->left || !export->before) {
            buffer_add_text(out, layout->ending);
            return STREAM_END;
        }
        find_more(export, view);
    }
    size_t left = export->id_count - export->ids_done;
    size_t count = left < RESULTS_IN_PIECE ? left : RESULTS_IN_PIECE;
    struct result_records records = record_results(view, export->ids + export->ids_done, count);

    export->ids_done += count;
    for (size_t i = 0; i < records.count; i++) {
        if (layout->between && export->any_printed)
            buffer_add_text(out, layout->between);
        export->any_printed = true;
        buffer_add_text(out, layout->before);
        layout->print_result(export->server->fragments, view, &records.items[i], out);
        buffer_add_text(out, layout->after);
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

    bounded_map_lock(export->server->fragments);
    if (view_open(&view, export->server->store, &arena, &error)) {
        step = print_piece(export, &view, out);
        if (!view_close(&view, &error))
            step = STREAM_BROKEN;
    }
    bounded_map_unlock(export->server->fragments);
    if (step == STREAM_BROKEN) {
        log_error("an export broke off: %s", error.message);
        out->size = 0;
    }
    arena_free(&arena);
    return step;
}

static struct reply reply_export(const struct request *request, const struct layout *layout,
                                 uint32_t before, int64_t limit)
{
    struct export *export = ARENA_NEW(request->arena, struct export);
    struct reply reply = {200, "application/x-ndjson", .stream = {next_piece, export}};

    *export = (struct export){request->server,        layout,           request->filter,
                              .left = limit,          .before = before, .span = IDS_AT_ONCE,
                              .arena = request->arena};
    export->ids = ARENA_ARRAY(request->arena, uint32_t, ids_wanted(export));
    if (layout == &csv) {
        reply.type = "text/csv; charset=utf-8";
        reply_header(&reply, "Content-Disposition", "attachment; filename=\"results.csv\"");
    } else if (layout == &array) {
        reply.type = "application/json";
    }
    return reply;
}

struct reply export_results(struct request *request, enum export_format format, uint32_t before,
                            int64_t limit)
{
    static const struct layout *const layouts[EXPORT_FORMAT_COUNT] = {
        [EXPORT_CSV] = &csv, [EXPORT_NDJSON] = &ndjson, [EXPORT_ARRAY] = &array};

    return reply_export(request, layouts[format], before, limit);
}

struct reply dump_show(struct request *request)
{
    request->filter.reach = REVISION_UNKNOWN;
    return reply_export(request, &dump, UINT32_MAX, UINT32_MAX);
}
