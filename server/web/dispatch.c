#include "server/web/dispatch.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "server/store/volunteers.h"
#include "server/web/guard.h"
#include "server/web/gzip.h"
#include "server/web/parameters.h"
#include "server/web/reply_cache.h"
#include "server/web/url.h"

enum { GZIP_BYTES_MIN = 512 };

#define CONTENT_SECURITY_POLICY                                                                    \
    "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "               \
    "form-action 'self'; frame-ancestors 'none'"

/* This goes by the decoded path, as the matching of routes does. */
static bool is_api(const struct request *request)
{
    return request->segments.count > 1 && text_equal(request->segments.items[0], "api");
}

static bool only_reads(const struct request *request)
{
    return text_equal(request->method, "GET") || text_equal(request->method, "HEAD");
}

/* Fills `arguments` if the path is the route's. */
static bool path_matches(const struct route *route, struct request *request)
{
    const char *pattern = route->path + 1;
    size_t arguments = 0;

    memset(request->arguments, 0, sizeof request->arguments);
    for (size_t i = 0; i < request->segments.count; i++) {
        const char *segment = request->segments.items[i];
        size_t length = strcspn(pattern, "/");

        if (*pattern == '{')
            request->arguments[arguments++] = segment;
        else if (strlen(segment) != length || strncmp(pattern, segment, length) != 0)
            return false;
        pattern += length + (pattern[length] == '/');
    }
    return !*pattern;
}

/* Reads may be made from any site. A page elsewhere may not send a token. */
static struct reply preflight(void)
{
    struct reply reply = {204};

    reply_header(&reply, "Access-Control-Allow-Methods", "GET, HEAD, POST");
    reply_header(&reply, "Access-Control-Allow-Headers", "Content-Type, If-None-Match");
    reply_header(&reply, "Access-Control-Max-Age", "86400");
    return reply;
}

static bool find_route(struct request *request, struct reply *refusal)
{
    const char *method = only_reads(request) ? "GET" : request->method;
    const struct route *routes = request->server->routes->items;
    struct strlist allowed = {0};

    for (size_t i = 0; i < request->server->routes->count; i++) {
        if (!path_matches(&routes[i], request))
            continue;
        if (text_equal(routes[i].method, method)) {
            request->route = &routes[i];
            return true;
        }
        strlist_add(request->arena, &allowed, routes[i].method);
    }
    if (allowed.count && text_equal(method, "OPTIONS")) {
        *refusal = preflight();
    } else if (allowed.count) {
        const char *list = strlist_join(request->arena, allowed, ", ");

        error_set_field(&request->error, "method", "this route takes only %s", list);
        *refusal = reply_problem(405, &request->error);
        reply_header(refusal, "Allow", list);
    } else if (only_reads(request) && !is_api(request)) {
        request->route = &request->server->routes->files;
        return true;
    } else {
        error_set_field(&request->error, "path",
                        "there is no such route; /api/v1/openapi.json lists them");
        *refusal = reply_problem(404, &request->error);
    }
    return false;
}

static bool authenticate(struct request *request, struct reply *refusal)
{
    struct strlist words =
        strlist_words(request->arena, request->authorization ? request->authorization : "");
    bool has_token = words.count == 2 && strcasecmp(words.items[0], "Bearer") == 0;
    struct volunteer_account account = {0};
    struct view view;

    if (has_token) {
        bool readable = view_open(&view, request->server->store, request->arena, &request->error);

        if (readable)
            account = account_by_token(&view, request->token = words.items[1]);
        if (!readable || !view_close(&view, &request->error)) {
            *refusal = reply_unavailable(&request->error);
            return false;
        }
    }
    request->volunteer = account.volunteer;
    request->volunteer_id = account.public_id;
    request->trusted = account.trusted;
    if (account.revoked) {
        error_set_field(
            &request->error, "Authorization",
            "the token of volunteer %s has been revoked; the operator can issue another",
            account.public_id);
        *refusal = reply_problem(403, &request->error);
        return false;
    }
    if (request->volunteer)
        return guard_token(request, refusal);
    if (!request->route->needs_token)
        return true;
    error_set_field(&request->error, "Authorization", "%s; POST /api/v1/volunteers gives a token",
                    has_token ? "this server does not know the token" : "must be \"Bearer TOKEN\"");
    *refusal = reply_problem(401, &request->error);
    return false;
}

static bool size_allowed(struct request *request, uint64_t size, struct reply *refusal)
{
    size_t max = request->route->body_max ? request->route->body_max : IGNORED_BODY_BYTES_MAX;

    if (size <= max)
        return true;
    error_set_field(&request->error, "body", "is larger than this route's limit of %zu bytes", max);
    *refusal = reply_problem(413, &request->error);
    return false;
}

