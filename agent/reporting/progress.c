#include "agent/reporting/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { TERMINAL_EVERY_MS = 100, PLAIN_EVERY_MS = 10 * 1000 };

void progress_start(struct progress *progress, const char *noun, size_t total, int64_t deadline_ms)
{
    *progress = (struct progress){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .noun = noun,
        .total = total,
        .started_ms = clock_ms(),
        .shown_ms = clock_ms(),
        .deadline_ms = deadline_ms,
        .on_terminal = isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb"),
    };
}

static const char *rough_time(struct arena *arena, int64_t ms)
{
    long seconds = ms < 1000 ? 1 : (long)(ms / 1000);

    if (seconds < 90)
        return arena_printf(arena, "%ld s", seconds);
    return arena_printf(arena, "%ld min", (seconds + 30) / 60);
}

static void show(const struct progress *progress, int64_t now_ms)
{
    struct arena arena = {0};
    int64_t left_ms = (now_ms - progress->started_ms) *
                      (int64_t)(progress->total - progress->done) / (int64_t)progress->done;

    if (left_ms > progress->deadline_ms - now_ms)
        left_ms = progress->deadline_ms - now_ms;
    const char *line = arena_printf(
        &arena, "%zu of %zu %s%s, about %s left", progress->done, progress->total, progress->noun,
        progress->misbehaving ? arena_printf(&arena, " (%zu misbehave)", progress->misbehaving)
                              : "",
        rough_time(&arena, left_ms));
    if (progress->on_terminal)
        log_status(line);
    else
        log_note("%s", line);
    arena_free(&arena);
}

void progress_step(struct progress *progress, bool misbehaves)
{
    pthread_mutex_lock(&progress->lock);
    int64_t now_ms = clock_ms();
    progress->done++;
    progress->misbehaving += misbehaves;
    if (progress->done < progress->total &&
        now_ms - progress->shown_ms >=
            (progress->on_terminal ? TERMINAL_EVERY_MS : PLAIN_EVERY_MS)) {
        progress->shown_ms = now_ms;
        show(progress, now_ms);
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_finish(struct progress *progress)
{
    if (progress->on_terminal)
        log_status("");
}
