/* Lets threads in, in the order in which they came, while their weights fit a capacity. */
#ifndef CULPRIT_GUARD_GATE_H
#define CULPRIT_GUARD_GATE_H

#include <pthread.h>

#include "common/base/arena.h"

struct gate {
    pthread_mutex_t lock;
    size_t room;
    struct gate_waiter *first;
};

#define GATE_OF(capacity) ((struct gate){PTHREAD_MUTEX_INITIALIZER, (capacity)})

/* Returns false if its turn has not come in time. */
bool gate_enter(struct gate *gate, size_t weight, int64_t patience_ms);
void gate_leave(struct gate *gate, size_t weight);

#endif
