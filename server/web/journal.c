#include "server/web/journal.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/guard/address.h"

enum { STATUS_END = 600, LOGGED_TEXT_BYTES_MAX = 200, SECRET_DIGITS_MIN = 40 };

static const int64_t bucket_ends_ms[] = {5, 25, 100, 500, 2500, 10000};

struct tally {
    _Atomic int64_t by_status[STATUS_END];
    _Atomic int64_t by_bucket[COUNT_OF(bucket_ends_ms) + 1], duration_ms;
};

struct journal {
    bool logs;
    int64_t started_s;
    _Atomic int64_t connections;
    struct tally *tallies; /* by route, and then one for all other requests */
};

struct journal *journal_make(struct arena *arena, bool logs)
{
    struct journal *journal = ARENA_NEW(arena, struct journal);

    *journal =
        (struct journal){logs, time(NULL), 0, ARENA_ARRAY(arena, struct tally, route_count + 1)};
    return journal;
}

/* Short, in need of no escape in JSON, and without a token that someone has pasted where it does
 * not belong. */
static const char *loggable(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);

    for (char *c = copy; *c;) {
        size_t digits = strspn(c, "0123456789abcdefABCDEF");

        if (digits >= SECRET_DIGITS_MIN)
            memset(c, '*', digits);
        else if (strchr("\"\\\t\n", *c))
            *c = '?';
        c += digits ? digits : 1;
    }
    return text_from_output(arena, copy, LOGGED_TEXT_BYTES_MAX);
}

static void add_member(struct buffer *line, struct arena *arena, const char *key, const char *text)
{
    if (text && *text)
        buffer_printf(line, ",\"%s\":\"%s\"", key, loggable(arena, text));
}

/* Without Jansson, which would take as long as a cached reply does. */
static void log_request(const struct request *request, struct visit visit)
{
    struct arena *arena = request->arena;
    struct buffer line = {0};

    buffer_printf(&line, "{\"time\":\"%s\"", clock_format(arena, time(NULL)));
    add_member(&line, arena, "method", request->method);
    add_member(&line, arena, "path",
               arena_copy(arena, request->target, strcspn(request->target, "?")));
    add_member(&line, arena, "volunteer", request->volunteer_id);
    if (visit.status >= 400)
        add_member(&line, arena, "field", request->error.field);
    if (visit.status == 429)
        add_member(&line, arena, "client", address_text(arena, request->client));
    buffer_printf(&line,
                  ",\"status\":%d,\"ms\":%" PRId64 ",\"bytes_in\":%" PRIu64
                  ",\"bytes_out\":%" PRIu64 "}\n",
                  visit.status, visit.duration_ms, visit.bytes_in, visit.bytes_out);
    fwrite(line.data, 1, line.size, stderr);
    buffer_free(&line);
}

void journal_request(const struct request *request, struct visit visit)
{
    struct journal *journal = request->server->journal;
    bool listed = request->route && request->route != &route_of_files;
    size_t bucket = 0;

    if (!journal)
        return;
    while (bucket < COUNT_OF(bucket_ends_ms) && visit.duration_ms > bucket_ends_ms[bucket])
        bucket++;
    struct tally *tally =
        &journal->tallies[listed ? (size_t)(request->route - routes) : route_count];
    atomic_fetch_add(&tally->by_status[visit.status], 1);
    atomic_fetch_add(&tally->by_bucket[bucket], 1);
    atomic_fetch_add(&tally->duration_ms, visit.duration_ms);
    if (journal->logs)
        log_request(request, visit);
}

void journal_connections(struct journal *journal, int change)
{
    if (journal)
        atomic_fetch_add(&journal->connections, change);
}

static void print_heading(struct buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void metric_print(struct buffer *out, const char *name, const char *help, int64_t value)
{
    print_heading(out, name, text_ends(name, "_total") ? "counter" : "gauge", help);
    buffer_printf(out, "%s %" PRId64 "\n", name, value);
}

#define REQUESTS "culprit_http_requests_total"
#define DURATION "culprit_http_request_duration_seconds"

static void print_statuses(struct buffer *out, const char *labels, struct tally *tally)
{
    for (int status = 0; status < STATUS_END; status++) {
        int64_t count = atomic_load(&tally->by_status[status]);

        if (count)
            buffer_printf(out, REQUESTS "{%s,status=\"%d\"} %" PRId64 "\n", labels, status, count);
    }
}

static void print_durations(struct buffer *out, const char *labels, struct tally *tally)
{
    int64_t count = 0;

    for (size_t i = 0; i < COUNT_OF(bucket_ends_ms); i++) {
        count += atomic_load(&tally->by_bucket[i]);
        buffer_printf(out, DURATION "_bucket{%s,le=\"%g\"} %" PRId64 "\n", labels,
                      (double)bucket_ends_ms[i] / 1000, count);
    }
    count += atomic_load(&tally->by_bucket[COUNT_OF(bucket_ends_ms)]);
    buffer_printf(out, DURATION "_bucket{%s,le=\"+Inf\"} %" PRId64 "\n", labels, count);
    buffer_printf(out, DURATION "_sum{%s} %.3f\n", labels,
                  (double)atomic_load(&tally->duration_ms) / 1000);
    buffer_printf(out, DURATION "_count{%s} %" PRId64 "\n", labels, count);
}

/* Labels come from the table of routes, so no client can add a series. */
static void print_routes(const struct journal *journal, struct buffer *out,
                         void (*print)(struct buffer *, const char *, struct tally *))
{
    struct arena arena = {0};

    for (size_t i = 0; i < route_count; i++)
        print(out, arena_printf(&arena, "route=\"%s %s\"", routes[i].method, routes[i].path),
              &journal->tallies[i]);
    print(out, "route=\"other\"", &journal->tallies[route_count]);
    arena_free(&arena);
}

void journal_print(const struct journal *journal, struct buffer *out)
{
    if (!journal)
        return;
    metric_print(out, "process_start_time_seconds", "When the server started.", journal->started_s);
    metric_print(out, "culprit_http_connections", "Open connections.", journal->connections);
    print_heading(out, REQUESTS, "counter", "Requests. Status 0 is one that was cut off.");
    print_routes(journal, out, print_statuses);
    print_heading(out, DURATION, "histogram", "From a request's first line to its reply's end.");
    print_routes(journal, out, print_durations);
}
