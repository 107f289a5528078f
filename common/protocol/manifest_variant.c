/* Decodes one variant of a manifest, and computes its revision. */
#include <ctype.h>
#include <string.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/protocol/manifest.h"
#include "common/protocol/output.h"

enum { NAME_BYTES_MAX = 100, NOTE_BYTES_MAX = 4000, NAMES_MAX = 32, FLAG_SETS_MAX = 64 };

const char *const axis_names[AXIS_COUNT] = {
    [AXIS_MARCH] = "march", [AXIS_FP] = "fp",       [AXIS_X87] = "x87",
    [AXIS_LTO] = "lto",     [AXIS_PTXAS] = "ptxas",
};

static const char *const step_kind_names[STEP_KIND_COUNT] = {
    [STEP_PROGRAM] = "program",
    [STEP_OBJECTS] = "objects",
    [STEP_SHARED_LIBRARY] = "shared-library",
};

/* A file's or library's name, which ends up on a command line: never a path or an option. */
static const char *field_plain_name(struct field field)
{
    const char *name = field_line(field, NAME_BYTES_MAX);

    for (const char *c = name; c && *c; c++)
        if (!isalnum((unsigned char)*c) && (c == name || !strchr("-_.+", *c)))
            field_fail(&field,
                       "\"%s\" must be a plain name: letters and digits, with any of - _ . + "
                       "after the first",
                       name);
    return name;
}

static void decode_sources(const struct field *field, struct file_set files,
                           struct variant *variant)
{
    struct field list = field_get(field, "sources");
    struct strlist names = field_strings(list, SOURCES_MAX, field_plain_name);
    struct file *sources = ARENA_ARRAY(field->arena, struct file, names.count);

    variant->sources.items = sources;
    for (size_t i = 0; i < names.count && fields_ok(field); i++) {
        const struct file *file = file_set_find(files, names.items[i]);
        struct field item = field_item(&list, i);

        if (!file) {
            field_fail(&item, "there is no file \"%s\" beside the manifest", names.items[i]);
            return;
        }
        if (file_set_find(variant->sources, names.items[i]))
            field_fail(&item, "\"%s\" is listed twice", names.items[i]);
        if (text_starts(names.items[i], "culprit."))
            field_fail(&item, "the name \"%s\" belongs to the harness", names.items[i]);
        if (memchr(file->data, '\0', file->size))
            field_fail(&item, "\"%s\" is not UTF-8 text; if it is UTF-16, save it again",
                       names.items[i]);
        sources[i] = (struct file){.path = names.items[i], .size = file->size};
        sources[i].data = text_from_file(field->arena, file->data, &sources[i].size);
        variant->sources.count++;
    }
}

static void decode_step(const struct field *field, bool is_last, struct variant *variant)
{
    struct build_step *step = LIST_PUSH(field->arena, &variant->steps);
    struct field kind = field_get(field, "kind"), sources = field_get(field, "sources");

    field_allow_only(field, STRLIST("kind", "sources", "flags", "tried_flags"));
    step->kind = field_choice(kind, step_kind_names, STEP_KIND_COUNT, 0);
    step->sources = field_strings(sources, SOURCES_MAX, field_plain_name);
    step->flags = field_flags(field_optional(field, "flags"));
    step->tried_flags = field_bool(field_optional(field, "tried_flags"), true);
    if ((step->kind == STEP_PROGRAM) != is_last)
        field_fail(&kind, "must be \"program\" in the last step, and only there");
    if (!step->sources.count)
        field_fail(&sources, "must name a file to compile");
    for (size_t i = 0; i < step->sources.count; i++)
        if (!file_set_find(variant->sources, step->sources.items[i]) ||
            language_of_file(step->sources.items[i]) == LANGUAGE_NONE)
            field_fail(&sources, "\"%s\" is not one of the variant's files to compile",
                       step->sources.items[i]);
}

