#include "server/guard/gate.h"

#include "common/base/clock.h"

struct gate_waiter {
    size_t weight;
    pthread_cond_t called;
    bool admitted;
    struct gate_waiter *next;
};

static void admit_waiters(struct gate *gate)
{
    for (; gate->first && gate->first->weight <= gate->room; gate->first = gate->first->next) {
        gate->room -= gate->first->weight;
        gate->first->admitted = true;
        pthread_cond_signal(&gate->first->called);
    }
}

/* With NULL, the end of the queue. */
static struct gate_waiter **link_to(struct gate *gate, const struct gate_waiter *waiter)
{
    struct gate_waiter **link = &gate->first;

    while (*link && *link != waiter)
        link = &(*link)->next;
    return link;
}

bool gate_enter(struct gate *gate, size_t weight, int64_t patience_ms)
{
    int64_t end_ms = clock_ms() + patience_ms;
    struct timespec end = {end_ms / 1000, end_ms % 1000 * 1000000};
    struct gate_waiter waiter = {weight};
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&waiter.called, &attributes);
    pthread_condattr_destroy(&attributes);

    pthread_mutex_lock(&gate->lock);
    *link_to(gate, NULL) = &waiter;
    admit_waiters(gate);
    while (!waiter.admitted && clock_ms() < end_ms)
        pthread_cond_timedwait(&waiter.called, &gate->lock, &end);
    if (!waiter.admitted) {
        *link_to(gate, &waiter) = waiter.next;
        admit_waiters(gate);
    }
    pthread_mutex_unlock(&gate->lock);
    pthread_cond_destroy(&waiter.called);
    return waiter.admitted;
}

void gate_leave(struct gate *gate, size_t weight)
{
    pthread_mutex_lock(&gate->lock);
    gate->room += weight;
    admit_waiters(gate);
    pthread_mutex_unlock(&gate->lock);
}
