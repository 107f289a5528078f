/* A request and its reply, free of any HTTP library, so that handlers run without a socket. */
#ifndef CULPRIT_WEB_REQUEST_H
#define CULPRIT_WEB_REQUEST_H

#include <netinet/in.h>

#include "common/base/buffer.h"
#include "server/store/store.h"

/* What all requests share. */
struct server {
    struct store *store;
    const struct route_table *routes;
    struct findings_updater *updater;
    struct bounded_map *replies, *fragments, *lines; /* the three caches */
    const char *public_url; /* without a last slash; NULL to go by the Host header */
    bool invitation_only;
    struct guard *guard;
    struct access_log *access_log;
    const struct downloads *downloads; /* or NULL */
};

enum { PATH_ARGUMENTS_MAX = 2, PARAMETERS_MAX = 500 };

struct parameter {
    const char *name, *value;
};

struct request {
    /* The HTTP layer fills these. A header that was not sent is NULL. */
    struct arena *arena;
    const struct server *server;
    const char *method;
    const char *target; /* the path and query, as sent */
    const char *host, *authorization, *if_none_match, *accept_encoding, *cache_control;
    const char *forwarded_for;
    struct in6_addr peer;
    bool surplus; /* its connection is past the limit */
    struct buffer body;

    /* The dispatcher fills these. All text is decoded, and valid UTF-8. */
    const struct route *route;
    struct in6_addr client;                    /* whom it counts against */
    size_t body_room;                          /* what the guard holds for the body */
    struct strlist segments;                   /* of the path */
    const char *arguments[PATH_ARGUMENTS_MAX]; /* what stood at each {name} of the route */
    LIST(struct parameter) parameters;
    int64_t volunteer; /* if the route needs a token, as are the next three */
    const char *token, *volunteer_id;
    bool trusted;
    struct view view;     /* if the route reads */
    struct filter filter; /* if the route takes filters */
    struct error error;   /* for the handler's use */
};

enum stream_step { STREAM_MORE, STREAM_END, STREAM_BROKEN };

/* A body that is made piece by piece, after its handler has returned. Its state may live in the
 * request's arena. */
struct reply_stream {
    enum stream_step (*next)(void *state, struct buffer *piece);
    void *state;
};

struct header {
    const char *name, *value;
};

enum { REPLY_HEADERS_MAX = 16 };

struct reply {
    int status;
    const char *type;
    struct buffer body;
    struct reply_stream stream; /* in place of the body, if `next` is set */
    struct gzip *gzip;          /* compresses the stream */
    struct header headers[REPLY_HEADERS_MAX];
    size_t header_count;
};

/* Takes over the JSON. */
struct reply reply_json(json_t *json);
/* {"items": ..., "next": ...}. Takes over the items; `next` may be NULL. */
struct reply reply_list(json_t *items, const char *next);
/* RFC 9457 problem JSON. */
struct reply reply_problem(int status, const struct error *error);
/* 404, saying that there is no such `thing` as the path's first argument. */
struct reply reply_missing(const struct request *request, const char *thing);
/* A problem with the request's `error`, and Retry-After. */
struct reply reply_later(const struct request *request, int status, int64_t retry_s);
/* 503. The cause goes to the log. */
struct reply reply_unavailable(const struct error *cause);

/* The value must last as long as the request. */
void reply_header(struct reply *reply, const char *name, const char *value);
/* Adds the next piece of a streamed reply, as it is to be sent. It may be empty. */
enum stream_step reply_next_piece(struct reply *reply, struct buffer *piece);
void reply_free(struct reply *reply);

/* Adds JSON as compact text, and takes it over. */
void buffer_add_json(struct buffer *buffer, json_t *json);
/* The same for an object, without its braces. */
void buffer_add_members(struct buffer *buffer, json_t *object);

/* Where the server is, as the client knows it: "https://example.org". */
const char *request_origin(const struct request *request);

#endif
