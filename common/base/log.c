#include "common/base/log.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/text.h"

/* Guarded by the lock of stderr. */
static bool status_shown;

static void print(const char *line, bool is_status)
{
    struct arena arena = {0};

    flockfile(stderr);
    fprintf(stderr, "%s%s%s", status_shown ? "\r\033[K" : "", text_for_terminal(&arena, line),
            is_status ? "" : "\n");
    status_shown = is_status && *line;
    funlockfile(stderr);
    arena_free(&arena);
}

void log_note(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;

    va_start(arguments, format);
    print(arena_vprintf(&arena, format, arguments), false);
    va_end(arguments);
    arena_free(&arena);
}

void log_error(const char *format, ...)
{
    struct arena arena = {0};
    va_list arguments;

    va_start(arguments, format);
    log_note("%s: %s", program_invocation_short_name, arena_vprintf(&arena, format, arguments));
    va_end(arguments);
    arena_free(&arena);
}

void log_status(const char *line)
{
    print(line, true);
}
