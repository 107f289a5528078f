#include "agent/try/peers.h"

#include <stdlib.h>
#include <unistd.h>

/* What cannot be used is only one comparison fewer. */
static void add_found(struct arena *arena, struct toolchain_request request,
                      struct toolchain_list *peers)
{
    struct toolchain_list found;
    struct error ignored;

    if (toolchains_find(arena, &request, &found, &ignored))
        for (size_t i = 0; i < found.all.count; i++)
            *LIST_PUSH(arena, &peers->all) = found.all.items[i];
}

static struct strlist assemblers_on_path(struct arena *arena)
{
    const char *search = getenv("PATH");
    struct strlist folders = strlist_split(arena, search ? search : "", ":");
    struct strlist paths = {0}, real_paths = {0};

    for (size_t i = 0; i < folders.count; i++) {
        const char *path = arena_printf(arena, "%s/as", folders.items[i]);
        char *real = realpath(path, NULL);

        if (real && access(real, X_OK) == 0 && !strlist_has(real_paths, real)) {
            strlist_add(arena, &real_paths, arena_strdup(arena, real));
            strlist_add(arena, &paths, path);
        }
        free(real);
    }
    return paths;
}

struct toolchain_list peers_find(const struct lab *lab, struct arena *arena)
{
    struct strlist assemblers = assemblers_on_path(arena);
    struct toolchain_list peers = {0};

    for (size_t i = 0; i < lab->toolchains.all.count; i++)
        *LIST_PUSH(arena, &peers.all) = lab->toolchains.all.items[i];
    for (size_t i = 1; i < assemblers.count; i++)
        add_found(arena,
                  (struct toolchain_request){.compilers = STRLIST("gcc"),
                                             .assemblers = STRLIST(assemblers.items[i]),
                                             .cache = lab->cache},
                  &peers);
    if (lab->toolchains_were_named)
        add_found(arena, (struct toolchain_request){.cache = lab->cache}, &peers);
    return peers;
}
