/* Takes reports, and shows them. */
#include <inttypes.h>
#include <time.h>

#include "common/base/text.h"
#include "server/handlers/encode.h"
#include "server/handlers/handlers.h"

enum { PAGE_DEFAULT = 20, PAGE_MAX = 200, DIAGNOSES_SHOWN_MAX = 2000 };

static bool decode_body(struct request *request, struct report *report)
{
    json_t *json = request_json(request);
    bool ok =
        json && report_decode(request->arena, json, BATCH_RESULTS_MAX, report, &request->error);

    json_decref(json);
    return ok;
}

/* Adds the conflicting seqs to the problem, so that the agent can send the others again. */
static struct reply reply_conflict(int status, const struct receipt *receipt,
                                   const struct error *error)
{
    struct reply reply = reply_problem(status, error);
    json_t *problem = json_loadb(reply.body.data, reply.body.size, 0, NULL), *seqs = json_array();

    for (size_t i = 0; i < receipt->conflicts.count; i++)
        json_array_append_new(seqs, json_integer(receipt->conflicts.items[i]));
    json_object_set_new(problem, "conflicts", seqs);
    buffer_free(&reply.body);
    buffer_add_json(&reply.body, problem);
    return reply;
}

struct reply report_create(struct request *request)
{
    struct error *error = &request->error;
    struct receipt receipt;
    struct report report;

    if (!decode_body(request, &report))
        return reply_invalid(request);
    if (!store_ingest(request->server->store, request->arena, request->volunteer, &report, &receipt,
                      error)) {
        if (!*error->field)
            return reply_unavailable(error);
        if (text_equal(error->field, NEW_VALUES_FIELD))
            return reply_later(request, 429, DAY_S - time(NULL) % DAY_S);
        if (text_equal(error->field, LIFETIME_QUOTA_FIELD))
            return reply_problem(429, error);
        if (text_equal(error->field, REMOVED_REPORT_FIELD))
            return reply_conflict(410, &receipt, error);
        if (receipt.conflicts.count)
            return reply_conflict(409, &receipt, error);
        return reply_problem(text_equal(error->field, "Authorization") ? 401 : 409, error);
    }
    return reply_json(json_pack(
        "{s:s, s:s++, s:I, s:I, s:I, s:I}", "id", receipt.report, "permalink",
        request_origin(request), receipt.proposal ? "/proposals/" : "/reports/",
        receipt.proposal ? receipt.proposal : receipt.report, "stored", (json_int_t)receipt.stored,
        "repeated", (json_int_t)receipt.repeated, "unknown", (json_int_t)receipt.unknown,
        "orphaned_diagnoses", (json_int_t)receipt.orphaned_diagnoses));
}

static struct filter report_filter(const struct view *view, const struct report_record *report)
{
    struct filter filter = {.reach = REVISION_OLD};

    filter_set_report(view, &filter, report->row);
    return filter;
}

static json_t *encode_brief(const struct view *view, const struct report_record *report,
                            struct counts counts)
{
    return json_pack("{s:s, s:o, s:o, s:s?, s:s, s:s?, s:o, s:o}", "id", report->id, "received",
                     encode_time(view->arena, report->received), "updated",
                     encode_time(view->arena, report->updated), "agent", report->agent, "volunteer",
                     report->environment->input.volunteer_id, "source",
                     report->environment->input.source, "machine",
                     encode_machine(view->arena, report->environment->input.machine), "counts",
                     encode_counts(&counts));
}

struct reply report_list(struct request *request)
{
    const struct view *view = &request->view;
    int64_t before = INT64_MAX, limit = PAGE_DEFAULT;
    const char *volunteer = NULL;

    if (!parameter_text(request, "volunteer", &volunteer) ||
        !parameter_number(request, "cursor", 1, INT64_MAX, &before) ||
        !parameter_number(request, "limit", 1, PAGE_MAX, &limit))
        return reply_invalid(request);
    struct report_records reports = record_reports(view, volunteer, before, (size_t)limit + 1);
    bool more = reports.count > (size_t)limit;
    json_t *items = json_array();