/* The languages are ordered so that a later one's driver can link an earlier one's objects. */
static void choose_language(struct variant *variant)
{
    for (size_t s = 0; s < variant->steps.count; s++)
        for (size_t i = 0; i < variant->steps.items[s].sources.count; i++) {
            enum language language = language_of_file(variant->steps.items[s].sources.items[i]);

            if (language > variant->language)
                variant->language = language;
        }
}

void variant_add_program_step(struct arena *arena, struct variant *variant)
{
    struct build_step *step = LIST_PUSH(arena, &variant->steps);

    *step = (struct build_step){.kind = STEP_PROGRAM, .tried_flags = true};
    for (size_t i = 0; i < variant->sources.count; i++)
        if (language_of_file(variant->sources.items[i].path) != LANGUAGE_NONE)
            strlist_add(arena, &step->sources, variant->sources.items[i].path);
    choose_language(variant);
}

static void decode_build(const struct field *field, struct variant *variant)
{
    struct field steps = field_optional(field, "build"), sources = field_get(field, "sources");
    size_t count = field_count(&steps, STEPS_MAX);

    for (size_t i = 0; i < count; i++) {
        struct field item = field_item(&steps, i);

        decode_step(&item, i + 1 == count, variant);
    }
    if (count)
        choose_language(variant);
    else
        variant_add_program_step(field->arena, variant);
    if (!variant->steps.items[0].sources.count)
        field_fail(&sources, "must name a C, C++, Fortran or CUDA file");
    variant->required_flags = field_flags(field_optional(field, "required_flags"));
    variant->libraries =
        field_strings(field_optional(field, "libraries"), NAMES_MAX, field_plain_name);
    variant->openmp = field_bool(field_optional(field, "openmp"), false);
}

/* Reads an object's key as `read` would read the same text as a value. */
static const char *read_key(const struct field *object, const char *key,
                            const char *(*read)(struct field))
{
    struct field as_value = *object;

    as_value.json = json_string(key);
    const char *text = read(as_value);
    json_decref(as_value.json);
    if (!text)
        field_fail(object, "a name must not be empty");
    return text;
}

static const char *field_label(struct field field)
{
    return field_line(field, NAME_BYTES_MAX);
}

static void decode_flag_sets(const struct field *families, struct variant *variant)
{
    const char *key;
    json_t *unused;

    if (families->json && !json_is_object(families->json))
        field_fail(families, "must be an object, such as {\"gcc\": [[\"-O2\"]]}");
    json_object_foreach (families->json, key, unused) {
        struct field sets = field_get(families, key);
        const char *family = read_key(families, key, field_slug);

        for (size_t i = 0, count = field_count(&sets, FLAG_SETS_MAX); i < count; i++)
            *LIST_PUSH(families->arena, &variant->flag_sets) =
                (struct flag_set){family, field_flags(field_item(&sets, i))};
    }
}

static void decode_threads(const struct field *list, struct variant *variant)
{
    for (size_t i = 0, count = field_count(list, NAMES_MAX); i < count; i++) {
        struct field item = field_item(list, i);
        int threads = (int)field_number(item, 1, THREADS_MAX, 1);

        for (size_t earlier = 0; earlier < i; earlier++)
            if (variant->threads.items[earlier] == threads)
                field_fail(&item, "%d is listed twice", threads);
        *LIST_PUSH(list->arena, &variant->threads) = threads;
    }
}

static void decode_matrix(const struct field *field, struct variant *variant)
{
    static const char *const arches[] = {NULL, "x86_64", "aarch64"};
    struct field axes = field_optional(field, "axes"), threads = field_optional(field, "threads");
    struct field flag_sets = field_optional(field, "flag_sets");

    variant->compilers = field_strings(field_optional(field, "compilers"), NAMES_MAX, field_slug);
    variant->arch =
        arches[field_choice(field_optional(field, "arch"), arches, COUNT_OF(arches), 0)];
    variant->isa = field_strings(field_optional(field, "isa"), NAMES_MAX, field_slug);
    variant->timeout_s =
        (int)field_number(field_optional(field, "timeout_s"), 1, TIMEOUT_S_MAX, TIMEOUT_S_DEFAULT);
    for (size_t i = 0, count = field_count(&axes, AXIS_COUNT); i < count; i++)
        variant->axes[field_choice(field_item(&axes, i), axis_names, AXIS_COUNT, 0)] = true;
    decode_threads(&threads, variant);
    decode_flag_sets(&flag_sets, variant);
}

