/* A server with some results and findings in it, and no socket. */
#ifndef CULPRIT_FUZZ_SERVER_H
#define CULPRIT_FUZZ_SERVER_H

#include "server/web/request.h"
#include "tests/fuzz/support/fuzz.h"

/* Runs the request through the dispatcher and the real handlers. The reply must be no 5xx, have its
 * markup escaped, and be problem JSON if it is a 400. The caller frees it. */
struct reply fuzz_answer(struct request *request, const char *body);

#endif