    for (size_t i = 0; i < reports.count - more; i++) {
        struct filter filter = report_filter(view, &reports.items[i]);

        json_array_append_new(items, encode_brief(view, &reports.items[i],
                                                  count_all(view->arena, view->index, &filter)));
    }
    return reply_list(items,
                      more ? arena_printf(request->arena, "%" PRId64, reports.items[limit - 1].row)
                           : NULL);
}

static json_t *encode_toolchains(const struct view *view, const struct margins *margins)
{
    json_t *list = json_array();

    FOR_EACH_MEMBER (member, view->dictionary, DIMENSION_TOOLCHAIN)
        if (counts_total(&margins->of[DIMENSION_TOOLCHAIN][member->id]))
            json_array_append_new(list, toolchain_info_encode(member->input.toolchain));
    return list;
}

static json_t *encode_reproducers(const struct view *view, const struct margins *margins)
{
    const struct factor *factor = factor_find("reproducer");
    const struct vocabulary *ids = dictionary_vocabulary(view->dictionary, factor);
    const struct counts *by_term = count_terms(view->arena, view->index, margins, factor);
    json_t *list = json_array();

    for (size_t term = 0; term < ids->texts.count; term++)
        if (counts_total(&by_term[term]))
            json_array_append_new(
                list, encode_reproducer(view, reproducer_named(view, ids->texts.items[term], NULL),
                                        &by_term[term]));
    return list;
}

static json_t *encode_diagnoses(const struct view *view, struct diagnosis_records records)
{
    json_t *list = json_array();

    for (size_t i = 0; i < records.count; i++) {
        const struct member *const *members = records.items[i].members;

        if (!outcome_misbehaves(members[DIMENSION_OUTCOME]->id))
            continue;
        const struct reproducer *known =
            reproducer_named(view, members[DIMENSION_REVISION]->input.result->reproducer, NULL);
        json_array_append_new(
            list,
            json_pack("{s:o?, s:s?, s:s, s:o, s:s, s:o}", "catalogue",
                      known ? json_pack("{s:s, s:s, s:s?}", "title", known->title, "cause",
                                        cause_names[known->cause], "component",
                                        component_names[known->component])
                            : NULL,
                      "assembler",
                      tool_describe(view->arena,
                                    &members[DIMENSION_TOOLCHAIN]->input.toolchain->assembler),
                      "reproducer", members[DIMENSION_REVISION]->input.result->reproducer, "flags",
                      json_from_strlist(members[DIMENSION_BUILD]->input.result->flags), "compiler",
                      tool_describe(view->arena,
                                    &members[DIMENSION_TOOLCHAIN]->input.toolchain->compiler),
                      "diagnosis", diagnosis_encode(&records.items[i].diagnosis)));
    }
    return list;
}

struct reply report_show(struct request *request)
{
    const struct view *view = &request->view;
    const struct report_record *report = record_report(view, request->arguments[0]);
    bool brief = false;
    int64_t diagnoses_total;

    if (!parameter_switch(request, "brief", &brief))
        return reply_invalid(request);
    if (!report)
        return reply_missing(request, "report");
    struct filter filter = report_filter(view, report);
    struct margins margins =
        count_margins(view->arena, view->index, &filter,
                      DIMENSION_BIT(DIMENSION_REVISION) | DIMENSION_BIT(DIMENSION_TOOLCHAIN));
    struct counts known = {0};
    FOR_EACH_MEMBER (toolchain, view->dictionary, DIMENSION_TOOLCHAIN)
        counts_add(&known, &margins.of[DIMENSION_TOOLCHAIN][toolchain->id]);
    filter.reach = REVISION_UNKNOWN;
    struct counts all = count_all(view->arena, view->index, &filter);
    struct diagnosis_records diagnoses =
        record_report_diagnoses(view, report->row, !brief, DIAGNOSES_SHOWN_MAX, &diagnoses_total);
    json_t *json = encode_brief(view, report, known);

    json_object_update_new(json,
                           json_pack("{s:I, s:o, s:o*, s:o, s:I}", "uncounted",
                                     (json_int_t)counts_total(&all) - counts_total(&known),
                                     "toolchains", encode_toolchains(view, &margins), "reproducers",
                                     brief ? NULL : encode_reproducers(view, &margins), "diagnoses",
                                     encode_diagnoses(view, diagnoses), "diagnoses_total",
                                     (json_int_t)diagnoses_total));
    return reply_json(json);
}
