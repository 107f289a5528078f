/* `culprit-server serve`: runs until SIGTERM or SIGINT. */
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"
#include "server/admin/admin.h"
#include "server/affected/line_cache.h"
#include "server/commands.h"
#include "server/findings/updater.h"
#include "server/handlers/downloads.h"
#include "server/handlers/fragment_cache.h"
#include "server/http/daemon.h"
#include "server/routes.h"
#include "server/web/access_log.h"
#include "server/web/guard.h"
#include "server/web/reply_cache.h"

#define DEFAULT_ADDRESS "127.0.0.1:8080"

static const struct command_option options[] = {
    {"listen", "HOST:PORT",
     "Where to listen; port 0 takes a free one (default " DEFAULT_ADDRESS ")"},
    {"url", "URL", "The address that visitors use, for permalinks behind a proxy"},
    {"reproducers", "DIR", "Also serve the reproducers, or the suite, in this folder",
     .repeats = true},
    {"agent", "FILE", "Offer this one-file agent for download, with its checksum"},
    {"registration", "open|invitation", "Who can become a volunteer (default open)"},
    {"machines-confirm", NULL,
     "For a lab: two machines of one trusted volunteer confirm a finding"},
    {"quiet", NULL, "Log no line for each request"},
    {0},
};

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

static bool read_registration(const struct settings *settings, struct server *server,
                              struct error *error)
{
    static const char *const kinds[] = {"open", "invitation"};
    /* An empty value is an error, lest it open a server that was meant to be closed. */
    struct strlist given = setting_list(settings, "registration");
    const char *text = given.count ? given.items[0] : kinds[0];
    int kind = text_index(text, kinds, COUNT_OF(kinds));

    server->invitation_only = kind == 1;
    return kind >= 0 ||
           error_set(error, "--registration must be open or invitation, not '%s'", text);
}

static bool read_downloads(const struct settings *settings, struct server *server,
                           struct error *error)
{
    const char *agent = setting_text(settings, "agent");

    server->downloads = agent ? downloads_load(settings->arena, agent, error) : NULL;
    return !agent || server->downloads || error_prefix(error, "--agent");
}

static bool open_store(const struct settings *settings, const char *path, struct server *server,
                       struct error *error)
{
    struct arena scratch = {0};
    struct catalogue catalogue = {.abridges_suites = true};

    if (catalogue_fill(&scratch, setting_list(settings, "reproducers"), &catalogue, error))
        server->store = store_open(path, &catalogue, error);
    arena_free(&scratch);
    malloc_trim(0);
    return server->store != NULL;
}

/* Threads inherit the mask, so the signals that are returned reach only sigwait(). */
static sigset_t take_signals(void)
{
    sigset_t endings;

    sigemptyset(&endings);
    sigaddset(&endings, SIGTERM);
    sigaddset(&endings, SIGINT);
    pthread_sigmask(SIG_BLOCK, &endings, NULL);
    /* A limit on file size then fails the write, as a full disk does. */
    signal(SIGXFSZ, SIG_IGN);
    return endings;
}

/* By default malloc() learns to keep ever larger freed pieces, and apart for each thread. */
static void give_back_large_pieces(void)
{
    mallopt(M_MMAP_THRESHOLD, 512 * 1024);
    mallopt(M_TRIM_THRESHOLD, 4 * 1024 * 1024);
}

static enum exit_status serve(const struct settings *settings, struct error *error)
{
    const char *address = setting_text(settings, "listen"), *path = database_path(settings, error);
    struct admin_listener *listener = NULL;
    sigset_t endings = take_signals();
    struct server server = {.routes = &route_table};
    struct limits limits;
    struct daemon daemon;
    int ending;

    if (!path || !read_public_url(settings, &server, error) ||
        !read_registration(settings, &server, error) || !read_downloads(settings, &server, error) ||
        !limits_read(settings, &limits, error) ||
        !daemon_bind(settings->arena, &daemon, address ? address : DEFAULT_ADDRESS, error))
        return EXIT_TROUBLE;
    give_back_large_pieces();
    server.replies = bounded_map_new(REPLY_CACHE_BYTES);
    server.fragments = bounded_map_new(FRAGMENT_CACHE_BYTES);
    server.lines = bounded_map_new(LINE_CACHE_BYTES);
    server.guard = guard_make(settings->arena, &limits);
    server.access_log =
        access_log_make(settings->arena, &route_table, !setting_switch(settings, "quiet"));
    if (open_store(settings, path, &server, error)) {
        *store_policy(server.store) =
            (struct policy){setting_switch(settings, "machines-confirm"), limits.new_values};
        server.updater = findings_updater_start(server.store, error);
    }
    if (server.updater)
        listener = admin_listen(&server, path, error);
    bool started = listener && daemon_start(&daemon, &server, &limits, error);
    if (started) {
        printf("%s\n", daemon.url);
        fflush(stdout);
        sigwait(&endings, &ending);
    }
    daemon_stop(&daemon);
    if (listener)
        admin_stop(listener);
    if (server.updater)
        findings_updater_stop(server.updater);
    if (server.store)
        store_close(server.store);
    bounded_map_free(server.lines);
    bounded_map_free(server.fragments);
    bounded_map_free(server.replies);
    return started ? EXIT_DONE : EXIT_TROUBLE;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "Take agents' reports, and serve the dashboard and the API.",
    .examples = "culprit-server serve --db culprit.db\n"
                "culprit-server serve --db culprit.db --listen 0.0.0.0:8080 --reproducers ours/\n",
    .options = {database_options, options, limit_options},
    .run = serve,
};
