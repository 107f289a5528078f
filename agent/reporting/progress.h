/* Shows how much of a job is done: one changing line on a terminal, plain lines elsewhere. */
#ifndef CULPRIT_REPORTING_PROGRESS_H
#define CULPRIT_REPORTING_PROGRESS_H

#include <pthread.h>

#include "common/base/arena.h"

struct progress {
    pthread_mutex_t lock;
    const char *noun;
    size_t total, done, misbehaving;
    double total_cost, done_cost; /* of which the time left is estimated; at first, the counts */
    int64_t started_ms, shown_ms, deadline_ms;
    bool on_terminal;
};

/* `noun` is what is counted, such as "results". The time left is capped at `deadline_ms`. */
void progress_start(struct progress *progress, const char *noun, size_t total, int64_t deadline_ms);
/* Safe from any thread. */
void progress_step(struct progress *progress, bool misbehaves);
/* The same where steps differ in size, once `total_cost` has been set. */
void progress_step_costing(struct progress *progress, bool misbehaves, double cost);
/* Makes the job one step longer. Safe from any thread. */
void progress_add(struct progress *progress);
void progress_finish(struct progress *progress);

#endif
