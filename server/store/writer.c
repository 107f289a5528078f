/* Group commit. The thread that finds nobody writing takes every waiting job, its own among them,
 * so that one sync of the disk serves them all. */
#include <time.h>

#include "common/base/log.h"
#include "server/store/private.h"

/* Cuts from the queue the jobs that can share a commit. */
static struct job *take_group(struct store *store)
{
    struct job *first = store->queue, *last = first;

    while (!first->alone && last->next && !last->next->alone)
        last = last->next;
    store->queue = last->next;
    if (!store->queue)
        store->queue_end = &store->queue;
    last->next = NULL;
    return first;
}

/* A job that refuses is undone by itself. An error of the database fails the whole group. */
static bool commit_group(struct store *store, struct job *group, struct error *error)
{
    struct database *db = store->writer;

    sql_script(db, "BEGIN IMMEDIATE");
    for (struct job *job = group; job && !database_failed(db); job = job->next) {
        sql_script(db, "SAVEPOINT job");
        job->succeeded = !job->write || job->write(store, db, job->context, job->error);
        if (job->succeeded && job->deed)
            sql_change(db, "INSERT INTO action (time, name, arguments) VALUES (?1, ?2, ?3)",
                       BIND(NUMBER(time(NULL)), TEXT(job->deed->name), TEXT(job->deed->arguments)));
        sql_script(db, job->succeeded ? "RELEASE job" : "ROLLBACK TO job; RELEASE job");
    }
    store->commit_failed = !sql_commit(db, error);
    return !store->commit_failed;
}

static bool update_index(struct store *store, const struct job *group, struct error *error)
{
    pthread_rwlock_wrlock(&store->index_lock);
    for (const struct job *job = group; job; job = job->next)
        if (job->succeeded && job->mirror)
            job->mirror(&store->index, job->context);
    store->behind = !mirror_catch_up(store, error);
    store_note_change(store);
    pthread_rwlock_unlock(&store->index_lock);
    return !store->behind;
}

static void run_group(struct store *store, struct job *group)
{
    struct error error;

    if ((store->behind && !update_index(store, NULL, &error)) ||
        !commit_group(store, group, &error)) {
        for (struct job *job = group; job; job = job->next) {
            job->succeeded = false;
            *job->error = error;
        }
        return;
    }
    /* The jobs are durable, so they have succeeded whatever happens now. */
    if (!update_index(store, group, &error))
        log_error("the index is behind the database: %s", error.message);
    if (group->erases)
        sql_script(store->writer, "PRAGMA wal_checkpoint(TRUNCATE)");
    if (!database_ok(store->writer, &error))
        log_error("cannot empty the write-ahead log: %s", error.message);
}

bool store_run(struct store *store, struct job job, struct error *error)
{
    job.error = error;
    pthread_mutex_lock(&store->queue_lock);
    *store->queue_end = &job;
    store->queue_end = &job.next;
    while (!job.done) {
        if (store->writing) {
            pthread_cond_wait(&store->queue_moved, &store->queue_lock);
            continue;
        }
        struct job *group = take_group(store);
        store->writing = true;
        pthread_mutex_unlock(&store->queue_lock);
        run_group(store, group);
        pthread_mutex_lock(&store->queue_lock);
        store->writing = false;
        for (; group; group = group->next)
            group->done = true;
        pthread_cond_broadcast(&store->queue_moved);
    }
    pthread_mutex_unlock(&store->queue_lock);
    return job.succeeded;
}
