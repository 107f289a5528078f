/* Makes a new database, or brings an older one up to date. */
#ifndef CULPRIT_STORE_SCHEMA_H
#define CULPRIT_STORE_SCHEMA_H

#include "server/store/sql.h"

/* Its version is one more than the number of its steps. */
struct schema {
    const char *whole;        /* makes the newest version from nothing */
    const char *const *steps; /* the first turns version 1 into 2; ends with NULL */
};

/* schema.sql, and the steps that lead to it. */
struct schema schema_current(void);

/* Fails the connection unless the database is Culprit's, and no newer than the schema. */
void schema_check(struct database *db, struct schema schema);

/* Applies all missing steps or none. Refuses, untouched, a database that is newer or is another
 * program's. */
bool schema_apply(struct database *db, struct schema schema, struct error *error);

#endif
