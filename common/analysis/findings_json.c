/* Findings as JSON. server/openapi.json gives the shape. */
#include "common/analysis/findings.h"

const char *const outcome_class_names[CLASS_COUNT] = {"fails", "compiler-crash", "differs"};
const char *const finding_status_names[FINDING_STATUSES] = {"unconfirmed", "confirmed", "disputed"};
const char *const condition_op_names[CONDITION_OPS] = {"in", "all", "not"};

/* Sets `array` to a new array of what `encode` makes of each item of the list. */
#define ENCODE_EACH(array, list, encode)                                                           \
    do {                                                                                           \
        (array) = json_array();                                                                    \
        for (size_t each = 0; each < (list).count; each++)                                         \
            json_array_append_new(array, encode(&(list).items[each]));                             \
    } while (0)

static json_t *condition_encode(const struct condition *condition)
{
    return json_pack("{s:s, s:s, s:o}", "factor", condition->factor->name, "op",
                     condition_op_names[condition->op], "values",
                     json_from_strlist(condition->values));
}

json_t *conditions_encode(struct conditions conditions)
{
    json_t *array;

    ENCODE_EACH(array, conditions, condition_encode);
    return array;
}

static json_t *tally_encode(const struct tally *tally)
{
    return json_pack(
        "{s:I, s:I, s:I, s:I, s:I, s:I}", "runs", (json_int_t)tally->runs, "failing_runs",
        (json_int_t)tally->failing_runs, "machines", (json_int_t)tally->machines,
        "failing_machines", (json_int_t)tally->failing_machines, "volunteers",
        (json_int_t)tally->volunteers, "failing_volunteers", (json_int_t)tally->failing_volunteers);
}

static json_t *run_encode(const struct listed_run *run)
{
    return json_pack("{s:s, s:s?, s:s?, s:s?, s:s?, s:s, s:I}", "text", run->text, "machine",
                     run->machine, "compiler", run->compiler, "compiler_version",
                     run->compiler_version, "flags", run->flags, "outcome",
                     outcome_names[run->outcome], "runs", (json_int_t)run->runs);
}

static json_t *runs_encode(const struct listed_runs *runs)
{
    json_t *items;

    ENCODE_EACH(items, *runs, run_encode);
    return json_pack("{s:I, s:o}", "runs", (json_int_t)runs->runs, "items", items);
}

static json_t *series_encode(const struct release_series *series)
{
    return json_pack("{s:s, s:s, s:s?}", "series", series->name, "first_bad", series->first_bad,
                     "first_fixed", series->first_fixed);
}

static json_t *history_encode(const struct version_history *history)
{
    json_t *series;

    ENCODE_EACH(series, history->series, series_encode);
    return json_pack("{s:s, s:s?, s:o, s:o, s:s?, s:s?, s:o}", "factor", history->factor->name,
                     "family", history->family, "bad", json_from_strlist(history->bad), "good",
                     json_from_strlist(history->good), "last_good", history->last_good,
                     "first_fixed", history->first_fixed, "series", series);
}

static json_t *confounder_encode(const struct confounder *confounder)
{
    return json_pack("{s:s, s:s, s:o, s:s, s:s}", "factor", confounder->factor->name, "rival",
                     confounder->rival->name, "conditions", conditions_encode(confounder->instead),
                     "text", confounder->text, "settle_by", confounder->settle_by);
}

static json_t *workaround_encode(const struct workaround *workaround)
{
    return json_pack("{s:s, s:o, s:s?, s:b, s:I, s:I}", "kind", remedy_kind_names[workaround->kind],
                     "flags", json_from_strlist(workaround->flags), "text", workaround->text,
                     "verified", workaround->machines > 0, "machines",
                     (json_int_t)workaround->machines, "volunteers",
                     (json_int_t)workaround->volunteers);
}

static json_t *suspect_encode(const struct suspect *suspect)
{
    return json_pack("{s:s?, s:s?, s:s, s:I, s:I, s:I}", "machine", suspect->machine, "volunteer",
                     suspect->volunteer, "text", suspect->text, "runs", (json_int_t)suspect->runs,
                     "failing_runs", (json_int_t)suspect->failing_runs, "twins",
                     (json_int_t)suspect->twins);
}

json_t *finding_encode(const struct variant *variant, const struct finding *finding)
{
    json_t *outcomes = json_object(), *versions, *confounders, *workarounds;

    for (enum outcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
        if (finding->outcomes[outcome])
            json_object_set_new(outcomes, outcome_names[outcome],
                                json_integer(finding->outcomes[outcome]));
    ENCODE_EACH(versions, finding->versions, history_encode);
    ENCODE_EACH(confounders, finding->confounders, confounder_encode);
    ENCODE_EACH(workarounds, finding->workarounds, workaround_encode);

    json_t *json =
        json_pack("{s:s?, s:s?, s:s?, s:s?, s:s, s:s, s:s?, s:s?, s:s?, s:s, s:s}", "id",
                  finding->id, "reproducer", variant ? variant->reproducer->id : NULL, "variant",
                  variant ? variant->name : NULL, "revision", variant ? variant->revision : NULL,
                  "class", outcome_class_names[finding->outcome_class], "status",
                  finding_status_names[finding->status], "created", finding->created, "updated",
                  finding->updated, "changed", finding->changed, "headline", finding->headline,
                  "text", finding->text);
    json_object_update_new(
        json,
        json_pack("{s:o, s:o, s:o, s:o, s:{s:I, s:I}, s:s, s:s?, s:o, s:o, s:o, s:o}", "conditions",
                  conditions_encode(finding->conditions), "outcomes", outcomes, "inside",
                  tally_encode(&finding->inside), "outside", tally_encode(&finding->outside),
                  "trusted", "supporting", (json_int_t)finding->supporting, "contradicting",
                  (json_int_t)finding->contradicting, "cause", cause_names[finding->cause],
                  "component", component_names[finding->component], "exceptions",
                  runs_encode(&finding->exceptions), "versions", versions, "confounders",
                  confounders, "workarounds", workarounds));
    return json;
}

json_t *findings_encode(const struct findings *findings)
{
    json_t *all = json_array(), *suspects;

    for (size_t i = 0; i < findings->all.count; i++)
        json_array_append_new(all, finding_encode(findings->variant, &findings->all.items[i]));
    ENCODE_EACH(suspects, findings->suspects, suspect_encode);
    return json_pack("{s:i, s:o, s:o, s:o}", "format", FINDINGS_FORMAT, "findings", all,
                     "unexplained", runs_encode(&findings->unexplained), "suspects", suspects);
}
