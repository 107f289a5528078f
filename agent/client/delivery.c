/* The thread that runs the courier beside a run, and decides when to try again or give up. */
#include "agent/client/delivery.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>

#include "agent/client/courier.h"
#include "agent/client/volunteer.h"
#include "agent/process/process.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum {
    PATIENCE_MS_DEFAULT = 30 * 1000,
    CANCELLED_PATIENCE_MS = 2000, /* a batch system's SIGKILL follows its SIGTERM */
    LAST_TRIES_MAX = 5,           /* failures in a row, once the run is over */
    NAP_MS = 20,
};

const struct command_option delivery_options[] = {
    CONNECTION_OPTIONS,
    {"yes", NULL, "agree to publish the results, without being asked"},
    {"dry-run", NULL, "print exactly what would be sent, and send nothing"},
    {"patience", "TIME", "at the end, how long to wait for a server that takes nothing (30s)"},
    {0},
};

struct delivery {
    struct arena arena; /* the caller's thread's; the courier has its own */
    struct batcher batcher;
    const struct report *adding;
    json_t *preview; /* in a dry run, the reports by id; otherwise NULL */
    struct strlist conditional;
    struct strlist waiting; /* in a dry run, the queues that earlier runs left */

    struct courier courier;
    pthread_t thread;
    bool running;
    int64_t patience_ms;
    _Atomic size_t added;
    atomic_bool draining;

    /* The thread's, until it is joined. */
    size_t settled_seen;
    int64_t waiting_since_ms, cancelled_ms;
    struct error trouble;
};

bool delivery_wanted(const struct settings *settings)
{
    return setting_text(settings, "server") || setting_switch(settings, "dry-run");
}

/* Patience runs from the end of the run, and anew from each batch that the server takes. */
static int64_t patience_left_ms(struct delivery *delivery)
{
    int64_t now_ms = clock_ms();

    if (!delivery->draining || !delivery->waiting_since_ms ||
        delivery->settled_seen != delivery->courier.settled) {
        delivery->waiting_since_ms = now_ms;
        delivery->settled_seen = delivery->courier.settled;
    }
    if (!delivery->draining)
        return INT64_MAX;
    if (!process_cancelled())
        return delivery->waiting_since_ms + delivery->patience_ms - now_ms;
    if (!delivery->cancelled_ms)
        delivery->cancelled_ms = now_ms;
    return delivery->cancelled_ms + CANCELLED_PATIENCE_MS - now_ms;
}

static bool out_of_patience(void *delivery)
{
    return patience_left_ms(delivery) <= 0;
}

static void nap(void)
{
    nanosleep(&(struct timespec){.tv_nsec = NAP_MS * 1000000L}, NULL);
}

/* Waits before the next round. Returns false if there is to be none. */
static bool wait_to_retry(struct delivery *delivery, int *failures, bool was_draining,
                          int64_t retry_after_ms)
{
    int64_t start_ms = clock_ms(), delay_ms = retry_delay_ms(++*failures, retry_after_ms);

    /* A server that says when to come back is alive, so only time limits the tries then. */
    if (was_draining && *failures >= LAST_TRIES_MAX && !retry_after_ms)
        return false;
    for (;; nap()) {
        if (!was_draining && delivery->draining) {
            was_draining = true;
            *failures = 0;
            delay_ms = retry_after_ms;
        }
        int64_t left_ms = start_ms + delay_ms - clock_ms();
        if (patience_left_ms(delivery) <= (left_ms > 0 ? left_ms : 0))
            return false;
        if (left_ms <= 0)
            return true;
    }
}

static void *deliver(void *context)
{
    struct delivery *delivery = context;
    struct courier *courier = &delivery->courier;
    int failures = 0;

    for (;;) {
        struct arena arena = {0};
        bool draining = delivery->draining;
        size_t added = delivery->added, settled = courier->settled;
        struct reply reply = courier_round(courier, &arena);

        error_set(&delivery->trouble, "%s", reply.kind == REPLY_OK ? "" : reply.reason);
        arena_free(&arena);
        if (reply.kind == REPLY_OK || courier->settled != settled)
            failures = 0;
        if (reply.kind == REPLY_LATER) {
            if (!wait_to_retry(delivery, &failures, draining, reply.retry_after_ms))
                return NULL;
        } else if (reply.kind == REPLY_BLOCKED || draining) {
            return NULL;
        }
        while (reply.kind == REPLY_OK && !delivery->draining && delivery->added == added)
            nap();
    }
}

static bool start_courier(struct delivery *delivery, const struct settings *settings,
                          struct error *error)
{
    struct courier *courier = &delivery->courier;
    struct connection *connection = &courier->connection;

    if (!setting_duration(settings, "patience", &delivery->patience_ms, error) ||
        !volunteer_given_token(settings, &courier->token, error) ||
        !connection_open(connection, settings, error) ||
        !volunteer_consent(connection, settings, error))
        return false;
    courier->keeps_token = courier->token != NULL;
    courier->leftovers = outbox_queues(&courier->arena, connection->folder);
    connection->give_up = out_of_patience;
    connection->context = delivery;
    if (!queue_create(&courier->arena, connection->folder, &courier->own, error))
        return false;
    delivery->running = pthread_create(&delivery->thread, NULL, deliver, delivery) == 0;
    if (!delivery->running)
        queue_release(&courier->own);
    return delivery->running || error_set(error, "cannot start a thread to send the results");
}

static void start_preview(struct delivery *delivery, const struct settings *settings)
{
    struct connection *connection = &delivery->courier.connection;
    struct error unusable;

    delivery->preview = json_object();
    if (connection_open(connection, settings, &unusable))
        delivery->waiting = outbox_queues(&delivery->arena, connection->folder);
    else if (setting_text(settings, "server"))
        log_note("Nothing could be sent: %s.", unusable.message);
}

