/* A result, with its whole environment. */
#include "common/analysis/microarch.h"
#include "common/base/text.h"
#include "server/handlers/show.h"

static const struct variant *variant_of(const struct result_record *record)
{
    return record->members[DIMENSION_REVISION]->input.variant;
}

/* `check` is NULL where the manifest has none of that name and type. */
static json_t *show_check(struct arena *arena, const struct check_value *value,
                          const struct check *check, permit_set permits, bool judged)
{
    enum value_type type = value->type;
    uint64_t want = check ? check->want : value->want;
    struct bits_text got = bits_format(type, value->got), decimal = bits_decimal(type, value->got);
    struct bits_text wanted = bits_format(type, want), wanted_decimal = bits_decimal(type, want);
    enum outcome verdict = check ? check_judge(check, value, permits) : OUTCOME_SKIPPED;
    bool reported = value->reported;
    permit_set excuses = check && verdict == OUTCOME_DIFFERS
                             ? check->excused_by & (permits | PERMIT_BIT(PERMIT_IMPLEMENTATION))
                             : 0;

    return json_pack("{s:s, s:s, s:s?, s:s, s:s?, s:s, s:s?, s:s?, s:o?, s:s?, s:o}", "name",
                     value->name, "type", value_type_names[type], "got", reported ? got.text : NULL,
                     "want", wanted.text, "got_decimal", reported ? decimal.text : NULL,
                     "want_decimal", wanted_decimal.text, "got_known",
                     check && reported ? check_known_name(check, value->got) : NULL, "want_known",
                     check ? check_known_name(check, want) : NULL, "distance",
                     reported ? show_distance(arena, type, value->got, want) : NULL, "verdict",
                     check && (reported || judged) ? outcome_names[verdict] : NULL, "excused_by",
                     json_from_strlist(permits_to_names(arena, excuses)));
}

static json_t *show_checks(struct arena *arena, const struct result_record *record)
{
    const struct variant *variant = variant_of(record);
    const struct result *result = &record->result;
    /* After a crash, a check that was never reached has no verdict of its own. */
    bool judged = record->outcome <= OUTCOME_WRONG || record->outcome == OUTCOME_FLAKY;
    json_t *list = json_array();

    for (size_t i = 0; i < result->checks.count; i++) {
        const struct check_value *value = &result->checks.items[i];
        const struct check *check = variant ? variant_check(variant, value->name) : NULL;

        if (check && check->type != value->type)
            check = NULL;
        json_array_append_new(list, show_check(arena, value, check, result->permits, judged));
    }
    /* A check that the report leaves out may be the reason for `wrong`. */
    for (size_t i = 0; variant && record->outcome == OUTCOME_WRONG && i < variant->checks.count;
         i++) {
        const struct check *check = &variant->checks.items[i];
        struct check_value missing = {check->name, check->type};

        if (!result_check(result, check->name) && check_judge(check, NULL, 0) != OUTCOME_PASS)
            json_array_append_new(list, show_check(arena, &missing, check, 0, true));
    }
    return list;
}

static json_t *show_emitted(const struct result_record *record)
{
    const struct variant *variant = variant_of(record);
    json_t *list = json_array();

    for (size_t i = 0; i < record->result.emitted.count; i++) {
        const struct emitted_count *item = &record->result.emitted.items[i];
        const char *question = NULL;

        for (size_t k = 0; variant && k < variant->emitted.count; k++)
            if (text_equal(variant->emitted.items[k].name, item->name))
                question = variant->emitted.items[k].question;
        json_array_append_new(list, json_pack("{s:s, s:s?, s:s, s:s, s:i}", "name", item->name,
                                              "question", question, "target", item->target, "level",
                                              item->level, "count", item->count));
    }
    return list;
}

static json_t *show_factors(const struct view *view, const struct result_record *record)
{
    json_t *json = json_object();

    for (const struct factor *factor = factors; factor < factors + factor_count; factor++) {
        struct strlist values = record_values(view, record, factor);

        json_object_set_new(json, factor->name,
                            factor->values
                                ? json_from_strlist(values)
                                : json_pack("s?", values.count ? values.items[0] : NULL));
    }
    return json;
}

