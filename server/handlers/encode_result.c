#include "server/handlers/encode_result.h"

#include "common/base/text.h"
#include "common/protocol/microarch.h"
#include "server/handlers/agent_command.h"
#include "server/handlers/encode.h"
#include "server/store/descriptions.h"
#include "server/web/escape.h"
#include "server/web/request.h"

static const struct variant *variant_of(const struct result_record *record)
{
    return record->members[DIMENSION_REVISION]->input.variant;
}

/* `check` is NULL where the manifest has none of that name and type. */
static json_t *encode_check(struct arena *arena, const struct check_value *value,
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
                     reported ? encode_distance(arena, type, value->got, want) : NULL, "verdict",
                     check && (reported || judged) ? outcome_names[verdict] : NULL, "excused_by",
                     json_from_strlist(permits_to_names(arena, excuses)));
}

static json_t *encode_checks(struct arena *arena, const struct result_record *record,
                             const struct result *result)
{
    const struct variant *variant = variant_of(record);
    enum outcome outcome = record->members[DIMENSION_OUTCOME]->id;
    /* After a crash, a check that was never reached has no verdict of its own. */
    bool judged = outcome <= OUTCOME_WRONG || outcome == OUTCOME_FLAKY;
    json_t *list = json_array();

    for (size_t i = 0; i < result->checks.count; i++) {
        const struct check_value *value = &result->checks.items[i];
        const struct check *check = variant ? variant_check(variant, value->name) : NULL;

        if (check && check->type != value->type)
            check = NULL;
        json_array_append_new(list, encode_check(arena, value, check, record->permits, judged));
    }
    /* A check that the report leaves out may be the reason for `wrong`. */
    for (size_t i = 0; variant && outcome == OUTCOME_WRONG && i < variant->checks.count; i++) {
        const struct check *check = &variant->checks.items[i];
        struct check_value missing = {check->name, check->type};

        if (!result_check(result, check->name) && check_judge(check, NULL, 0) != OUTCOME_PASS)
            json_array_append_new(list, encode_check(arena, &missing, check, 0, true));
    }
    return list;
}

static json_t *encode_emitted(const struct variant *variant, const struct result *result)
{
    json_t *list = json_array();

    for (size_t i = 0; i < result->emitted.count; i++) {
        const struct emitted_count *item = &result->emitted.items[i];
        struct emitted_query query = {0};

        for (size_t k = 0; variant && k < variant->emitted.count; k++)
            if (text_equal(variant->emitted.items[k].name, item->name))
                query = variant->emitted.items[k];
        json_array_append_new(
            list, json_pack("{s:s, s:s?, s:s?, s:s, s:s, s:i}", "name", item->name, "question",
                            query.question, "instruction",
                            text_equal(item->level, "sass") ? query.sass : query.ptx, "target",
                            item->target, "level", item->level, "count", item->count));
    }
    return list;
}

static json_t *needs_members(const struct view *view, const struct result_record *record)
{
    struct arena *arena = view->arena;
    const struct toolchain_info *toolchain = record->members[DIMENSION_TOOLCHAIN]->input.toolchain;
    const struct factor_input *place = &record->members[DIMENSION_ENVIRONMENT]->input;
    const struct {
        const char *role, *name, *hint;
    } needs[] = {
        {"compiler", tool_describe(arena, &toolchain->compiler), " (--cc takes its path)"},
        {"host compiler", tool_describe(arena, &toolchain->host_compiler), ""},
        {"assembler", tool_describe(arena, &toolchain->assembler),
         text_equal(toolchain->compiler.family, "gcc") ? " (--as takes its path)" : ""},
        {"CPU", microarch_name(arena, &place->machine->cpu), " (or one with its instructions)"},
        {"GPU", place->gpu ? place->gpu->name : NULL, " (CUDA_VISIBLE_DEVICES picks it)"},
    };
    struct strlist list = {0};

    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (needs[i].name)
            strlist_add(arena, &list,
                        arena_printf(arena, "the %s %s%s", needs[i].role,
                                     plain_name_or(needs[i].name, "of this result"),
                                     needs[i].hint));
    return json_pack("{s:o}", "command_needs", json_from_strlist(list));
}

/* The members that no two results share. */
static json_t *own_members(const struct view *view, const struct result_record *record)
{
    const struct diagnosis *diagnosis =
        outcome_misbehaves(record->outcome) ? record_diagnosis(view, record) : NULL;

    return json_pack("{s:I, s:s, s:I, s:o?}", "id", (json_int_t)record->id, "report",
                     record->report, "seq", (json_int_t)record->seq, "diagnosis",
                     diagnosis ? diagnosis_encode(diagnosis) : NULL);
}

static json_t *time_members(const struct view *view, const struct result_record *record)
{
    return json_pack("{s:o}", "received", encode_time(view->arena, record->received));
}

static json_t *encode_libraries(const struct variant *variant)
{
    json_t *names = json_array();

    for (const struct factor *factor = factors; factor < factors + factor_count; factor++)
        if (factor->used_by && !factor->within && factor_applies(factor, variant))
            json_array_append_new(names, json_string(factor->name));
    return names;
}

