/* The socket beside a database. Each side sends one JSON document, and then ends its half. */
#ifndef CULPRIT_ADMIN_SOCKET_H
#define CULPRIT_ADMIN_SOCKET_H

#include "common/base/fields.h"

char *socket_path(struct arena *arena, const char *database);

/* These two return a descriptor, or -1 with errno set. */
int socket_listen(const char *path);
int socket_connect(const char *path);

/* Takes over the JSON. */
bool socket_send(int fd, json_t *json, struct error *error);
json_t *socket_receive(int fd, struct error *error);

#endif
