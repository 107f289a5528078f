/* Gives out tokens, and forgets their holders. */
#include "server/findings/analyst.h"
#include "server/handlers/handlers.h"

struct reply volunteer_create(struct request *request)
{
    struct registration registration;

    if (!store_register(request->server->store, request->arena, &registration, &request->error))
        return reply_unavailable(&request->error);
    struct reply reply = reply_json(
        json_pack("{s:s, s:s}", "token", registration.token, "volunteer", registration.public_id));
    reply.status = 201;
    return reply;
}

struct reply volunteer_forget(struct request *request)
{
    /* NULL on the route for the whole volunteer. */
    const char *machine = request->arguments[0];
    int64_t deleted;

    if (!store_forget(request->server->store, request->volunteer, machine, &deleted,
                      &request->error))
        return reply_unavailable(&request->error);
    if (deleted)
        analyst_catch_up(request->server->analyst);
    return reply_json(json_pack("{s:I}", "deleted", (json_int_t)deleted));
}