static const char *repeat_command(struct arena *arena, const struct result_record *record)
{
    const struct result *result = &record->result;
    const char *family = record->members[DIMENSION_TOOLCHAIN]->input.toolchain->compiler.family;
    struct strlist words = {0};

    strlist_extend(arena, &words,
                   STRLIST("culprit-agent", "run", "--only", result->reproducer, "--cc", family,
                           "--flags", strlist_join(arena, result->flags, " ")));
    if (result->threads)
        strlist_extend(arena, &words,
                       STRLIST("--threads", arena_printf(arena, "%d", result->threads)));
    return text_for_shell(arena, words);
}

static struct strlist repeat_needs(struct arena *arena, const struct result_record *record)
{
    const struct toolchain_info *toolchain = record->members[DIMENSION_TOOLCHAIN]->input.toolchain;
    const struct factor_input *host = &record->members[DIMENSION_ENVIRONMENT]->input;
    const struct {
        const char *role, *name, *hint;
    } needs[] = {
        {"compiler", tool_describe(arena, &toolchain->compiler), " (--cc takes its path)"},
        {"host compiler", tool_describe(arena, &toolchain->host_compiler), ""},
        {"assembler", tool_describe(arena, &toolchain->assembler),
         text_equal(toolchain->compiler.family, "gcc") ? " (--as takes its path)" : ""},
        {"CPU", microarch_name(arena, &host->machine->cpu), " (or one with its instructions)"},
        {"GPU", host->gpu ? host->gpu->name : NULL, ""},
    };
    struct strlist list = {0};

    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].name)
            strlist_add(
                arena, &list,
                arena_printf(arena, "the %s %s%s", needs[i].role, needs[i].name, needs[i].hint));
    return list;
}

static json_t *show_environment(struct arena *arena, const struct result_record *record)
{
    const struct factor_input *host = &record->members[DIMENSION_ENVIRONMENT]->input;
    const struct variant *variant = variant_of(record);
    const struct result *result = &record->result;
    json_t *machine = show_machine(arena, host->machine);
    json_t *gpu = host->gpu ? json_array_get(json_object_get(machine, "gpus"),
                                             (size_t)(host->gpu - host->machine->gpus.items))
                            : NULL;

    return json_pack("{s:s, s:o, s:O?, s:o, s:o, s:o, s:o?, s:s?, s:o, s:o}", "volunteer",
                     host->volunteer_id, "machine", machine, "gpu", gpu, "toolchain",
                     toolchain_info_encode(record->members[DIMENSION_TOOLCHAIN]->input.toolchain),
                     "flags", json_from_strlist(result->flags), "required_flags",
                     json_from_strlist(variant ? variant->required_flags : (struct strlist){0}),
                     "threads", result->threads ? json_integer(result->threads) : NULL, "march",
                     result->march, "isa", json_from_strlist(result->isa), "permits",
                     json_from_strlist(permits_to_names(arena, result->permits)));
}

json_t *show_result(const struct view *view, const struct result_record *record)
{
    struct arena *arena = view->arena;
    const struct result *result = &record->result;
    const struct diagnosis *diagnosis =
        outcome_misbehaves(record->outcome) ? record_diagnosis(view, record) : NULL;
    json_t *json = json_pack(
        "{s:I, s:s, s:I, s:o, s:s, s:s, s:s, s:s, s:s, s:s}", "id", (json_int_t)record->id,
        "report", record->report, "seq", (json_int_t)result->seq, "received",
        show_time(arena, record->received), "reproducer", result->reproducer, "variant",
        result->variant, "revision", result->revision, "revision_state",
        revision_state_names[record->members[DIMENSION_REVISION]->state], "outcome",
        outcome_names[record->outcome], "claimed_outcome", outcome_names[result->outcome]);

    json_object_update_new(json, show_environment(arena, record));
    json_object_update_new(
        json, json_pack("{s:o, s:i, s:i, s:s?, s:s?, s:s?, s:o, s:o, s:o?, s:s, s:o}", "checks",
                        show_checks(arena, record), "runs", result->runs, "passes", result->passes,
                        "reason", result->reason, "log", result->log, "sandbox", result->sandbox,
                        "emitted", show_emitted(record), "factors", show_factors(view, record),
                        "diagnosis", diagnosis ? diagnosis_encode(diagnosis) : NULL, "command",
                        repeat_command(arena, record), "command_needs",
                        json_from_strlist(repeat_needs(arena, record))));
    return json;
}
