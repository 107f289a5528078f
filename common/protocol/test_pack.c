#include "common/protocol/test_pack.h"

#include "common/base/hash.h"
#include "common/protocol/bundle.h"

static void open_pack(struct test_pack *pack)
{
    if (pack->tests)
        return;
    pack->texts = json_array();
    pack->tests = json_array();
}

void pack_add(struct test_pack *pack, struct file_set files)
{
    json_t *test = json_object();

    open_pack(pack);
    FOR_EACH (file, files) {
        size_t *position = MAP_ENTRY(&pack->arena, &pack->positions,
                                     hash_of(&pack->arena, file->data, file->size), size_t);

        if (!*position &&
            json_array_append_new(pack->texts, json_stringn(file->data, file->size)) == 0) {
            *position = json_array_size(pack->texts);
            pack->bytes += file->size;
        }
        json_object_set_new(test, file->path, json_integer((json_int_t)*position - 1));
    }
    json_array_append_new(pack->tests, test);
}

bool pack_is_full(const struct test_pack *pack)
{
    return pack->bytes >= PACK_BYTES_AIM || json_array_size(pack->tests) == PACK_TESTS_MAX;
}

json_t *pack_finish(struct test_pack *pack)
{
    open_pack(pack);
    json_t *json = json_pack("{s:i, s:o, s:o}", "pack", PACK_FORMAT, "texts", pack->texts, "tests",
                             pack->tests);

    arena_free(&pack->arena);
    *pack = (struct test_pack){0};
    return json;
}

static struct reproducer *unpack(struct arena *arena, json_t *test, const json_t *texts)
{
    json_t *files = json_object(), *position;
    const char *name;
    struct error unused;

    json_object_foreach (test, name, position)
        json_object_set(files, name, json_array_get(texts, (size_t)json_integer_value(position)));
    struct reproducer *reproducer = bundle_decode(field_root(arena, files, &unused));
    json_decref(files);
    return reproducer;
}

bool pack_read(json_t *pack, test_taker *take, void *context, struct error *error)
{
    struct arena arena = {0};
    struct field root = field_root(&arena, pack, error);
    struct field format = field_get(&root, "pack"), tests = field_get(&root, "tests");
    const json_t *texts = field_get(&root, "texts").json;

    if (field_number(format, 1, INT32_MAX, 0) > PACK_FORMAT)
        field_fail(&format, "this is a newer format than this program reads; upgrade it");
    size_t count = field_count(&tests, PACK_TESTS_MAX);
    bool ok = fields_ok(&root) && (pack || error_set(error, "it is not a pack of tests"));
    for (size_t i = 0; ok && i < count; i++) {
        const struct reproducer *test = unpack(&arena, json_array_get(tests.json, i), texts);

        ok = !test || take(context, test, bundle_digest(&arena, test), error);
        arena_free(&arena);
    }
    arena_free(&arena);
    return ok;
}