static void delivery_free(struct delivery *delivery)
{
    connection_close(&delivery->courier.connection);
    json_decref(delivery->preview);
    arena_free(&delivery->courier.arena);
    arena_free(&delivery->arena);
}

struct delivery *delivery_start(const struct settings *settings, const struct catalogue *catalogue,
                                const struct machine *machine, struct error *error)
{
    struct delivery *delivery = ARENA_NEW(settings->arena, struct delivery);

    if (machine && machine->label)
        log_note("This machine's public label is \"%s\".", machine->label);
    delivery->batcher = (struct batcher){.arena = &delivery->arena, .catalogue = catalogue};
    delivery->patience_ms = PATIENCE_MS_DEFAULT;
    if (setting_switch(settings, "dry-run"))
        start_preview(delivery, settings);
    if (delivery->preview || start_courier(delivery, settings, error))
        return delivery;
    delivery_free(delivery);
    return NULL;
}

static bool store_batch(void *context, const struct batch *batch, struct error *error)
{
    struct delivery *delivery = context;

    if (!queue_add(&delivery->courier.own, delivery->added, delivery->adding, batch, error))
        return false;
    delivery->added++;
    return true;
}

/* Joins the very bodies that would be sent into one document for each report. */
static bool preview_batch(void *context, const struct batch *batch, struct error *error)
{
    struct delivery *delivery = context;
    json_t *json = json_loads(batch->body, 0, NULL);
    const char *id = json_string_value(json_object_get(json, "id"));

    if (!id) {
        json_decref(json);
        return error_set(error, "a batch is not a report");
    }
    json_t *report = json_object_get(delivery->preview, id);
    if (batch->needs && !strlist_has(delivery->conditional, batch->needs)) {
        strlist_add(&delivery->arena, &delivery->conditional,
                    arena_strdup(&delivery->arena, batch->needs));
        log_note("The results of %s would go only to a server that has it.", batch->needs);
    }
    if (report) {
        json_object_set(report, "toolchains", json_object_get(json, "toolchains"));
        json_array_extend(json_object_get(report, "results"), json_object_get(json, "results"));
        json_array_extend(json_object_get(report, "diagnoses"), json_object_get(json, "diagnoses"));
    } else {
        json_object_set(delivery->preview, id, json);
    }
    json_decref(json);
    return true;
}

bool delivery_add(struct delivery *delivery, const struct report *batch, struct error *error)
{
    delivery->adding = batch;
    return batcher_cut(&delivery->batcher, batch, delivery->preview ? preview_batch : store_batch,
                       delivery, error);
}

bool delivery_drain(struct delivery *delivery)
{
    struct courier *courier = &delivery->courier;

    if (delivery->preview)
        return true;
    delivery->draining = true;
    if (delivery->running)
        pthread_join(delivery->thread, NULL);
    delivery->running = false;
    return !courier->rejected && !queue_list(&delivery->arena, courier->own.path).all.count;
}

const char *delivery_permalink(struct delivery *delivery, struct arena *arena,
                               const char *report_id)
{
    return arena_strdup(arena,
                        map_get(&delivery->courier.permalinks, outbox_tag(arena, report_id)));
}

static void say_what_stays(struct delivery *delivery)
{
    const struct courier *courier = &delivery->courier;
    size_t count = queue_list(&delivery->arena, courier->own.path).all.count;

    for (size_t i = 0; i < courier->leftovers.count; i++)
        count += queue_list(&delivery->arena, courier->leftovers.items[i]).all.count;
    if (count)
        log_note("Could not send to %s: %s\n%zu %s in %s/outbox, for the next 'run' or 'submit' "
                 "to this server.",
                 courier->connection.url, delivery->trouble.message, count,
                 count == 1 ? "batch waits" : "batches wait", courier->connection.folder);
}

/* Prints the reports gathered so far, and returns how many. */
static size_t preview_flush(struct delivery *delivery)
{
    size_t count = json_object_size(delivery->preview);
    const char *id;
    json_t *report;

    json_object_foreach (delivery->preview, id, report) {
        json_dumpf(report, stdout, JSON_INDENT(2));
        putchar('\n');
    }
    json_object_clear(delivery->preview);
    return count;
}

static void preview_queue(struct delivery *delivery, const char *path)
{
    struct queued_batches batches = queue_list(&delivery->arena, path);

    if (batches.all.count)
        log_note("What an earlier run left in %s would be sent too.", path);
    for (size_t i = 0; i < batches.all.count; i++) {
        const struct queued_batch *queued = &batches.all.items[i];
        struct arena arena = {0};
        struct error error;
        struct file file;

        if (!file_read(&arena, queued->path, BATCH_BYTES_MAX, &file, &error) ||
            !preview_batch(delivery, &(struct batch){file.data, queued->needs}, &error))
            log_error("cannot show %s: %s", queued->path, error.message);
        arena_free(&arena);
    }
}

static void print_preview(struct delivery *delivery)
{
    size_t printed = preview_flush(delivery);

    for (size_t i = 0; i < delivery->waiting.count; i++) {
        preview_queue(delivery, delivery->waiting.items[i]);
        printed += preview_flush(delivery);
    }
    if (!printed)
        log_note("There are no results to send.");
}

const char *delivery_finish(struct delivery *delivery, struct arena *arena, const char *report_id)
{
    delivery_drain(delivery);
    if (delivery->preview) {
        print_preview(delivery);
    } else {
        say_what_stays(delivery);
        queue_release(&delivery->courier.own);
    }
    const char *permalink = delivery_permalink(delivery, arena, report_id);
    delivery_free(delivery);
    return permalink;
}
