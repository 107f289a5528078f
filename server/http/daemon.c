#include "server/http/daemon.h"

#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/web/dispatch.h"

enum {
    CONNECTIONS_MAX = 900, /* below the usual limit of 1024 open files */
    IDLE_S_MAX = 30,
    HEADER_BYTES_MAX = 64 * 1024,
    STACK_BYTES = 2 * 1024 * 1024,
    STREAM_BLOCK_BYTES = 32 * 1024,
    /* A client that is still sending when its connection closes often loses the reply, so a
     * refused body is read and dropped, up to this size. */
    DRAIN_BYTES_MAX = 64 * 1024 * 1024,
};

/* One request, from its first line until its reply has been sent. */
struct exchange {
    struct arena arena;
    struct request request;
    struct reply reply;
    bool begun, refused;
    uint64_t received;

    struct buffer piece; /* of a streamed reply */
    size_t piece_sent;
    enum stream_step step;
};

/* A connection holds one exchange at a time. It owns the memory, because libmicrohttpd does not
 * report the end of a request that it refused by itself. */
static struct exchange *exchange_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void clear_exchange(struct exchange *exchange)
{
    reply_free(&exchange->reply);
    buffer_free(&exchange->piece);
    buffer_free(&exchange->request.body);
    arena_free(&exchange->arena);
    *exchange = (struct exchange){0};
}

static void on_connection(void *unused, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode code)
{
    (void)unused, (void)connection;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *context = memset(must_realloc(NULL, sizeof(struct exchange)), 0, sizeof(struct exchange));
    } else {
        clear_exchange(*context);
        free(*context);
    }
}

/* libmicrohttpd cuts a URL at %00 and decodes %2F too early, so the raw one is kept. */
static void *begin_exchange(void *server, const char *target, struct MHD_Connection *connection)
{
    struct exchange *exchange = exchange_of(connection);

    clear_exchange(exchange);
    exchange->request = (struct request){&exchange->arena, server};
    exchange->request.target = arena_strdup(&exchange->arena, target ? target : "");
    return exchange;
}

static void end_exchange(void *unused, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code)
{
    (void)unused, (void)connection, (void)code;
    if (*state)
        clear_exchange(*state);
}

static ssize_t read_stream(void *state, uint64_t position, char *out, size_t max)
{
    struct exchange *exchange = state;

    (void)position;
    while (exchange->piece_sent == exchange->piece.size) {
        if (exchange->step != STREAM_MORE)
            return exchange->step == STREAM_END ? MHD_CONTENT_READER_END_OF_STREAM
                                                : MHD_CONTENT_READER_END_WITH_ERROR;
        exchange->piece.size = exchange->piece_sent = 0;
        exchange->step = reply_next_piece(&exchange->reply, &exchange->piece);
    }
    size_t left = exchange->piece.size - exchange->piece_sent, size = left < max ? left : max;
    memcpy(out, exchange->piece.data + exchange->piece_sent, size);
    exchange->piece_sent += size;
    return (ssize_t)size;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct exchange *exchange)
{
    const struct reply *reply = &exchange->reply;
    struct MHD_Response *response =
        reply->stream.next ? MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, STREAM_BLOCK_BYTES,
                                                               read_stream, exchange, NULL)
                           : MHD_create_response_from_buffer(reply->body.size, reply->body.data,
                                                             MHD_RESPMEM_PERSISTENT);

    if (!response)
        return MHD_NO;
    if (reply->type)
        MHD_add_response_header(response, "Content-Type", reply->type);
    for (size_t i = 0; i < reply->header_count; i++)
        MHD_add_response_header(response, reply->headers[i].name, reply->headers[i].value);
    enum MHD_Result queued = MHD_queue_response(connection, (unsigned)reply->status, response);
    MHD_destroy_response(response);
    return queued;
}

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result on_headers(struct MHD_Connection *connection, struct exchange *exchange,
                                  const char *method)
{
    struct request *request = &exchange->request;
    const char *length = header(connection, "Content-Length");
    uint64_t declared = length ? strtoull(length, NULL, 10) : 0;

    exchange->begun = true;
    request->method = method;
    request->host = header(connection, "Host");
    request->authorization = header(connection, "Authorization");
    request->if_none_match = header(connection, "If-None-Match");
    request->accept_encoding = header(connection, "Accept-Encoding");
    request->cache_control = header(connection, "Cache-Control");
    exchange->refused = !dispatch_admit(request, declared, &exchange->reply);
    /* A reply on this first call closes the connection, so most wait for the last. */
    if (exchange->refused && (declared > DRAIN_BYTES_MAX || header(connection, "Expect")))
        return send_reply(connection, exchange);
    return MHD_YES;
}

/* Called once with the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *unused, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *version, const char *bytes,
                                  size_t *size, void **state)
{
    struct exchange *exchange = *state;

    (void)unused, (void)url, (void)version;
    if (!exchange->begun)
        return on_headers(connection, exchange, method);
    if (*size) {
        if (!exchange->refused)
            exchange->refused = !dispatch_body(&exchange->request, bytes, *size, &exchange->reply);
        exchange->received += *size;
        *size = 0;
        return exchange->received <= DRAIN_BYTES_MAX ? MHD_YES : MHD_NO;
    }
    if (!exchange->refused)
        exchange->reply = dispatch(&exchange->request);
    return send_reply(connection, exchange);
}

bool daemon_start(struct daemon *daemon, const struct server *server, struct error *error)
{
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, daemon->socket},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MAX},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_S_MAX},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, HEADER_BYTES_MAX},
        {MHD_OPTION_THREAD_STACK_SIZE, STACK_BYTES},
        {MHD_OPTION_END},
    };

    daemon->handle = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, NULL, MHD_OPTION_NOTIFY_CONNECTION, on_connection, NULL,
        MHD_OPTION_URI_LOG_CALLBACK, begin_exchange, server, MHD_OPTION_NOTIFY_COMPLETED,
        end_exchange, NULL, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    return daemon->handle || error_set(error, "libmicrohttpd could not start");
}

void daemon_stop(struct daemon *daemon)
{
    if (daemon->handle)
        MHD_stop_daemon(daemon->handle);
    else
        close(daemon->socket);
}
