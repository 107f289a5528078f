/* "Am I affected?": reads the question, as people paste it, into setups. */
#include <ctype.h>
#include <string.h>

#include "common/analysis/microarch.h"
#include "common/base/text.h"
#include "common/protocol/banner.h"
#include "server/handlers/handlers.h"
#include "server/handlers/verdicts.h"

enum { PASTED_BYTES_MAX = 16 * 1024, SETUPS_MAX = 64 };

struct question {
    const char *compiler, *assembler, *flags, *cpu, *gpu;
    bool has_machine;
    struct machine machine;
    LIST(struct toolchain_info) toolchains;
};

static const char *unless_blank(struct arena *arena, const char *text)
{
    text = text ? text_trim(arena, text) : "";
    return *text ? text : NULL;
}

/* A one-line field turns pasted line ends into spaces. This puts back those that matter. */
static const char *with_line_ends(struct arena *arena, const char *text)
{
    static const char *const openings[] = {" Copyright ",   " Target: ",    " Thread model: ",
                                           " gcc version ", " Build cuda_", " Cuda compilation "};
    char *lines = arena_strdup(arena, text);
    char *command = strstr(lines, "--version ");

    if (command)
        command[strlen("--version")] = '\n';
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        for (char *at = lines; (at = strstr(at, openings[i]));)
            *at = '\n';
    return lines;
}

/* A name, and then a version: "gcc 12.2", "GNU as 2.31.1", or "gcc/12.2.0" as a module is named.
 * "GNU", as CMake puts it, stands for the family `gnu`. */
static bool read_short_form(struct arena *arena, const char *text, const char *gnu,
                            struct tool *tool)
{
    const struct {
        const char *typed, *family;
    } aliases[] = {
        {"g++", "gcc"},
        {"gfortran", "gcc"},
        {"clang++", "clang"},
        {"gnu", gnu},
        {"as", "gnu"},
        {"gnu-as", "gnu"},
        {"gas", "gnu"},
        {"binutils", "gnu"},
        {"gnu-binutils", "gnu"},
        {"cuda", "nvcc"},
        {"appleclang", "apple-clang"},
        {"gnu-gcc", "gcc"},
    };
    struct strlist words = strlist_split(arena, text, " \t\r\n/@-");

    if (words.count < 2 || words.count > 3)
        return false;
    const char *version = words.items[--words.count];
    char *family = strlist_join(arena, words, "-");
    for (char *letter = family; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    *tool = (struct tool){family, version + (tolower((unsigned char)*version) == 'v')};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (text_equal(family, aliases[i].typed))
            tool->family = aliases[i].family;
    return isdigit((unsigned char)*tool->version) && text_is_slug(tool->family) &&
           !strpbrk(family, "0123456789");
}

static bool read_tools(struct request *request, const struct question *question,
                       struct toolchain_info *tools)
{
    struct arena *arena = request->arena;
    struct toolchain_info second = {0};

    if (question->compiler)
        banner_parse(arena, with_line_ends(arena, question->compiler), tools);
    if (question->compiler && !tools->compiler.family &&
        !read_short_form(arena, question->compiler, "gcc", &tools->compiler))
        return error_set_field(&request->error, "compiler",
                               "names no compiler and version: paste what `gcc --version` prints, "
                               "or write \"gcc 12.2.0\"");
    if (!question->assembler)
        return true;
    banner_parse(arena, with_line_ends(arena, question->assembler), &second);
    tools->assembler = second.assembler;
    return tools->assembler.family ||
           read_short_form(arena, question->assembler, "gnu", &tools->assembler) ||
           error_set_field(&request->error, "assembler",
                           "names no assembler and version: paste what `as --version` prints, or "
                           "write \"gnu 2.40\"");
}

/* All that the question's toolchains share. */
static struct setup common_setup(struct arena *arena, const struct question *question)
{
    struct setup setup = {.has_flags = question->flags != NULL, .cpu = question->cpu};