static void add_common_headers(const struct request *request, struct reply *reply)
{
    reply_header(reply, "Content-Security-Policy", CONTENT_SECURITY_POLICY);
    reply_header(reply, "X-Content-Type-Options", "nosniff");
    reply_header(reply, "Referrer-Policy", "no-referrer");
    /* "no-cache" lets a client keep the reply, and has it ask each time by the ETag. */
    reply_header(reply, "Cache-Control", only_reads(request) ? "no-cache" : "no-store");
    reply_header(reply, "Vary", "Accept-Encoding");
    if (is_api(request) && (only_reads(request) || text_equal(request->method, "OPTIONS") ||
                            (request->route && request->route->reads))) {
        reply_header(reply, "Access-Control-Allow-Origin", "*");
        reply_header(reply, "Access-Control-Expose-Headers", "ETag, Retry-After");
    }
}

static bool connection_allowed(struct request *request, struct reply *refusal)
{
    if (!request->surplus)
        return true;
    error_set_field(&request->error, "connections", "the server has too many; try again");
    *refusal = reply_later(request, 429, 1);
    reply_header(refusal, "Connection", "close");
    return false;
}

static bool target_valid(struct request *request, struct reply *refusal)
{
    if (url_parse(request, &request->error))
        return true;
    *refusal = reply_invalid(request);
    return false;
}

bool dispatch_admit(struct request *request, uint64_t declared_size, struct reply *refusal)
{
    if (target_valid(request, refusal) && guard_address(request, refusal) &&
        connection_allowed(request, refusal) && find_route(request, refusal) &&
        (!(request->route->needs_token || request->route->takes_token) ||
         authenticate(request, refusal)) &&
        size_allowed(request, declared_size, refusal))
        return true;
    add_common_headers(request, refusal);
    return false;
}

bool dispatch_body(struct request *request, const char *bytes, size_t size, struct reply *refusal)
{
    if (size_allowed(request, request->body.size + size, refusal) &&
        guard_body(request, request->body.size + size, refusal)) {
        buffer_add(&request->body, bytes, size);
        return true;
    }
    guard_drop_body(request);
    add_common_headers(request, refusal);
    return false;
}

static struct reply check_and_handle(struct request *request)
{
    /* The parameters of a dashboard page are read by its script, so they are not checked here. */
    if (is_api(request) && !parameters_check(request))
        return reply_invalid(request);
    return request->route->handler(request);
}

static struct reply handle(struct request *request)
{
    struct error error;

    if (!request->route->reads)
        return check_and_handle(request);
    if (!view_open(&request->view, request->server->store, request->arena, &error))
        return reply_unavailable(&error);
    struct reply reply = check_and_handle(request);
    if (view_close(&request->view, &error))
        return reply;
    reply_free(&reply);
    return reply_unavailable(&error);
}

/* The tag is weak, so that it serves the body both plain and compressed. */
static void add_etag(const struct request *request, struct reply *reply)
{
    const char *digest = hash_of(request->arena, reply->body.data, reply->body.size);

    reply_header(reply, "ETag", arena_printf(request->arena, "W/\"%s\"", digest));
}

static bool client_has(const struct request *request, const struct reply *reply)
{
    for (size_t i = 0; request->if_none_match && i < reply->header_count; i++)
        if (text_equal(reply->headers[i].name, "ETag"))
            return strstr(request->if_none_match, strchr(reply->headers[i].value, '"'));
    return false;
}

static void compress(struct reply *reply)
{
    struct buffer plain = reply->body;

    reply_header(reply, "Content-Encoding", "gzip");
    reply->gzip = gzip_start();
    if (reply->stream.next)
        return;
    reply->body = (struct buffer){0};
    gzip_add(reply->gzip, &plain, true, &reply->body);
    buffer_free(&plain);
}

static struct reply make_reply(struct request *request, bool gzip)
{
    struct reply reply = guard_handle(request, handle);

    guard_drop_body(request);
    add_common_headers(request, &reply);
    if (reply.status == 200 && only_reads(request) && !reply.stream.next)
        add_etag(request, &reply);
    if (gzip && (reply.stream.next || reply.body.size >= GZIP_BYTES_MIN))
        compress(&reply);
    return reply;
}

/* Whether the reply depends only on the store and on the cache's key. */
static bool is_cacheable(const struct request *request)
{
    const struct route *route = request->route;

    return only_reads(request) && !route->needs_token &&
           (route == &request->server->routes->files || (route->reads && is_api(request)));
}

static struct reply find_or_make_reply(struct request *request, bool gzip)
{
    const struct server *server = request->server;
    /* With the store's generation from before the reply is made, it is never out of date. */
    const char *key =
        arena_printf(request->arena, "%" PRIu64 " %d %s %s", store_generation(server->store), gzip,
                     request_origin(request), request->target);
    bool wants_fresh = request->cache_control && strcasestr(request->cache_control, "no-cache");
    struct reply reply;

    if (!wants_fresh && reply_cache_find(server->replies, key, request->arena, &reply))
        return reply;
    reply = make_reply(request, gzip);
    if (reply.status == 200 && !reply.stream.next)
        reply_cache_keep(server->replies, key, &reply);
    return reply;
}

struct reply dispatch(struct request *request)
{
    bool gzip = gzip_accepted(request->arena, request->accept_encoding);
    struct reply reply =
        is_cacheable(request) ? find_or_make_reply(request, gzip) : make_reply(request, gzip);

    /* The body is not sent, but stays so that Content-Length is that of the 200. */
    if (client_has(request, &reply))
        reply.status = 304;
    return reply;
}
