#include "server/http/watch.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "common/base/clock.h"

enum { TICK_MS = 100, STALLED_MS = 1000, SURPLUS_MS = 2000 };

struct watch {
    size_t connections_max;
    int64_t phase_ms;
    pthread_t thread;
    atomic_bool stopping;

    pthread_mutex_t lock; /* for what follows, and each connection's `cut` and links */
    struct watched *first;
    size_t count; /* of those that are neither cut nor surplus */
};

/* The connection's own thread then finds it closed, and cleans up. */
static void cut(struct watch *watch, struct watched *connection)
{
    shutdown(connection->fd, SHUT_RDWR);
    connection->cut = true;
    watch->count -= !connection->surplus;
}

static int64_t stalled_ms(const struct watched *connection, int64_t now_ms)
{
    if (connection->cut || connection->phase == PHASE_WORKING)
        return 0;
    return now_ms - connection->since_ms;
}

static void *cut_overdue(void *context)
{
    struct watch *watch = context;

    while (!watch->stopping) {
        int64_t now_ms = clock_ms();

        pthread_mutex_lock(&watch->lock);
        for (struct watched *next = watch->first; next; next = next->next)
            if (stalled_ms(next, now_ms) > (next->surplus ? SURPLUS_MS : watch->phase_ms))
                cut(watch, next);
        pthread_mutex_unlock(&watch->lock);
        nanosleep(&(struct timespec){.tv_nsec = TICK_MS * 1000000L}, NULL);
    }
    return NULL;
}

struct watch *watch_start(size_t connections_max, int64_t phase_ms, struct error *error)
{
    struct watch *watch = must_realloc(NULL, sizeof *watch);

    *watch = (struct watch){connections_max, phase_ms, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (pthread_create(&watch->thread, NULL, cut_overdue, watch) == 0)
        return watch;
    free(watch);
    error_set(error, "cannot start a thread");
    return NULL;
}

void watch_stop(struct watch *watch)
{
    watch->stopping = true;
    pthread_join(watch->thread, NULL);
    free(watch);
}

/* An idle connection goes before any that is in the middle of a request. */
static void make_room(struct watch *watch)
{
    int64_t now_ms = clock_ms(), worst = 0;
    struct watched *chosen = NULL;

    for (struct watched *next = watch->first; next; next = next->next) {
        int64_t stalled = stalled_ms(next, now_ms);
        int64_t score = stalled + (next->phase == PHASE_IDLE ? watch->phase_ms : 0);

        if (!next->surplus && stalled >= STALLED_MS && score > worst) {
            chosen = next;
            worst = score;
        }
    }
    if (chosen)
        cut(watch, chosen);
}

void watch_add(struct watch *watch, struct watched *connection, int fd)
{
    connection->fd = fd;
    watch_phase(connection, PHASE_IDLE);
    pthread_mutex_lock(&watch->lock);
    if (watch->count == watch->connections_max)
        make_room(watch);
    connection->surplus = watch->count == watch->connections_max;
    watch->count += !connection->surplus;
    connection->next = watch->first;
    connection->link = &watch->first;
    if (watch->first)
        watch->first->link = &connection->next;
    watch->first = connection;
    pthread_mutex_unlock(&watch->lock);
}

void watch_remove(struct watch *watch, struct watched *connection)
{
    pthread_mutex_lock(&watch->lock);
    watch->count -= !connection->cut && !connection->surplus;
    *connection->link = connection->next;
    if (connection->next)
        connection->next->link = connection->link;
    pthread_mutex_unlock(&watch->lock);
}

/* The time goes first, so that the new phase is never seen with the old one's. */
void watch_phase(struct watched *connection, enum phase phase)
{
    connection->since_ms = clock_ms();
    connection->phase = phase;
}

int64_t watch_pause(struct watched *connection)
{
    connection->phase = PHASE_WORKING;
    return clock_ms();
}

void watch_resume(struct watched *connection, enum phase phase, int64_t paused_ms)
{
    connection->since_ms += clock_ms() - paused_ms;
    connection->phase = phase;
}
