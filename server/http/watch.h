/* Ends connections that take too long, and makes room for new ones.
 *
 * libmicrohttpd counts only idleness, so a byte a second would live for ever, and at its limit on
 * connections it leaves new clients hanging. Everything here is safe from any thread. */
#ifndef CULPRIT_HTTP_WATCH_H
#define CULPRIT_HTTP_WATCH_H

#include <stdatomic.h>

#include "common/base/error.h"

enum phase {
    PHASE_IDLE,    /* until a request's first line has come */
    PHASE_READING, /* its headers and body */
    PHASE_WORKING, /* the server's own time, which never counts against a client */
    PHASE_SENDING,
};

struct watched {
    int fd;
    bool surplus; /* there was no room for it, so it has a moment in which to be told */

    _Atomic enum phase phase;
    _Atomic int64_t since_ms;
    bool cut;
    struct watched *next, **link;
};

struct watch;

/* Each phase may last `phase_ms`. */
struct watch *watch_start(size_t connections_max, int64_t phase_ms, struct error *error);
void watch_stop(struct watch *watch);

/* Past the limit, it ends the connection that has stalled longest, if any has for a second. */
void watch_add(struct watch *watch, struct watched *connection, int fd);
/* Call it before the descriptor is closed. */
void watch_remove(struct watch *watch, struct watched *connection);

/* Starts a phase, or the same one anew. */
void watch_phase(struct watched *connection, enum phase phase);

/* These two go around the server's work in the middle of a phase, and stop its clock. */
int64_t watch_pause(struct watched *connection);
void watch_resume(struct watched *connection, enum phase phase, int64_t paused_ms);

#endif
