#include "agent/reporting/progress.h"

#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"

/* Plain lines go to logs, so they thin out as a job goes on: about 50 in the first hour. */
enum { TERMINAL_EVERY_MS = 100, PLAIN_EVERY_MS = 10 * 1000, PLAIN_LINES_PER_ELAPSED = 10 };

void progress_start(struct progress *progress, const char *noun, size_t total, int64_t deadline_ms)
{
    *progress = (struct progress){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .noun = noun,
        .total = total,
        .total_cost = (double)total,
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
    if (seconds < 90L * 60)
        return arena_printf(arena, "%ld min", (seconds + 30) / 60);
    return arena_printf(arena, "%.1f h", (double)seconds / 3600);
}

static void show(const struct progress *progress, int64_t now_ms)
{
    struct arena arena = {0};
    int64_t left_ms = (int64_t)((double)(now_ms - progress->started_ms) *
                                (progress->total_cost / progress->done_cost - 1));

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

static int64_t pause_ms(const struct progress *progress)
{
    int64_t thinned_ms = (progress->shown_ms - progress->started_ms) / PLAIN_LINES_PER_ELAPSED;

    if (progress->on_terminal)
        return TERMINAL_EVERY_MS;
    return thinned_ms > PLAIN_EVERY_MS ? thinned_ms : PLAIN_EVERY_MS;
}

void progress_step_costing(struct progress *progress, bool misbehaves, double cost)
{
    pthread_mutex_lock(&progress->lock);
    int64_t now_ms = clock_ms();
    progress->done++;
    progress->done_cost += cost;
    progress->misbehaving += misbehaves;
    if (progress->done < progress->total && now_ms - progress->shown_ms >= pause_ms(progress)) {
        progress->shown_ms = now_ms;
        show(progress, now_ms);
    }
    pthread_mutex_unlock(&progress->lock);
}

void progress_step(struct progress *progress, bool misbehaves)
{
    progress_step_costing(progress, misbehaves, 1);
}

void progress_add(struct progress *progress)
{
    pthread_mutex_lock(&progress->lock);
    progress->total++;
    progress->total_cost++;
    pthread_mutex_unlock(&progress->lock);
}

void progress_finish(struct progress *progress)
{
    if (progress->on_terminal)
        log_status("");
}
