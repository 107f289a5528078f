/* `culprit-server serve`: runs until SIGTERM or SIGINT. */
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"
#include "server/commands.h"
#include "server/findings/analyst.h"
#include "server/http/daemon.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"

static const struct command_option options[] = {
    {"db", "FILE", "The database, which is made if need be (default: in the XDG data folder)"},
    {"listen", "HOST:PORT",
     "Where to listen; port 0 takes a free one (default " DEFAULT_ADDRESS ")"},
    {"url", "URL", "The address that visitors use, for permalinks behind a proxy"},
    {"reproducers", "DIR", "Also serve the reproducers in this folder", .repeats = true},
    {0},
};

static const char *database_path(const struct settings *settings, struct error *error)
{
    const char *path = setting_text(settings, "db");
    const char *folder = xdg_directory(settings->arena, XDG_DATA);

    if (path)
        return path;
    if (!folder)
        error_set(error, "there is no home folder for the database: give --db FILE");
    else if (directory_make(folder, error))
        return arena_printf(settings->arena, "%s/culprit.db", folder);
    return NULL;
}

static bool read_public_url(const struct settings *settings, struct server *server,
                            struct error *error)
{
    const char *url = setting_text(settings, "url");

    if (!url)
        return true;
    if (!text_starts(url, "http://") && !text_starts(url, "https://"))
        return error_set(error, "--url must start with https:// or http://");
    server->public_url = arena_copy(settings->arena, url, strlen(url) - text_ends(url, "/"));
    return true;
}

static bool open_store(const struct settings *settings, struct server *server, struct error *error)
{
    const char *path = database_path(settings, error);
    struct catalogue catalogue;
    struct arena arena = {0};

    if (path && catalogue_load(&arena, setting_list(settings, "reproducers"), &catalogue, error))
        server->store = store_open(path, &catalogue, error);
    arena_free(&arena);
    return server->store != NULL;
}

static enum exit_status serve(const struct settings *settings, struct error *error)
{
    const char *address = setting_text(settings, "listen");
    struct server server = {0};
    struct daemon daemon;
    sigset_t endings;
    int ending;

    /* Threads inherit the mask, so these signals reach only sigwait(). */
    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    signal(SIGPIPE, SIG_IGN);
    /* A limit on file size then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);

    if (!read_public_url(settings, &server, error) ||
        !daemon_bind(settings->arena, &daemon, address ? address : DEFAULT_ADDRESS, error))
        return EXIT_TROUBLE;
    if (open_store(settings, &server, error))
        server.analyst = analyst_start(server.store, error);
    bool started = server.analyst && daemon_start(&daemon, &server, error);
    if (started) {
        printf("%s\n", daemon.url);
        fflush(stdout);
        sigwait(&endings, &ending);
    }
    daemon_stop(&daemon);
    if (server.analyst)
        analyst_stop(server.analyst);
    if (server.store)
        store_close(server.store);
    return started ? EXIT_DONE : EXIT_TROUBLE;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Take agents' reports, and serve the dashboard and the API.",
    .examples = "culprit-server serve --db culprit.db\n"
                "culprit-server serve --db culprit.db --listen 0.0.0.0:8080 --reproducers ours/\n",
    .options = {options},
    .run = serve,
};
