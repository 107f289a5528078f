/* Batches on disk, until the server has acknowledged them.
 *
 *     outbox/TIME-ID/lock       held by the agent that fills or empties this queue
 *     outbox/TIME-ID/BATCH      a request's exact body, and so a report that `submit` can read
 *     rejected/TIME-ID-BATCH    one that the server refused, beside its reason in a .txt
 *
 * BATCH is NUMBER~MACHINE~REPORT~NEEDS.json. Each agent fills a queue of its own, and takes over
 * those of agents that have ended. Two that send one batch do no harm: a repeat counts once. */
#ifndef CULPRIT_CLIENT_OUTBOX_H
#define CULPRIT_CLIENT_OUTBOX_H

#include "agent/client/batch.h"

struct queue {
    const char *path;
    int lock;
};

struct queued_batch {
    const char *path;
    const char *machine, *report; /* the tags of their ids */
    const char *needs;            /* as in `struct batch` */
};

struct queued_batches {
    LIST(struct queued_batch) all;
};

/* What stands for an id in a batch's name. The id may be NULL. */
const char *outbox_tag(struct arena *arena, const char *id);

/* `folder` is the server's state folder, here and below. */
bool queue_create(struct arena *arena, const char *folder, struct queue *queue,
                  struct error *error);
/* Returns false if the queue's agent is still at work. */
bool queue_adopt(const char *path, struct queue *queue);
/* Lets other agents have it, or removes it if it is empty. */
void queue_release(const struct queue *queue);

/* Stores a batch of the report durably. Numbers give the order of sending. */
bool queue_add(const struct queue *queue, size_t number, const struct report *report,
               const struct batch *batch, struct error *error);
/* In the order of sending. */
struct queued_batches queue_list(struct arena *arena, const char *path);

/* The path of every queue, oldest first. */
struct strlist outbox_queues(struct arena *arena, const char *folder);

/* Moves a batch out of the others' way. Returns its new path, or NULL. */
const char *outbox_set_aside(struct arena *arena, const char *folder,
                             const struct queued_batch *batch, const char *reason,
                             struct error *error);

/* Removes one machine's waiting and rejected batches, or with NULL all. Returns how many. */
size_t outbox_drop(struct arena *arena, const char *folder, const char *machine);

#endif