    if (question->flags)
        setup.flags = strlist_words(arena, question->flags);
    if (!setup.cpu && question->has_machine)
        setup.cpu = microarch_name(arena, &question->machine.cpu);
    if (question->gpu)
        strlist_add(arena, &setup.gpus, question->gpu);
    for (size_t i = 0; !question->gpu && i < question->machine.gpus.count; i++)
        strlist_add_unique(arena, &setup.gpus, question->machine.gpus.items[i].name);
    return setup;
}

static json_t *show_setup(const struct view *view, const struct listing *findings,
                          const struct setup *setup)
{
    json_t *tools = toolchain_info_encode(&setup->toolchain);
    json_t *json = json_pack(
        "{s:O, s:O?, s:o?, s:s?, s:o, s:o}", "compiler", json_object_get(tools, "compiler"),
        "assembler", json_object_get(tools, "assembler"), "flags",
        setup->has_flags ? json_from_strlist(setup->flags) : NULL, "cpu", setup->cpu, "gpus",
        json_from_strlist(setup->gpus), "items", verdicts_show(view, findings, setup));

    json_decref(tools);
    return json;
}

static struct reply answer(struct request *request, struct question *question)
{
    const char **texts[] = {&question->compiler, &question->assembler, &question->flags,
                            &question->cpu, &question->gpu};
    struct toolchain_info pasted = {0};

    /* A form sends its empty fields too. */
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = unless_blank(request->arena, *texts[i]);
    if (!read_tools(request, question, &pasted))
        return reply_invalid(request);
    if (question->flags && *question->flags != '-') {
        error_set_field(&request->error, "flags",
                        "must start with a minus: give the flags alone, such as -O2 -g");
        return reply_invalid(request);
    }
    if (question->compiler) {
        question->toolchains.count = 0;
        *LIST_PUSH(request->arena, &question->toolchains) = pasted;
    }
    if (!question->toolchains.count) {
        error_set_field(&request->error, "compiler",
                        "is needed: paste what `gcc --version` prints, or write \"gcc 12.2.0\"");
        return reply_invalid(request);
    }

    struct listing findings = listing_read(&request->view, request->server->analyst);
    struct setup setup = common_setup(request->arena, question);
    json_t *setups = json_array();
    for (size_t i = 0; i < question->toolchains.count; i++) {
        struct arena scratch = {0};
        struct view view = request->view;

        view.arena = &scratch;
        setup.toolchain = question->toolchains.items[i];
        if (question->assembler)
            setup.toolchain.assembler = pasted.assembler;
        json_array_append_new(setups, show_setup(&view, &findings, &setup));
        arena_free(&scratch);
    }
    listing_free(&findings);
    return reply_json(json_pack("{s:o}", "setups", setups));
}

struct reply affected_by_query(struct request *request)
{
    struct question question = {0};

    if (!parameter_text(request, "compiler", &question.compiler) ||
        !parameter_text(request, "assembler", &question.assembler) ||
        !parameter_text(request, "flags", &question.flags) ||
        !parameter_text(request, "cpu", &question.cpu) ||
        !parameter_text(request, "gpu", &question.gpu))
        return reply_invalid(request);
    return answer(request, &question);
}

/* Pasted text may hold any line endings, which field_text() would refuse. */
static const char *field_pasted(const struct field *root, const char *key)
{
    struct field field = field_optional(root, key);

    if (field.json && !json_is_string(field.json))
        field_fail(&field, "must be a string");
    field_fits(&field, json_string_length(field.json), PASTED_BYTES_MAX, "bytes");
    return arena_strdup(root->arena, json_string_value(field.json));
}

static void decode_info(const struct field *info, struct question *question)
{
    struct field machine = field_get(info, "machine"), toolchains = field_get(info, "toolchains");

    question->has_machine = true;
    machine_decode(&machine, &question->machine);
    for (size_t i = 0, count = field_count(&toolchains, SETUPS_MAX); i < count; i++) {
        struct field item = field_item(&toolchains, i);

        toolchain_info_decode(&item, LIST_PUSH(info->arena, &question->toolchains));
    }
}

struct reply affected_by_body(struct request *request)
{
    json_t *json = request_json(request);

    if (!json)
        return reply_invalid(request);
    struct field root = field_root(request->arena, json, &request->error);
    struct field info = field_optional(&root, "info");
    struct question question = {0};

    field_allow_only(&root, STRLIST("compiler", "assembler", "flags", "cpu", "gpu", "info"));
    question.compiler = field_pasted(&root, "compiler");
    question.assembler = field_pasted(&root, "assembler");
    question.flags = field_pasted(&root, "flags");
    question.cpu = field_pasted(&root, "cpu");
    question.gpu = field_pasted(&root, "gpu");
    if (info.json)
        decode_info(&info, &question);
    json_decref(json);
    return fields_ok(&root) ? answer(request, &question) : reply_invalid(request);
}
