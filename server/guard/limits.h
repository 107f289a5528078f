/* The limits that an operator can set. docs/operating.md lists them. */
#ifndef CULPRIT_GUARD_LIMITS_H
#define CULPRIT_GUARD_LIMITS_H

#include "common/base/command.h"
#include "server/guard/address.h"

struct limits {
    /* For these four, 0 means no limit. */
    int64_t address_requests, token_requests; /* a minute */
    int64_t registrations;                    /* an hour, from one address */
    int64_t new_values;                       /* a day, from one volunteer */

    int64_t connections;
    int64_t request_ms, query_ms;
    struct networks proxies;
};

extern const struct command_option limit_options[];

bool limits_read(const struct settings *settings, struct limits *limits, struct error *error);

#endif
