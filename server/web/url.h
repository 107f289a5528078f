/* Takes URLs apart and puts them together. */
#ifndef CULPRIT_WEB_URL_H
#define CULPRIT_WEB_URL_H

#include "server/web/request.h"

/* Fills the request's `segments` and `parameters` from its target. The path is cut before it is
 * decoded, so %2F is a character and never a separator. A NUL or invalid UTF-8 is an error. */
bool url_parse(struct request *request, struct error *error);

char *url_encode(struct arena *arena, const char *text);

/* The query string that gives the filter's clauses. */
char *url_query_of(struct arena *arena, const struct filter *filter);

#endif
