/* libmicrohttpd serving fixed bytes, and a client light enough to find its limit. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "tests/bench/server/tools.h"

enum { CONNECTIONS = 8, PATIENCE_MS = 10000 };

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
}

/* A reply on the first call would close the connection. */
static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *bytes,
                              size_t *size, void **state)
{
    (void)url, (void)method, (void)version, (void)bytes;
    *size = 0;
    if (*state)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *state = response;
    return MHD_YES;
}

/* Prints its port, and serves until it is killed. It has a thread a connection, as the server. */
bool bare_serve(struct arena *arena, char **arguments, struct error *error)
{
    struct sockaddr_in address = loopback(0);
    struct file file;

    if (!file_read(arena, arguments[0], INT32_MAX, &file, error))
        return false;
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD, 0, NULL, NULL, answer,
        MHD_create_response_from_buffer(file.size, (void *)file.data, MHD_RESPMEM_PERSISTENT),
        MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_END);
    if (!daemon)
        return error_set(error, "libmicrohttpd could not start");
    printf("%d\n", MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    pause();
    return true;
}

/* Reads what has come. `left` is how much of the reply is still due, and 0 between replies. */
static bool read_some(int socket, size_t *left)
{
    static char bytes[256 * 1024];
    ssize_t size = read(socket, bytes, sizeof bytes - 1);

    if (size <= 0)
        return false;
    bytes[size] = '\0';
    if (!*left) {
        const char *length = strstr(bytes, "Content-Length: "), *end = strstr(bytes, "\r\n\r\n");

        if (!text_starts(bytes, "HTTP/1.1 200") || !length || !end)
            return false;
        *left = (size_t)(end + 4 - bytes) + strtoul(strchr(length, ' '), NULL, 10);
    }
    *left -= (size_t)size;
    return true;
}

/* Asks for one path over and over, on some kept-alive connections. Prints replies a second. */
bool repeat_read(struct arena *arena, char **arguments, struct error *error)
{
    struct sockaddr_in address = loopback((uint16_t)strtoul(arguments[0], NULL, 10));
    const char *request =
        arena_printf(arena, "GET %s HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n", arguments[1]);
    int64_t limit_ms = strtoll(arguments[2], NULL, 10), start_ms = clock_ms(), replies = 0;
    struct pollfd sockets[CONNECTIONS];
    size_t left[CONNECTIONS] = {0};

    for (size_t i = 0; i < CONNECTIONS; i++) {
        sockets[i] = (struct pollfd){socket(AF_INET, SOCK_STREAM, 0), POLLIN};
        if (connect(sockets[i].fd, (struct sockaddr *)&address, sizeof address) != 0 ||
            write(sockets[i].fd, request, strlen(request)) < 0)
            return error_set_errno(error, "cannot reach the server");
    }
    while (clock_ms() - start_ms < limit_ms) {
        if (poll(sockets, CONNECTIONS, PATIENCE_MS) <= 0)
            return error_set(error, "the server does not answer");
        for (size_t i = 0; i < CONNECTIONS; i++) {
            if (!sockets[i].revents)
                continue;
            if (!read_some(sockets[i].fd, &left[i]) ||
                (!left[i] && write(sockets[i].fd, request, strlen(request)) < 0))
                return error_set(error, "the server did not answer with 200");
            replies += !left[i];
        }
    }
    printf("%.0f\n", 1000.0 * (double)replies / (double)(clock_ms() - start_ms));
    return true;
}