static struct check decode_check(const struct field *field)
{
    struct field known = field_optional(field, "known");
    struct check check = {0};
    const char *name;
    json_t *unused;

    field_allow_only(field, STRLIST("name", "type", "want", "derivation", "excused_by", "known",
                                    "allowed_error"));
    check.name = field_slug(field_get(field, "name"));
    check.type = field_choice(field_get(field, "type"), value_type_names, TYPE_COUNT, 0);
    check.want = field_bits(field_get(field, "want"), check.type);
    check.derivation = field_text(field_optional(field, "derivation"), NOTE_BYTES_MAX);
    check.excused_by = field_permits(field_optional(field, "excused_by"));
    check.allowed_error =
        (uint64_t)field_number(field_optional(field, "allowed_error"), 0, INT64_MAX, 0);
    if (known.json && (!json_is_object(known.json) || json_object_size(known.json) > NAMES_MAX))
        field_fail(&known, "must be an object of at most %d names and their bits", NAMES_MAX);
    json_object_foreach (known.json, name, unused)
        *LIST_PUSH(field->arena, &check.known) = (struct known_value){
            read_key(&known, name, field_label), field_bits(field_get(&known, name), check.type)};
    return check;
}

static const struct file *field_source(struct field field, const struct variant *variant)
{
    const char *name = field_plain_name(field);
    const struct file *file = name ? file_set_find(variant->sources, name) : NULL;

    if (name && !file)
        field_fail(&field, "\"%s\" is not one of the variant's sources", name);
    return file;
}

static const char *field_argument(struct field field)
{
    return field_text(field, NOTE_BYTES_MAX);
}

static void decode_run(const struct field *field, struct variant *variant)
{
    struct field tolerance = field_optional(field, "tolerance");

    variant->arguments =
        field_strings(field_optional(field, "arguments"), NAMES_MAX, field_argument);
    variant->input = field_source(field_optional(field, "input"), variant);
    variant->expected_output = field_source(field_optional(field, "expected_output"), variant);
    variant->tolerance = json_number_value(tolerance.json);
    if (tolerance.json && (!json_is_number(tolerance.json) || variant->tolerance < 0 ||
                           variant->tolerance >= 1 || !variant->expected_output))
        field_fail(&tolerance, "must be a number from 0 to below 1, beside \"expected_output\"");
}

void variant_add_implicit_checks(struct arena *arena, struct variant *variant)
{
    if (variant->expected_output)
        *LIST_PUSH(arena, &variant->checks) =
            (struct check){.name = OUTPUT_CHECK_NAME,
                           .type = TYPE_U64,
                           .want = output_digest(variant->expected_output->data)};
    *LIST_PUSH(arena, &variant->checks) = (struct check){.name = EXIT_CHECK_NAME, .type = TYPE_I32};
}

static void decode_checks(const struct field *field, struct variant *variant)
{
    struct field checks = field_optional(field, "checks");
    size_t count = field_count(&checks, CHECKS_MAX);

    for (size_t i = 0; i < count; i++) {
        struct field item = field_item(&checks, i);
        struct check check = decode_check(&item);

        if (text_equal(check.name, EXIT_CHECK_NAME) || variant_check(variant, check.name) ||
            (variant->expected_output && text_equal(check.name, OUTPUT_CHECK_NAME)))
            field_fail(&item, "the name \"%s\" is taken", check.name ? check.name : "");
        *LIST_PUSH(field->arena, &variant->checks) = check;
    }
    variant_add_implicit_checks(field->arena, variant);
    if (variant->expected_output)
        variant->checks.items[count].excused_by =
            field_permits(field_optional(field, "output_excused_by"));
    variant->checks.items[variant->checks.count - 1].excused_by =
        field_permits(field_optional(field, "exit_excused_by"));
}

