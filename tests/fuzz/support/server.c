#include "tests/fuzz/support/server.h"

#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "server/affected/line_cache.h"
#include "server/findings/updater.h"
#include "server/handlers/fragment_cache.h"
#include "server/routes.h"
#include "server/web/dispatch.h"
#include "server/web/guard.h"
#include "server/web/reply_cache.h"

enum { RESULTS = 12 };

static struct server server = {.routes = &route_table};
static struct arena lasting;

/* The higher level of the first compiler gives wrong values. */
static struct result made_up_result(struct arena *arena, int seq)
{
    static const char *levels[][2] = {{"-O0"}, {"-O2"}, {"-O3"}};
    const struct reproducer *reproducer =
        catalogue_find(fuzz_catalogue(), seq < RESULTS / 2 ? "qr-rank-fma" : "signed-zero-add");
    const struct variant *variant = &reproducer->variants.items[0];
    struct result result = {seq, reproducer->id, variant->name, variant->revision};

    result.toolchain = (size_t)seq % 2;
    result.flags = (struct strlist){levels[seq % 3], 1};
    result.gpu = NO_GPU;
    result.runs = 1;
    for (size_t i = 0; i < variant->checks.count; i++) {
        const struct check *check = &variant->checks.items[i];

        *LIST_PUSH(arena, &result.checks) = (struct check_value){
            check->name, check->type, true, check->want ^ (seq % 6 == 2), check->want};
    }
    return result;
}

static void add_results(struct arena *arena)
{
    struct report report = {
        "r1", .machine = {"m1", .arch = "x86_64", .cpu = {"AuthenticAMD", NULL, 25, 1}}};
    struct registration registration;
    struct receipt receipt;
    struct error error;

    LIST_PUSH(arena, &report.toolchains)->compiler = (struct tool){"gcc", "12.2.0"};
    LIST_PUSH(arena, &report.toolchains)->compiler = (struct tool){"clang", "14.0.6"};
    for (int seq = 0; seq < RESULTS; seq++)
        *LIST_PUSH(arena, &report.results) = made_up_result(arena, seq);
    REQUIRE_OK(store_register(server.store, arena, NULL, &registration, &error), error);
    /* The first volunteer's row is 1. */
    REQUIRE_OK(store_ingest(server.store, arena, 1, &report, &receipt, &error), error);
    REQUIRE(receipt.stored == RESULTS);
}

static void stop_server(void)
{
    findings_updater_stop(server.updater);
    store_close(server.store);
}

static void start_server(struct arena *arena)
{
    struct error error;

    server.store =
        store_open(arena_printf(arena, "%s/culprit.db", fuzz_folder()), fuzz_catalogue(), &error);
    REQUIRE_OK(server.store, error);
    add_results(arena);
    server.guard =
        guard_make(&lasting, &(struct limits){.request_ms = INT32_MAX, .query_ms = INT32_MAX});
    server.replies = bounded_map_new(REPLY_CACHE_BYTES);
    server.fragments = bounded_map_new(FRAGMENT_CACHE_BYTES);
    server.lines = bounded_map_new(LINE_CACHE_BYTES);
    server.updater = findings_updater_start(server.store, &error);
    REQUIRE_OK(server.updater, error);
    findings_catch_up(server.updater);
    atexit(stop_server);
}

static void require_well_formed(const struct reply *reply)
{
    REQUIRE(reply->status >= 200 && reply->status < 500);
    for (size_t i = 0; i < reply->header_count; i++)
        REQUIRE(!strpbrk(reply->headers[i].value, "\r\n"));
    if (reply->stream.next || !reply->type)
        return;
    /* The dictionary offers this tag, and no page has one of its own. */
    if (text_starts(reply->type, "text/html") || strstr(reply->type, "atom"))
        REQUIRE(!strstr(reply->body.data, "<blink>"));
    if (text_starts(reply->type, "application/problem+json")) {
        json_t *problem = json_loadb(reply->body.data, reply->body.size, 0, NULL);

        REQUIRE(json_integer_value(json_object_get(problem, "status")) == reply->status);
        REQUIRE(json_string_length(json_object_get(problem, "detail")) > 0);
        json_decref(problem);
    } else {
        REQUIRE(reply->status != 400);
    }
}

struct reply fuzz_answer(struct request *request, const char *body)
{
    struct reply reply = {0};

    if (!server.store)
        start_server(request->arena);
    request->server = &server;
    request->cache_control = "no-cache";
    if (dispatch_admit(request, strlen(body), &reply) &&
        dispatch_body(request, body, strlen(body), &reply))
        reply = dispatch(request);
    for (enum stream_step step = STREAM_MORE; reply.stream.next && step != STREAM_END;) {
        struct buffer piece = {0};

        step = reply_next_piece(&reply, &piece);
        REQUIRE(step != STREAM_BROKEN);
        buffer_free(&piece);
    }
    buffer_free(&request->body);
    require_well_formed(&reply);
    return reply;
}
