/* The parts of the server's benchmark that need C's speed, or the store. server.mjs runs them. */
#include <sodium.h>
#include <stdio.h>

#include "common/base/text.h"
#include "tests/bench/server/tools.h"

static const struct {
    const char *name, *arguments;
    bool (*run)(struct arena *arena, char **arguments, struct error *error);
} tools[] = {
    {"fill", "FOLDER RESULTS", fill},          {"bodies", "FOLDER FIRST COUNT FILE", write_bodies},
    {"bare-ingest", "BODIES DB", bare_ingest}, {"group-by", "DB", plain_group_by},
    {"bare-serve", "FILE", bare_serve},        {"repeat-read", "PORT PATH MS", repeat_read},
};

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct error error;

    if (sodium_init() < 0)
        return 2;
    for (size_t i = 0; argc > 1 && i < COUNT_OF(tools); i++) {
        if (!text_equal(argv[1], tools[i].name) ||
            strlist_words(&arena, tools[i].arguments).count != (size_t)argc - 2)
            continue;
        bool ok = tools[i].run(&arena, argv + 2, &error);
        if (!ok)
            fprintf(stderr, "%s: %s\n", argv[1], error.message);
        arena_free(&arena);
        return ok ? 0 : 2;
    }
    for (size_t i = 0; i < COUNT_OF(tools); i++)
        fprintf(stderr, "usage: bench-server %s %s\n", tools[i].name, tools[i].arguments);
    arena_free(&arena);
    return 2;
}
