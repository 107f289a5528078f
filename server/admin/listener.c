/* The server's side of the socket. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/log.h"
#include "server/admin/admin.h"
#include "server/admin/socket.h"

/* A command that has been suspended must not hold up the next one for long. */
enum { SILENCE_S_MAX = 10 };

struct admin_listener {
    const struct server *server;
    struct arena arena;
    const char *path;
    int fd;
    pthread_t thread;
    atomic_bool stopping;
};

static void answer_command(const struct server *server, int fd)
{
    struct timeval patience = {SILENCE_S_MAX};
    struct error error;

    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    json_t *question = socket_receive(fd, &error), *answer = NULL;
    if (question)
        answer = admin_perform(server, json_string_value(json_object_get(question, "action")),
                               json_object_get(question, "arguments"), &error);
    json_t *reply =
        answer ? json_pack("{s:o}", "answer", answer) : json_pack("{s:s}", "error", error.message);
    if (!socket_send(fd, reply, &error))
        log_error("an operator's command did not get its answer: %s", error.message);
    json_decref(question);
}

static void *accept_commands(void *context)
{
    struct admin_listener *listener = context;

    while (!listener->stopping) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_CLOEXEC);

        if (fd >= 0) {
            answer_command(listener->server, fd);
            close(fd);
        } else if (errno != EINVAL) {
            sleep(1); /* out of descriptors, for now */
        }
    }
    return NULL;
}

static void free_listener(struct admin_listener *listener)
{
    if (listener->fd >= 0) {
        unlink(listener->path);
        close(listener->fd);
    }
    arena_free(&listener->arena);
    free(listener);
}

struct admin_listener *admin_listen(const struct server *server, const char *database,
                                    struct error *error)
{
    struct admin_listener *listener = must_realloc(NULL, sizeof *listener);
    char resolved[PATH_MAX];

    *listener = (struct admin_listener){server};
    listener->path =
        socket_path(&listener->arena, realpath(database, resolved) ? resolved : database);
    listener->fd = socket_listen(listener->path);
    if (listener->fd < 0)
        error_set_errno(error, "cannot listen on %s", listener->path);
    else if (pthread_create(&listener->thread, NULL, accept_commands, listener) != 0)
        error_set(error, "cannot start a thread");
    else
        return listener;
    free_listener(listener);
    return NULL;
}

void admin_stop(struct admin_listener *listener)
{
    listener->stopping = true;
    /* This makes accept() fail with EINVAL. */
    shutdown(listener->fd, SHUT_RDWR);
    pthread_join(listener->thread, NULL);
    free_listener(listener);
}
