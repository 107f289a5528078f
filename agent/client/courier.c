#include "agent/client/courier.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "agent/client/volunteer.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { PERMALINK_BYTES_MAX = 1000 };

static const struct reply settled = {.kind = REPLY_OK};

static struct reply unsettled(struct reply reply)
{
    json_decref(reply.json);
    reply.json = NULL;
    if (reply.kind != REPLY_LATER)
        reply.kind = REPLY_BLOCKED;
    return reply;
}

/* Whether any `revision` member, at any depth, has this value. */
static bool names_revision(json_t *json, const char *revision)
{
    const char *key;
    json_t *member;
    size_t index;

    if (text_equal(json_string_value(json_object_get(json, "revision")), revision))
        return true;
    json_object_foreach (json, key, member) {
        if (names_revision(member, revision))
            return true;
    }
    json_array_foreach (json, index, member) {
        if (names_revision(member, revision))
            return true;
    }
    return false;
}

/* Asks, once, whether the server has a "REPRODUCER@REVISION". */
static struct reply server_has(struct courier *courier, struct arena *arena, const char *needs,
                               bool *has)
{
    if (!map_get(&courier->verdicts, needs)) {
        char *revision = arena_strdup(arena, needs);
        const char *id = strsep(&revision, "@");
        struct request request = {"GET", arena_printf(arena, "/reproducers/%s", id)};
        struct reply reply = connection_request(&courier->connection, arena, &request);

        if (!reply.json || (reply.kind != REPLY_OK && reply.kind != REPLY_NOT_FOUND))
            return unsettled(reply);
        bool found = reply.kind == REPLY_OK && revision && names_revision(reply.json, revision);
        json_decref(reply.json);
        map_put(&courier->arena, &courier->verdicts, needs, found ? "yes" : "no");
        if (!found)
            log_note("The results of %s are not sent: it is not built in, and the server does not "
                     "have this revision of it.",
                     id);
    }
    *has = text_equal(map_get(&courier->verdicts, needs), "yes");
    return settled;
}

static struct reply post(struct courier *courier, struct arena *arena, const char *body)
{
    struct request request = {"POST", "/reports", .body = body};
    const char *refused = NULL;

    for (;;) {
        if (!courier->token || refused) {
            struct reply reply =
                volunteer_token(&courier->connection, &courier->arena, refused, &courier->token);

            if (reply.kind != REPLY_OK)
                return reply;
            courier->keeps_token = refused != NULL;
        }
        request.token = courier->token;
        struct reply reply = connection_request(&courier->connection, arena, &request);
        if (reply.kind != REPLY_UNAUTHORIZED || courier->keeps_token)
            return reply;
        json_decref(reply.json);
        refused = courier->token;
    }
}

static struct reply set_aside(struct courier *courier, struct arena *arena,
                              const struct queued_batch *batch, const char *reason)
{
    struct error error;
    const char *path = outbox_set_aside(arena, courier->connection.folder, batch, reason, &error);

    if (!path)
        return (struct reply){.kind = REPLY_BLOCKED, .reason = arena_strdup(arena, error.message)};
    log_note("The server rejected a batch: %s\nIt is set aside as %s", reason, path);
    courier->rejected += text_starts(batch->path, courier->own.path);
    return settled;
}

static struct reply upload(struct courier *courier, struct arena *arena,
                           const struct queued_batch *batch)
{
    const struct connection *connection = &courier->connection;
    struct error error;
    struct file file;

    /* One that is gone was forgotten, or sent by another agent. */
    if (!file_read(arena, batch->path, BATCH_BYTES_MAX, &file, &error))
        return errno == ENOENT ? settled : set_aside(courier, arena, batch, error.message);
    struct reply reply = post(courier, arena, file.data);
    if (reply.kind == REPLY_REJECTED) {
        json_decref(reply.json);
        return set_aside(courier, arena, batch, reply.reason);
    }
    /* A login page answers 200 too. Only a permalink shows that the batch is stored. */
    const char *link = json_string_value(json_object_get(reply.json, "permalink"));
    if (reply.kind != REPLY_OK || !link)
        return unsettled(reply);
    map_put(&courier->arena, &courier->permalinks, batch->report,
            arena_printf(&courier->arena, "%s%s", *link == '/' ? connection->url : "",
                         text_from_output(arena, link, PERMALINK_BYTES_MAX)));
    json_decref(reply.json);
    unlink(batch->path);
    return settled;
}

static struct reply send_batch(struct courier *courier, struct arena *arena,
                               const struct queued_batch *batch)
{
    bool welcome = true;
    struct reply reply =
        batch->needs ? server_has(courier, arena, batch->needs, &welcome) : settled;

    if (reply.kind == REPLY_OK && welcome)
        return upload(courier, arena, batch);
    if (reply.kind == REPLY_OK)
        unlink(batch->path);
    return reply;
}

/* Stops at the first failure, since a diagnosis must not arrive before its result. */
static struct reply send_queue(struct courier *courier, struct arena *arena, const char *path)
{
    struct queued_batches batches = queue_list(arena, path);
    struct reply reply = settled;

    for (size_t i = 0; i < batches.all.count && reply.kind == REPLY_OK; i++) {
        struct arena scratch = {0};

        reply = send_batch(courier, &scratch, &batches.all.items[i]);
        reply.reason = arena_strdup(arena, reply.reason);
        courier->settled += reply.kind == REPLY_OK;
        arena_free(&scratch);
    }
    return reply;
}

/* An internal error may be this one batch's doing, so it must not hold up other queues. */
static bool others_may_pass(struct reply reply)
{
    return reply.kind == REPLY_OK || (reply.status == 500 && !reply.retry_after_ms);
}

struct reply courier_round(struct courier *courier, struct arena *arena)
{
    struct reply worst = send_queue(courier, arena, courier->own.path);
    struct strlist *leftovers = &courier->leftovers;
    size_t kept = 0;

    for (size_t i = 0; i < leftovers->count; i++) {
        struct reply reply = worst;
        struct queue queue;

        if (others_may_pass(worst)) {
            if (!queue_adopt(leftovers->items[i], &queue))
                continue;
            reply = send_queue(courier, arena, queue.path);
            queue_release(&queue);
        }
        if (reply.kind != REPLY_OK) {
            leftovers->items[kept++] = leftovers->items[i];
            worst = reply;
        }
    }
    leftovers->count = kept;
    return worst;
}
