/* `token`: shows who a server takes this volunteer for, and replaces or revokes their token. */
#include <stdio.h>

#include "agent/client/volunteer.h"
#include "agent/commands.h"
#include "common/base/text.h"

static const struct command_option token_options[] = {
    CONNECTION_OPTIONS,
    {"rotate", NULL, "replace the token with a new one, for the same volunteer"},
    {"revoke", NULL, "make the token useless; only the server's operator can issue another"},
    {"yes", NULL, "revoke without being asked"},
    {0},
};

static const char *current_token(const struct connection *connection,
                                 const struct settings *settings, struct error *error)
{
    struct strlist stored;
    const char *given;

    if (!volunteer_given_token(settings, &given, error))
        return NULL;
    if (given)
        return given;
    if (!volunteer_tokens(connection, settings->arena, &stored, error))
        return NULL;
    if (!stored.count)
        error_set(error, "this account has no token for %s; its first upload gets one",
                  connection->url);
    return stored.count ? stored.items[stored.count - 1] : NULL;
}

static const char *member_text(struct arena *arena, const json_t *json, const char *key)
{
    const char *text = json_string_value(json_object_get(json, key));

    return text ? text_for_terminal(arena, text) : NULL;
}

/* The old token is gone by now, so a new one that is not stored must be shown. */
static bool keep_token(const struct connection *connection, const struct settings *settings,
                       const char *token, struct error *error)
{
    bool given = setting_text(settings, "token");
    bool stored = !given && volunteer_keep_token(connection, settings->arena, token, error);

    puts(stored ? "The new token is stored, and the old one no longer works." : token);
    return given || stored;
}

static bool ask(struct connection *connection, const struct settings *settings, struct error *error)
{
    bool rotate = setting_switch(settings, "rotate"), revoke = setting_switch(settings, "revoke");
    struct request request = {"GET", "/volunteers/me", current_token(connection, settings, error)};
    struct arena *arena = settings->arena;

    if (rotate && revoke)
        return error_set(error, "give --rotate or --revoke, not both");
    if (!request.token ||
        (revoke && !volunteer_confirm(settings, "Give up the token, and with it 'forget'?", error)))
        return false;
    if (rotate || revoke)
        request = (struct request){rotate ? "POST" : "DELETE", "/volunteers/me/token",
                                   request.token, rotate ? "{}" : NULL};
    struct reply reply = connection_request(connection, arena, &request);
    const char *volunteer = member_text(arena, reply.json, "volunteer");
    const char *token = member_text(arena, reply.json, "token");
    bool trusted = json_is_true(json_object_get(reply.json, "trusted"));

    json_decref(reply.json);
    if (reply.kind != REPLY_OK || !volunteer || (rotate && !token))
        return error_set(error, "%s: %s", connection->url, reply.reason);
    if (rotate)
        return keep_token(connection, settings, token, error);
    if (revoke)
        printf("The token of volunteer %s is revoked.\n", volunteer);
    else
        printf("Volunteer %s, %s.\n", volunteer, trusted ? "trusted" : "not trusted");
    return true;
}

static enum exit_status manage_token(const struct settings *settings, struct error *error)
{
    struct connection connection;
    bool ok = connection_open(&connection, settings, error) && ask(&connection, settings, error);

    connection_close(&connection);
    return ok ? EXIT_DONE : EXIT_TROUBLE;
}

const struct command token_command = {
    .name = "token",
    .summary = "show your volunteer id on a server, or replace or revoke your token",
    .examples = "culprit-agent token --server https://culprit.example.org\n"
                "culprit-agent token --server https://culprit.example.org --rotate\n",
    .options = {token_options},
    .run = manage_token,
};
