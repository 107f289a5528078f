/* Checking, copying and putting back a database file. The first two only read, through a
 * connection of their own, so they work the same while a server runs. */
#ifndef CULPRIT_STORE_UPKEEP_H
#define CULPRIT_STORE_UPKEEP_H

#include "common/base/error.h"
#include "common/base/strlist.h"

/* Adds a line to `faults` for each that it finds. Returns false if it could not look at all. */
bool upkeep_verify(struct arena *arena, const char *path, struct strlist *faults,
                   struct error *error);

/* Writes the database as it is at one moment. The copy appears whole or not at all, and never in
 * place of another file. */
bool upkeep_backup(struct arena *arena, const char *path, const char *copy, struct error *error);

/* Puts a copy of a sound backup at `path`, which no server may be using. A database that was there
 * gets the name `*kept`, which is otherwise NULL. */
bool upkeep_restore(struct arena *arena, const char *backup, const char *path, const char **kept,
                    struct error *error);

#endif