static void decode_emitted(const struct field *field, struct variant *variant)
{
    struct field list = field_optional(field, "emitted");

    for (size_t i = 0, count = field_count(&list, EMITTED_MAX); i < count; i++) {
        struct field item = field_item(&list, i);
        struct emitted_query *query = LIST_PUSH(field->arena, &variant->emitted);

        field_allow_only(&item, STRLIST("name", "question", "sass", "ptx"));
        query->name = field_slug(field_get(&item, "name"));
        query->question = field_line(field_get(&item, "question"), NOTE_BYTES_MAX);
        query->sass = field_plain_name(field_optional(&item, "sass"));
        query->ptx = field_plain_name(field_optional(&item, "ptx"));
        if (!query->sass && !query->ptx)
            field_fail(&item, "needs \"sass\" or \"ptx\"");
    }
}

/* The source without what editors add and trim unasked: spaces at the ends of lines, and blank
 * lines at the end of the file. */
static const char *as_hashed(struct arena *arena, const struct file *source)
{
    char *text = ARENA_ARRAY(arena, char, source->size + 2);
    size_t size = 0;

    for (size_t i = 0; i < source->size; i++) {
        while (source->data[i] == '\n' && size && isblank((unsigned char)text[size - 1]))
            size--;
        text[size++] = source->data[i];
    }
    while (size && strchr(" \t\n", text[size - 1]))
        size--;
    text[size] = '\n';
    text[size + 1] = '\0';
    return text;
}

/* Stored results are tied to this hash: what goes into it, and how, must never change. */
static const char *compute_revision(struct arena *arena, const struct variant *variant)
{
    struct hash hash;

    hash_start(&hash);
    hash_add_number(&hash, variant->sources.count);
    for (size_t i = 0; i < variant->sources.count; i++) {
        hash_add_text(&hash, variant->sources.items[i].path);
        hash_add_text(&hash, as_hashed(arena, &variant->sources.items[i]));
    }
    hash_add_number(&hash, variant->steps.count);
    for (size_t i = 0; i < variant->steps.count; i++) {
        const struct build_step *step = &variant->steps.items[i];

        hash_add_text(&hash, step_kind_names[step->kind]);
        hash_add_list(&hash, step->sources);
        hash_add_list(&hash, step->flags);
        hash_add_number(&hash, step->tried_flags);
    }
    hash_add_list(&hash, variant->required_flags);
    hash_add_list(&hash, variant->libraries);
    hash_add_number(&hash, variant->openmp);
    hash_add_list(&hash, variant->arguments);
    hash_add_text(&hash, variant->input ? variant->input->path : NULL);
    hash_add_text(&hash, arena_printf(arena, "%.17g", variant->tolerance));
    for (size_t i = 0; i < variant->checks.count; i++) {
        const struct check *check = &variant->checks.items[i];

        hash_add_text(&hash, check->name);
        hash_add_text(&hash, value_type_names[check->type]);
        hash_add_number(&hash, check->want);
        hash_add_number(&hash, check->allowed_error);
    }
    return hash_finish(&hash, arena);
}

void variant_decode(const struct field *field, struct file_set files, struct variant *variant)
{
    field_allow_only(field,
                     STRLIST("name", "sources", "build", "required_flags", "openmp", "libraries",
                             "compilers", "arch", "isa", "threads", "timeout_s", "axes",
                             "flag_sets", "checks", "exit_excused_by", "emitted", "arguments",
                             "input", "expected_output", "tolerance", "output_excused_by"));
    variant->name = field_slug(field_get(field, "name"));
    decode_sources(field, files, variant);
    decode_build(field, variant);
    decode_matrix(field, variant);
    decode_run(field, variant);
    decode_checks(field, variant);
    decode_emitted(field, variant);
    if (fields_ok(field))
        variant->revision = compute_revision(field->arena, variant);
}
