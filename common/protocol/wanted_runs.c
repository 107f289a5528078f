#include "common/protocol/wanted_runs.h"

#include "common/base/text.h"
#include "common/flags/allow_list.h"
#include "common/flags/flags.h"

enum { WHY_BYTES_MAX = 500 };

static json_t *encode_name(const struct revision_name *name)
{
    return json_pack("{s:s, s:s, s:s}", "reproducer", name->reproducer, "variant", name->variant,
                     "revision", name->revision);
}

static void decode_name(const struct field *field, struct revision_name *name)
{
    name->reproducer = field_slug(field_get(field, "reproducer"));
    name->variant = field_slug(field_get(field, "variant"));
    name->revision = field_slug(field_get(field, "revision"));
}

static json_t *encode_revision(const struct offered_revision *revision)
{
    json_t *json = encode_name(&revision->name), *toolchains = json_array();

    for (size_t i = 0; i < revision->toolchains.count; i++)
        json_array_append_new(toolchains, json_integer((json_int_t)revision->toolchains.items[i]));
    json_object_set_new(json, "toolchains", toolchains);
    return json;
}

json_t *offer_encode(const struct agent_offer *offer)
{
    json_t *toolchains = json_array(), *revisions = json_array();
    json_t *flags = json_array(), *threads = json_array();

    for (size_t i = 0; i < offer->toolchains.count; i++)
        json_array_append_new(toolchains, toolchain_info_encode(&offer->toolchains.items[i]));
    for (size_t i = 0; i < offer->revisions.count; i++)
        json_array_append_new(revisions, encode_revision(&offer->revisions.items[i]));
    for (size_t i = 0; i < offer->flags.count; i++)
        json_array_append_new(flags, json_from_strlist(offer->flags.items[i]));
    for (size_t i = 0; i < offer->threads.count; i++)
        json_array_append_new(threads, json_integer(offer->threads.items[i]));
    return json_pack("{s:i, s:o, s:o, s:o, s:o, s:o}", "format", OFFER_FORMAT, "machine",
                     machine_encode(&offer->machine), "toolchains", toolchains, "revisions",
                     revisions, "flags", flags, "threads", threads);
}

static void decode_revision(const struct field *field, size_t toolchain_count,
                            struct offered_revision *revision)
{
    decode_name(field, &revision->name);
    FOR_EACH_FIELD (item, field_get(field, "toolchains"), toolchain_count)
        *LIST_PUSH(field->arena, &revision->toolchains) =
            (size_t)field_number(item, 0, (int64_t)toolchain_count - 1, 0);
}

bool offer_decode(struct arena *arena, json_t *json, struct agent_offer *offer, struct error *error)
{
    struct field root = field_root(arena, json, error);

    *offer = (struct agent_offer){0};
    field_format(&root, OFFER_FORMAT);
    struct field machine = field_get(&root, "machine");
    machine_decode(&machine, &offer->machine);
    FOR_EACH_FIELD (item, field_get(&root, "toolchains"), OFFER_TOOLCHAINS_MAX)
        toolchain_info_decode(&item, LIST_PUSH(arena, &offer->toolchains));
    FOR_EACH_FIELD (item, field_get(&root, "revisions"), OFFER_REVISIONS_MAX)
        decode_revision(&item, offer->toolchains.count, LIST_PUSH(arena, &offer->revisions));
    FOR_EACH_FIELD (item, field_optional(&root, "flags"), OFFER_LIMITS_MAX)
        *LIST_PUSH(arena, &offer->flags) = field_flags(item);
    FOR_EACH_FIELD (item, field_optional(&root, "threads"), OFFER_LIMITS_MAX)
        *LIST_PUSH(arena, &offer->threads) = (int)field_number(item, 1, THREADS_MAX, 0);
    return fields_ok(&root);
}

const struct offered_revision *offer_find(const struct agent_offer *offer,
                                          const struct revision_name *name)
{
    for (size_t i = 0; i < offer->revisions.count; i++) {
        const struct revision_name *offered = &offer->revisions.items[i].name;

        if (text_equal(offered->revision, name->revision) &&
            text_equal(offered->reproducer, name->reproducer) &&
            text_equal(offered->variant, name->variant))
            return &offer->revisions.items[i];
    }
    return NULL;
}

/* A macro rewrites the source, as -Dputs=system would, also when nvcc forwards it to a compiler. */
static bool sets_a_macro(struct arena *arena, struct strlist words)
{
    struct flag_list flags = flags_parse(arena, words);

    FOR_EACH (flag, flags)
        if (flag->traits & FLAG_MACRO ||
            (flag->traits & FLAG_FORWARDS && flag->value &&
             sets_a_macro(arena, strlist_split(arena, flag->value, ","))))
            return true;
    return false;
}

static bool admits_flags(const struct agent_offer *offer, struct strlist flags)
{
    struct error ignored;

    for (size_t i = 0; i < offer->flags.count; i++)
        if (strlist_equal(offer->flags.items[i], flags))
            return flags_allowed(flags, &ignored);
    struct arena arena = {0};
    bool admitted = !offer->flags.count && flags.count <= REQUESTED_FLAGS_MAX &&
                    !sets_a_macro(&arena, flags) && flags_allowed(flags, &ignored);
    arena_free(&arena);
    return admitted;
}

static bool is_among(int number, const int *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (numbers[i] == number)
            return true;
    return false;
}

static bool admits_threads(const struct agent_offer *offer, const struct variant *variant,
                           int threads)
{
    if (variant->openmp && offer->threads.count)
        return is_among(threads, offer->threads.items, offer->threads.count);
    return is_among(threads, variant->threads.items, variant->threads.count) ||
           (variant->openmp ? threads >= 1 && threads <= WANTED_THREADS_MAX : threads == 0);
}

bool offer_admits(const struct agent_offer *offer, const struct variant *variant,
                  struct strlist flags, int threads)
{
    return admits_threads(offer, variant, threads) && admits_flags(offer, flags);
}

json_t *wanted_run_encode(const struct wanted_run *run)
{
    json_t *json = encode_name(&run->name);

    json_object_update_new(json, json_pack("{s:I, s:o, s:i, s:s?, s:s}", "toolchain",
                                           (json_int_t)run->toolchain, "flags",
                                           json_from_strlist(run->flags), "threads", run->threads,
                                           "finding", run->finding, "reason", run->reason));
    return json;
}

bool wanted_runs_decode(struct arena *arena, json_t *json, struct wanted_runs *runs,
                        struct error *error)
{
    struct field root = field_root(arena, json, error);

    *runs = (struct wanted_runs){0};
    FOR_EACH_FIELD (item, field_get(&root, "items"), WANTED_RUNS_MAX) {
        struct wanted_run *run = LIST_PUSH(arena, runs);

        decode_name(&item, &run->name);
        run->toolchain = (size_t)field_number(field_get(&item, "toolchain"), 0, INT32_MAX, 0);
        run->flags = field_flags(field_get(&item, "flags"));
        run->threads = (int)field_number(field_optional(&item, "threads"), 0, INT32_MAX, 0);
        run->finding = field_slug(field_optional(&item, "finding"));
        run->reason = field_line(field_get(&item, "reason"), WHY_BYTES_MAX);
    }
    return fields_ok(&root);
}
