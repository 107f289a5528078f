/* The table of what an operator can do, and the log of what was done. */
#include "server/admin/actions.h"

#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "server/store/standing.h"

enum { LOGGED_TEXT_BYTES_MAX = 200 };

static json_t *action_actions(const struct server *server, const struct field *arguments)
{
    struct view view;

    if (!view_open(&view, server->store, arguments->arena, arguments->error))
        return NULL;
    json_t *list = record_actions(&view);
    if (view_close(&view, arguments->error))
        return list;
    json_decref(list);
    return NULL;
}

/* For what a command has done by itself. */
static json_t *only_log(const struct server *server, const struct field *arguments)
{
    (void)server, (void)arguments;
    return json_object();
}

static const struct action {
    const char *name;
    admin_action *run;
    bool logged; /* with its short arguments; never with its answer, which may be a secret */
} actions[] = {
    {"actions", action_actions},
    {"volunteers", action_volunteers},
    {"trust", action_trust, .logged = true},
    {"distrust", action_distrust, .logged = true},
    {"quarantine", action_quarantine, .logged = true},
    {"release", action_release, .logged = true},
    {"revoke", action_revoke, .logged = true},
    {"rotate", action_rotate, .logged = true},
    {"invite", action_invite, .logged = true},
    {"remove", action_remove, .logged = true},
    {"proposals", action_proposals},
    {"proposal", action_proposal},
    {"catalogue", action_catalogue},
    {"reject", action_reject, .logged = true},
    {"install", action_install, .logged = true},
    {"backup", only_log, .logged = true},
    {"restore", only_log, .logged = true},
};

static json_t *short_arguments(json_t *arguments)
{
    json_t *kept = json_object(), *value;
    const char *name;

    json_object_foreach (arguments, name, value)
        if (!json_is_object(value) && !json_is_array(value) && !json_is_null(value) &&
            json_string_length(value) <= LOGGED_TEXT_BYTES_MAX)
            json_object_set(kept, name, value);
    return kept;
}

/* The action stands even if the disk is full, so that is only a warning. */
static void log_action(const struct server *server, const char *name, const struct field *arguments)
{
    json_t *kept = short_arguments(arguments->json);
    const char *text = json_to_text(arguments->arena, kept, JSON_COMPACT);
    struct error error;

    json_decref(kept);
    if (server->analyst)
        log_note("{\"time\":\"%s\",\"action\":\"%s\",\"arguments\":%s}",
                 clock_format(arguments->arena, time(NULL)), name, text);
    if (!store_action(server->store, name, text, &error))
        log_error("'%s' was done, but the database could not log it: %s", name, error.message);
}

json_t *admin_perform(const struct server *server, const char *action, json_t *arguments,
                      struct error *error)
{
    for (const struct action *row = actions; row < actions + COUNT_OF(actions); row++) {
        if (!text_equal(row->name, action))
            continue;
        struct arena arena = {0};
        struct field root = field_root(&arena, arguments, error);
        json_t *answer = row->run(server, &root);

        if (answer && row->logged)
            log_action(server, row->name, &root);
        arena_free(&arena);
        return answer;
    }
    error_set(error, "the running server has no such action; restart it after an upgrade");
    return NULL;
}
