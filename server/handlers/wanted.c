/* What the server lacks: as runs for one agent, and as open questions for anyone. */
#include "common/base/text.h"
#include "server/findings/analyst.h"
#include "server/findings/director.h"
#include "server/handlers/handlers.h"

/* It matches nobody, since no id has a space in it. */
#define NEWCOMER "a newcomer"

/* The view is open only while the store is read, so that choosing holds up no upload. */
static bool recall(struct request *request, const struct agent_offer *offer,
                   struct acquaintance *agent)
{
    struct view view;

    *agent = (struct acquaintance){offer->machine.id ? offer->machine.id : NEWCOMER,
                                   request->volunteer ? request->volunteer_id : NEWCOMER,
                                   request->trusted};
    if (!request->volunteer)
        return true;
    if (!view_open(&view, request->server->store, request->arena, &request->error))
        return false;
    director_recall(&view, agent);
    return view_close(&view, &request->error);
}

struct reply wanted_run_list(struct request *request)
{
    json_t *json = request_json(request);
    struct acquaintance agent;
    struct agent_offer offer;
    bool valid = json && offer_decode(request->arena, json, &offer, &request->error);

    json_decref(json);
    if (!valid)
        return reply_invalid(request);
    if (!recall(request, &offer, &agent))
        return reply_unavailable(&request->error);

    struct insights insights = analyst_insights(request->server->analyst, request->arena);
    struct wanted_runs runs = director_choose(request->arena, insights, &offer, &agent);
    json_t *items = json_array();
    for (size_t i = 0; i < runs.count; i++)
        json_array_append_new(items, wanted_run_encode(&runs.items[i]));
    insights_release(insights);
    return reply_list(items, NULL);
}

static const char *headline_of(const struct findings *findings, const char *id)
{
    for (size_t i = 0; i < findings->all.count; i++)
        if (text_equal(findings->all.items[i].id, id))
            return findings->all.items[i].headline;
    return "";
}

/* The command names no flags, since the agent asks the server for the runs themselves. */
static json_t *show_question(const struct request *request, const struct findings *findings,
                             const struct question *question)
{
    const struct reproducer *reproducer = findings->variant->reproducer;
    json_t *json = question_encode(findings->variant, question);

    json_set_text(json, "title", reproducer->title);
    json_set_text(json, "headline", headline_of(findings, question->finding));
    json_set_text(
        json, "command",
        text_for_shell(request->arena, STRLIST("culprit-agent", "run", "--server",
                                               request_origin(request), "--only", reproducer->id)));
    return json;
}

static void add_questions(const struct request *request, const struct insight *insight,
                          enum aim aim, json_t *items)
{
    for (size_t i = 0; i < insight->questions.count; i++)
        if (insight->questions.items[i].aim == aim)
            json_array_append_new(
                items, show_question(request, insight->findings, &insight->questions.items[i]));
}

struct reply question_list(struct request *request)
{
    struct strlist reproducers = parameter_list(request, "reproducer");
    int only = -1;

    if (!parameter_choice(request, "aim", aim_names, AIM_COUNT, &only))
        return reply_invalid(request);

    struct insights insights = analyst_insights(request->server->analyst, request->arena);
    json_t *items = json_array();
    for (int aim = 0; aim < AIM_COUNT; aim++)
        for (size_t i = 0; (only < 0 || aim == only) && i < insights.count; i++)
            if (!reproducers.count ||
                strlist_has(reproducers, insights.items[i]->findings->variant->reproducer->id))
                add_questions(request, insights.items[i], aim, items);
    insights_release(insights);
    return reply_list(items, NULL);
}