static json_t *run_members(const struct view *view, const struct result_record *record)
{
    const struct member *revision = record->members[DIMENSION_REVISION];
    const struct result *names = revision->input.result;
    const struct result *reading = reading_load(view->db, view->arena, record->reading);
    const struct variant *variant = variant_of(record);

    return json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:s, s:o, s:o, s:i, s:i, s:s?, s:s?, s:s?, s:o, s:o, s:o}",
        "reproducer", names->reproducer, "variant", names->variant, "revision", names->revision,
        "revision_state", revision_state_names[revision->state], "outcome",
        outcome_names[record->members[DIMENSION_OUTCOME]->id], "claimed_outcome",
        outcome_names[reading->outcome], "required_flags",
        json_from_strlist(variant ? variant->required_flags : (struct strlist){0}), "checks",
        encode_checks(view->arena, record, reading), "runs", reading->runs, "passes",
        reading->passes, "reason", reading->reason, "log", reading->log, "sandbox",
        reading->sandbox, "emitted", encode_emitted(variant, reading), "emitted_lines",
        emitted_lines_encode(reading->emitted_lines), "libraries", encode_libraries(variant));
}

static json_t *machine_members(const struct view *view, const struct result_record *record)
{
    const struct factor_input *place = &record->members[DIMENSION_ENVIRONMENT]->input;
    json_t *machine = encode_machine(view->arena, place->machine);
    json_t *gpu = place->gpu ? json_array_get(json_object_get(machine, "gpus"),
                                              (size_t)(place->gpu - place->machine->gpus.items))
                             : NULL;

    return json_pack("{s:s, s:s?, s:o, s:O?}", "volunteer", place->volunteer_id, "source",
                     place->source, "machine", machine, "gpu", gpu);
}

static json_t *toolchain_members(const struct view *view, const struct result_record *record)
{
    (void)view;
    return json_pack("{s:o}", "toolchain",
                     toolchain_info_encode(record->members[DIMENSION_TOOLCHAIN]->input.toolchain));
}

static json_t *build_members(const struct view *view, const struct result_record *record)
{
    const struct result *build = record->members[DIMENSION_BUILD]->input.result;

    return json_pack("{s:o, s:o?, s:s?, s:o, s:s?, s:o?, s:o}", "flags",
                     json_from_strlist(build->flags), "threads",
                     build->threads ? json_integer(build->threads) : NULL, "march", build->march,
                     "isa", json_from_strlist(build->isa), "gpu_target", build->gpu_target,
                     "gpu_jit", build->gpu_target ? json_boolean(build->gpu_jit) : NULL, "permits",
                     json_from_strlist(permits_to_names(view->arena, build->permits)));
}

/* The command that repeats the result. Its tools have their usual names, and `command_needs` says
 * which versions those must be. */
static json_t *command_members(const struct view *view, const struct result_record *record)
{
    struct arena *arena = view->arena;
    const struct result *build = record->members[DIMENSION_BUILD]->input.result;
    const struct toolchain_info *toolchain = record->members[DIMENSION_TOOLCHAIN]->input.toolchain;
    struct strlist words = {0};
    const struct variant *variant = variant_of(record);

    strlist_extend(arena, &words,
                   STRLIST("culprit-agent", "run", "--only",
                           record->members[DIMENSION_REVISION]->input.result->reproducer, "--cc",
                           toolchain->compiler.family));
    if (text_equal(toolchain->compiler.family, "gcc") && toolchain->assembler.family)
        strlist_extend(arena, &words, STRLIST("--as", "as"));
    strlist_extend(arena, &words, STRLIST("--flags", strlist_join(arena, build->flags, " ")));
    if (build->threads)
        strlist_extend(arena, &words,
                       STRLIST("--threads", arena_printf(arena, "%d", build->threads)));
    return json_pack("{s:s+}", "command", text_for_shell(arena, words),
                     variant ? catalogue_option(view->store, variant) : "");
}

/* Those of the dimensions that the record holds. */
static json_t *factors_members(const struct view *view, const struct result_record *record)
{
    json_t *json = json_object();

    for (const struct factor *factor = factors; factor < factors + factor_count; factor++) {
        if (!record->members[factor_dimension(factor)])
            continue;
        struct strlist values = record_values(view, record, factor);
        json_object_set_new(json, factor->name,
                            factor->values
                                ? json_from_strlist(values)
                                : json_pack("s?", values.count ? values.items[0] : NULL));
    }
    return json;
}

static const struct fragment shared_fragments[] = {
    {USES_TIME, time_members},
    {USES_REVISION | USES_OUTCOME | USES_READING | USES_PERMITS, run_members},
    {USES_ENVIRONMENT, machine_members},
    {USES_TOOLCHAIN, toolchain_members},
    {USES_BUILD, build_members},
    {USES_REVISION | USES_TOOLCHAIN | USES_BUILD, command_members},
    {USES_TOOLCHAIN | USES_ENVIRONMENT, needs_members},
};

json_t *encode_result(const struct view *view, const struct result_record *record)
{
    if (!record)
        return json_null();
    json_t *json = own_members(view, record);

    for (size_t i = 0; i < COUNT_OF(shared_fragments); i++)
        json_object_update_new(json, shared_fragments[i].encode(view, record));
    json_object_set_new(json, "factors", factors_members(view, record));
    return json;
}

void print_result_json(struct bounded_map *cache, const struct view *view,
                       const struct result_record *record, struct buffer *out)
{
    static const struct fragment factor_fragments[] = {
        {USES_REVISION | USES_OUTCOME, factors_members},
        {USES_ENVIRONMENT, factors_members},
        {USES_TOOLCHAIN, factors_members},
        {USES_BUILD, factors_members},
    };

    buffer_add_text(out, "{");
    buffer_add_members(out, own_members(view, record));
    for (size_t i = 0; i < COUNT_OF(shared_fragments); i++) {
        buffer_add_text(out, ",");
        fragment_print(&shared_fragments[i], cache, view, record, out);
    }
    for (size_t i = 0; i < COUNT_OF(factor_fragments); i++) {
        buffer_add_text(out, i ? "," : ",\"factors\":{");
        fragment_print(&factor_fragments[i], cache, view, record, out);
    }
    buffer_add_text(out, "}}");
}
