/* The listening socket, made here so that a failure comes with its cause. */
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/text.h"
#include "server/http/daemon.h"

static int listen_on(const struct addrinfo *address)
{
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0), on = 1;

    if (fd >= 0 &&
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
         bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static const char *bound_url(struct arena *arena, int fd)
{
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";

    getsockname(fd, (struct sockaddr *)&address, &size);
    getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return arena_printf(arena, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s", host, port);
}

bool daemon_bind(struct arena *arena, struct daemon *daemon, const char *address,
                 struct error *error)
{
    const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
    struct strlist host =
        strlist_split(arena, arena_copy(arena, address, colon ? colon - address : 0), "[]");
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int64_t number;

    *daemon = (struct daemon){.socket = -1};
    if (host.count > 1 || !text_to_number(port, 0, UINT16_MAX, &number))
        return error_set(error, "--listen: \"%s\" is not HOST:PORT, such as 127.0.0.1:8080",
                         address);
    int status = getaddrinfo(host.count ? host.items[0] : "127.0.0.1", port, &hints, &found);
    if (status != 0)
        return error_set(error, "cannot listen on %s: %s", address, gai_strerror(status));
    for (const struct addrinfo *next = found; next && daemon->socket < 0; next = next->ai_next)
        daemon->socket = listen_on(next);
    if (daemon->socket < 0)
        error_set_errno(error, "cannot listen on %s", address);
    else
        daemon->url = bound_url(arena, daemon->socket);
    freeaddrinfo(found);
    return daemon->socket >= 0;
}
