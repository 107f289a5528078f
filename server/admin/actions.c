/* The table of what an operator can do, and the log of what was done. */
#include "server/admin/actions.h"

#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "server/store/standing.h"

enum { LOGGED_TEXT_BYTES_MAX = 200 };

static json_t *action_actions(const struct server *server, const struct field *arguments,
                              const struct deed *deed)
{
    struct view view;

    (void)deed;
    if (!view_open(&view, server->store, arguments->arena, arguments->error))
        return NULL;
    json_t *list = record_actions(&view);
    if (view_close(&view, arguments->error))
        return list;
    json_decref(list);
    return NULL;
}

/* For what a command has done by itself. */
static json_t *only_log(const struct server *server, const struct field *arguments,
                        const struct deed *deed)
{
    return store_deed(server->store, deed, arguments->error) ? json_object() : NULL;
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

static const char *short_arguments(struct arena *arena, json_t *arguments)
{
    json_t *kept = json_object(), *value;
    const char *name;

    json_object_foreach (arguments, name, value)
        if (!json_is_object(value) && !json_is_array(value) && !json_is_null(value) &&
            json_string_length(value) <= LOGGED_TEXT_BYTES_MAX)
            json_object_set(kept, name, value);
    const char *text = json_to_text(arena, kept, JSON_COMPACT);
    json_decref(kept);
    return text;
}

json_t *admin_perform(const struct server *server, const char *action, json_t *arguments,
                      struct error *error)
{
    for (const struct action *row = actions; row < actions + COUNT_OF(actions); row++) {
        if (!text_equal(row->name, action))
            continue;
        struct arena arena = {0};
        struct field root = field_root(&arena, arguments, error);
        struct deed deed = {row->name, short_arguments(&arena, arguments)};
        json_t *answer = row->run(server, &root, row->logged ? &deed : NULL);

        if (answer && row->logged && server->analyst)
            log_note("{\"time\":\"%s\",\"action\":\"%s\",\"arguments\":%s}",
                     clock_format(&arena, time(NULL)), deed.name, deed.arguments);
        arena_free(&arena);
        return answer;
    }
    error_set(error, "the running server has no such action; restart it after an upgrade");
    return NULL;
}
