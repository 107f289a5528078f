/* A config file, and the numbers and durations in it.
 *
 * An error names the file, a flag wins, numbers keep their bounds, and CRLF and a byte order
 * mark change nothing. */
#include <string.h>

#include "common/base/command.h"
#include "common/base/text.h"
#include "tests/fuzz/support/fuzz.h"

static const struct command_option options[] = {
    {"server", "URL"}, {"budget", "TIME"},
    {"jobs", "N"},     {"cc", "COMMAND", .repeats = true},
    {"dry-run"},       {0},
};

static bool load(struct arena *arena, const char *text, size_t size, struct settings *settings,
                 struct error *error)
{
    static const struct command command = {.name = "run", .options = {options}};
    static const struct command *const commands[] = {&command};
    static const struct program program = {"fuzz", NULL, "fuzz.conf", commands, 1};
    const char *path = fuzz_write(arena, "fuzz.conf", text, size);

    *settings = (struct settings){.arena = arena};
    return settings_load(settings, &program, &command,
                         STRLIST("--config", path, "--server", "from-a-flag"), error);
}

void fuzz_one(struct arena *arena, struct file input)
{
    struct settings settings, again;
    int64_t budget_ms = 1, jobs = 1;
    struct error error;

    if (!load(arena, input.data, input.size, &settings, &error)) {
        REQUIRE(strstr(error.message, "fuzz.conf"));
        return;
    }
    REQUIRE(text_equal(setting_text(&settings, "server"), "from-a-flag"));

    /* A time of 0 would mean "no limit" to those who read it. */
    setting_duration(&settings, "budget", &budget_ms, &error);
    REQUIRE(budget_ms > 0);
    setting_number(&settings, "jobs", 1, 64, &jobs, &error);
    REQUIRE(jobs >= 1 && jobs <= 64);

    const char *saved = as_saved_on_windows(arena, input.data);
    if (!saved)
        return;
    REQUIRE_OK(load(arena, saved, strlen(saved), &again, &error), error);
    for (const struct command_option *option = options; option->name; option++)
        REQUIRE(strlist_equal(setting_list(&settings, option->name),
                              setting_list(&again, option->name)));
}
