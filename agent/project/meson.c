/* Meson, with Ninja. */
#include <string.h>
#include <unistd.h>

#include "agent/project/build_system.h"
#include "common/base/fields.h"
#include "common/base/text.h"
#include "common/flags/flags.h"

enum { RECORD_BYTES_MAX = 1024 * 1024 * 1024, STATUS_BUILD_FAILED = 125 };

/* Meson gives a test 30 seconds, which an unoptimized build may need more than. */
#define TIME_LIMIT_FACTOR "4"

static bool configure(struct build_tree *tree)
{
    return tree_succeeds(
        tree, tree->source,
        strlist_concat(tree->arena, STRLIST("meson", "setup", tree->build), tree->setup_arguments));
}

static bool build(struct build_tree *tree, struct compiler_calls programs)
{
    struct strlist command = strlist_clone(tree->arena, STRLIST("ninja", tree_jobs_flag(tree)));

    for (size_t i = 0; i < programs.all.count; i++)
        strlist_add(tree->arena, &command,
                    path_from_roots(STRLIST(tree->build), programs.all.items[i].output));
    return tree_succeeds(tree, tree->build, command);
}

static struct strlist read_lines(struct arena *arena, const char *path)
{
    struct file file = {.data = ""};

    file_read(arena, path, RECORD_BYTES_MAX, &file, NULL);
    return strlist_split(arena, file.data, "\n");
}

static struct test_results list_tests(struct build_tree *tree)
{
    struct arena *arena = tree->arena;
    json_t *json =
        json_load_file(arena_printf(arena, "%s/meson-info/intro-tests.json", tree->build), 0, NULL);
    struct test_results tests = {0};
    const json_t *test, *word;
    size_t t, w;

    json_array_foreach (json, t, test) {
        struct test_result *listed = LIST_PUSH(arena, &tests.all);

        *listed = (struct test_result){json_member_text(arena, test, "name"), OUTCOME_SKIPPED};
        json_array_foreach (json_object_get(test, "cmd"), w, word)
            strlist_add(arena, &listed->command, arena_strdup(arena, json_string_value(word)));
    }
    json_decref(json);
    return tests;
}

static enum outcome outcome_of(const json_t *record)
{
    const char *result = json_string_value(json_object_get(record, "result"));

    if (!result || text_matches(result, "SKIP IGNORED INTERRUPT"))
        return OUTCOME_SKIPPED;
    if (text_matches(result, "OK EXPECTEDFAIL"))
        return OUTCOME_PASS;
    if (text_equal(result, "TIMEOUT"))
        return OUTCOME_TIMEOUT;
    return json_integer_value(json_object_get(record, "returncode")) < 0 ? OUTCOME_CRASH
                                                                         : OUTCOME_WRONG;
}

/* The log puts a test's project and suite before its name, and two suites may share a name. */
static struct test_result *test_named(struct test_results *tests, const char *logged)
{
    struct test_result *best = NULL;

    for (size_t i = 0; logged && i < tests->all.count; i++) {
        struct test_result *test = &tests->all.items[i];
        size_t length = strlen(test->name), before = strlen(logged) - length;

        if (test->outcome == OUTCOME_SKIPPED && text_ends(logged, test->name) &&
            (!before || strchr(" :", logged[before - 1])) && (!best || length > strlen(best->name)))
            best = test;
    }
    return best;
}

static void read_outcomes(struct build_tree *tree, const char *path, struct test_results *tests)
{
    struct arena scratch = {0};
    struct strlist lines = read_lines(&scratch, path);

    for (size_t i = 0; i < lines.count; i++) {
        json_t *record = json_loads(lines.items[i], JSON_ALLOW_NUL, NULL);
        struct test_result *test = test_named(tests, json_member_text(&scratch, record, "name"));

        if (test && outcome_misbehaves(test->outcome = outcome_of(record)))
            for (const char *const *key = STRLIST("stdout", "stderr").items; *key; key++)
                if (json_member_text(&scratch, record, *key))
                    buffer_add_text(&tree->log, json_member_text(&scratch, record, *key));
        json_decref(record);
    }
    arena_free(&scratch);
}

/* It also builds the tests' programs that are not built by default. */
static struct test_results test(struct build_tree *tree, struct strlist names)
{
    struct arena *arena = tree->arena;
    const char *log = arena_printf(arena, "%s/meson-logs/testlog.json", tree->build);
    struct test_results tests = list_tests(tree);
    struct strlist command = strlist_clone(
        arena, STRLIST("meson", "test", "--num-processes", arena_printf(arena, "%d", tree->jobs),
                       "--timeout-multiplier", TIME_LIMIT_FACTOR, "--"));
    size_t fixed = command.count;
    bool runs_all = !names.count;

    for (size_t i = 0; i < tests.all.count; i++)
        if (strlist_has(names, tests.all.items[i].name)) {
            strlist_add_unique(arena, &command, tests.all.items[i].name);
            /* These mean something in a name on the command line. */
            runs_all |= strpbrk(tests.all.items[i].name, ":*?[") != NULL;
        }
    if (runs_all)
        command.items[command.count = fixed] = NULL;
    else if (command.count == fixed)
        return tests;
    unlink(log);
    if (tree_run(tree, tree->build, command, 0).code != STATUS_BUILD_FAILED)
        read_outcomes(tree, log, &tests);
    return tests;
}

static const char *quoted(struct arena *arena, const char *text)
{
    struct buffer escaped = {0};

    buffer_add_text(&escaped, "'");
    for (; *text; text++)
        buffer_printf(&escaped, "%s%c", strchr("'\\", *text) ? "\\" : "", *text);
    buffer_add_text(&escaped, "'");
    return buffer_finish(&escaped, arena);
}

/* Meson has flags only for a whole target, so the file must become one. */
static struct build_edit add_flags(struct build_tree *tree, struct compiler_calls calls,
                                   struct strlist flags)
{
    static const char *const keywords[LANGUAGE_COUNT] = {"c_args", "cpp_args", "fortran_args"};
    struct arena *arena = tree->arena;
    const struct compiler_call *call = &calls.all.items[0];
    const char *name = arena_printf(arena, "%s_apart",
                                    strlist_split(arena, path_name(call->unit), ".-+ ").items[0]);
    struct strlist options = {0};

    for (size_t i = 0; i < flags.count; i++)
        strlist_add(arena, &options, quoted(arena, flags.items[i]));
    return (struct build_edit){
        "meson.build",
        arena_printf(
            arena,
            "# Take the file out of its target's sources. Give this library that target's other\n"
            "# settings, and give that target `link_whole: %s`.\n%s"
            "%s = static_library(%s, meson.project_source_root() / %s,\n"
            "                       %s: [%s], pic: true)\n",
            name,
            call->driver == LANGUAGE_FORTRAN ? "# Any of that target's modules that the file uses "
                                               "must go into a library of their\n"
                                               "# own, which both then name in `link_with`.\n"
                                             : "",
            name, quoted(arena, name), quoted(arena, call->unit), keywords[call->driver],
            strlist_join(arena, options, ", "))};
}

const struct build_system meson_system = {
    .name = "meson",
    .title = "Meson",
    .markers = "meson.build",
    .tool = "meson",
    .tracks_dependencies = true,
    .configure = configure,
    .build = build,
    .test = test,
    .add_flags = add_flags,
    .setup_command = "meson setup build",
    .test_commands = "meson test -C build",
};
