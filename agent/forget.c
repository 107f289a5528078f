/* `forget`: deletes a machine's or a volunteer's data from a server. */
#include <stdio.h>
#include <unistd.h>

#include "agent/client/outbox.h"
#include "agent/client/state.h"
#include "agent/client/volunteer.h"
#include "agent/commands.h"
#include "common/base/file.h"
#include "common/base/text.h"

enum { TRIES_MAX = 4, WAIT_MS_MAX = 30 * 1000 };

static const struct command_option forget_options[] = {
    CONNECTION_OPTIONS,
    {"machine", "ID", "forget that machine of yours, in place of this one"},
    {"all", NULL, "forget this volunteer: every machine, and the token"},
    {"yes", NULL, "delete without being asked"},
    {0},
};

/* Sets `machine` to NULL for all of them. */
static bool choose_machine(const struct settings *settings, const char **machine,
                           struct error *error)
{
    struct arena *arena = settings->arena;

    *machine = setting_text(settings, "machine");
    if (setting_switch(settings, "all"))
        return !*machine || error_set(error, "give --machine or --all, not both");
    if (*machine) {
        json_t *json = json_string(*machine);

        *machine = field_slug(field_root(arena, json, error));
        json_decref(json);
        return (*machine && !error->message[0]) ||
               error_set(error, "--machine must be a machine's id, as 'info' shows it");
    }
    const char *path = state_machine_path(arena, error);
    if (!path || !state_read(arena, path, "id", machine, error))
        return false;
    return (*machine && text_is_slug(*machine)) ||
           error_set(error, "the agent has not run on this machine; name another with "
                            "--machine ID, or give --all");
}

static bool choose_tokens(const struct connection *connection, const struct settings *settings,
                          struct strlist *tokens, struct error *error)
{
    const char *given;

    if (!volunteer_given_token(settings, &given, error))
        return false;
    if (given)
        strlist_add(settings->arena, tokens, given);
    return given || volunteer_tokens(connection, settings->arena, tokens, error);
}

static struct reply send_patiently(struct connection *connection, struct arena *arena,
                                   const struct request *request)
{
    for (int tries = 1;; tries++) {
        struct reply reply = connection_request(connection, arena, request);
        int64_t delay_ms = retry_delay_ms(tries, reply.retry_after_ms);

        if (reply.kind != REPLY_LATER || tries == TRIES_MAX || delay_ms > WAIT_MS_MAX)
            return reply;
        json_decref(reply.json);
        usleep((useconds_t)delay_ms * 1000);
    }
}

/* A token that the server does not know has no data there, so it is passed over and counted. */
static bool delete_data(struct connection *connection, struct arena *arena, struct strlist tokens,
                        const char *machine, size_t *unknown, struct error *error)
{
    const char *path =
        machine ? arena_printf(arena, "/volunteers/me/machines/%s", machine) : "/volunteers/me";
    json_int_t results = 0;

    for (size_t i = 0; i < tokens.count; i++) {
        struct request request = {"DELETE", path, tokens.items[i]};
        struct reply reply = send_patiently(connection, arena, &request);
        json_t *deleted = json_object_get(reply.json, "deleted");
        bool done = reply.kind == REPLY_OK && deleted;

        results += json_integer_value(deleted);
        *unknown += reply.kind == REPLY_UNAUTHORIZED;
        json_decref(reply.json);
        if (!done && reply.kind != REPLY_UNAUTHORIZED)
            return error_set(error, "could not delete from %s: %s", connection->url, reply.reason);
    }
    if (*unknown < tokens.count)
        printf("Deleted %lld %s from %s.\n", results, results == 1 ? "result" : "results",
               connection->url);
    return true;
}

/* Otherwise a run with a budget would leave out what the server no longer has. */
static void drop_history(struct arena *arena, const char *machine)
{
    struct error ignored;
    const char *folder = state_path(arena, "history", &ignored);
    struct strlist names;

    if (!folder || !directory_list(arena, folder, &names, &ignored))
        return;
    for (size_t i = 0; i < names.count; i++)
        if (!machine || text_starts(names.items[i], arena_printf(arena, "%s-", machine)))
            unlink(arena_printf(arena, "%s/%s", folder, names.items[i]));
}

static bool forget_at(struct connection *connection, const struct settings *settings,
                      struct error *error)
{
    struct arena *arena = settings->arena;
    struct strlist tokens = {0};
    const char *machine;
    size_t unknown = 0;

    if (!choose_machine(settings, &machine, error) ||
        !choose_tokens(connection, settings, &tokens, error))
        return false;
    const char *whose = machine ? arena_printf(arena, "machine %s", machine) : "your machines";
    if (!volunteer_confirm(
            settings,
            arena_printf(arena, "Delete all results of %s from %s?", whose, connection->url),
            error))
        return false;
    /* These go first, or another run could send them right after the deletion. */
    size_t dropped = outbox_drop(arena, connection->folder, machine);
    drop_history(arena, machine);
    if (dropped)
        printf("Dropped %zu unsent %s.\n", dropped, dropped == 1 ? "batch" : "batches");
    if (!delete_data(connection, arena, tokens, machine, &unknown, error))
        return false;
    if (!machine && !setting_text(settings, "token"))
        volunteer_erase(connection, arena);
    /* Whoever asks to be forgotten must not take silence for success. */
    if (!tokens.count)
        return dropped || error_set(error,
                                    "this account has no token for %s; use the account and the "
                                    "spelling of the address that sent the results",
                                    connection->url);
    return unknown < tokens.count ||
           error_set(error, "%s does not know the token, so it has nothing under it",
                     connection->url);
}

static enum exit_status forget(const struct settings *settings, struct error *error)
{
    struct connection connection;
    bool ok =
        connection_open(&connection, settings, error) && forget_at(&connection, settings, error);

    connection_close(&connection);
    return ok ? EXIT_DONE : EXIT_TROUBLE;
}

const struct command forget_command = {
    .name = "forget",
    .summary = "delete this machine's results from a server, or all of yours",
    .examples = "culprit-agent forget --server https://culprit.example.org\n"
                "culprit-agent forget --server https://culprit.example.org --all --yes\n",
    .options = {forget_options},
    .run = forget,
};
