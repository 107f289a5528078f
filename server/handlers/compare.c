/* Two compilers side by side: the toolchain bugs that one has and the other has not. */
#include "server/affected/compare_toolchains.h"
#include "server/handlers/encode_verdicts.h"
#include "server/handlers/handlers.h"
#include "server/handlers/setup_question.h"
#include "server/handlers/suite_tests.h"
#include "server/index/deadline.h"

static const char *const change_names[BUG_CHANGES] = {"fixed",   "new",         "both",
                                                      "neither", "conditional", "untested"};

struct compared_bugs {
    const struct setup_evidence *from, *to;
    struct buffer lists[BUG_CHANGES];
    size_t totals[BUG_CHANGES];
};

static void add_bug(struct compared_bugs *comparison, const struct reproducer *reproducer)
{
    struct arena scratch = {0};
    struct setup_verdict from = verdict_decide(&scratch, comparison->from, reproducer);
    struct setup_verdict to = verdict_decide(&scratch, comparison->to, reproducer);
    enum bug_change change = compare_verdicts(&from, &to);
    struct buffer *list = &comparison->lists[change];

    verdict_confirm(&from);
    verdict_confirm(&to);
    buffer_add_text(list, comparison->totals[change]++ ? "," : "");
    buffer_add_json(list, json_pack("{s:s, s:s, s:s?, s:o, s:o}", "reproducer", reproducer->id,
                                    "title", reproducer->title, "component",
                                    component_names[reproducer->component], "from",
                                    encode_verdict(&scratch, &from), "to",
                                    encode_verdict(&scratch, &to)));
    arena_free(&scratch);
}

struct reply comparison_show(struct request *request)
{
    struct findings_reader findings = {request->server->updater, request->arena};
    struct reproducer_range curated = request->view.dictionary->curated;
    struct reply reply = {200, "application/json"};
    struct bounded_map *lines = request->server->lines;
    struct setup from, to;

    if (!setup_from_query(request, "from", &from) || !setup_from_query(request, "to", &to))
        return reply_invalid(request);
    struct compared_bugs comparison = {
        setup_evidence_gather(&request->view, &findings, lines, &from),
        setup_evidence_gather(&request->view, &findings, lines, &to)};
    for (size_t i = 0; i < curated.count && !deadline_passed(); i++)
        if (curated.items[i]->cause == CAUSE_TOOLCHAIN_BUG)
            add_bug(&comparison, curated.items[i]);
    json_t *suites = encode_suites_compared(comparison.from, comparison.to);
    findings_reader_close(&findings);

    size_t both_ran = 0;
    buffer_add_text(&reply.body, "{");
    for (int change = 0; change < BUG_CHANGES; change++) {
        struct buffer *list = &comparison.lists[change];

        buffer_printf(&reply.body, "\"%s\":[%s],", change_names[change],
                      list->size ? list->data : "");
        buffer_free(list);
        both_ran += change <= BUG_IN_NEITHER ? comparison.totals[change] : 0;
    }
    buffer_add_members(&reply.body,
                       json_pack("{s:I, s:o, s:o, s:o}", "both_ran", (json_int_t)both_ran, "suites",
                                 suites, "from", encode_setup(comparison.from), "to",
                                 encode_setup(comparison.to)));
    buffer_add_text(&reply.body, "}\n");
    return reply;
}
