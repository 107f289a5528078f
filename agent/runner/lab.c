#include "agent/runner/lab.h"

#include "agent/process/process.h"
#include "agent/process/sandbox.h"
#include "agent/process/scratch.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { JOBS_MAX = 1024 };

const struct command_option lab_options[] = {
    {"cc", "COMMAND", "use this compiler and its siblings, not all that can be found", true},
    {"module", "'NAME ...'", "load these modules in order, and use their compilers", true},
    {"all-modules", NULL, "try every compiler module"},
    {"as", "PATH", "also try each GCC with this assembler", true},
    {"jobs", "N", "work on this many builds at once (default: the usable cores)"},
    {"gpu-target", "sm_NN", "without a GPU, inspect the code for this target, or 'all'", true},
    {"no-cache", NULL, "neither read nor write the store of earlier builds"},
    {"no-shortcuts", NULL, "link and run every build, even of a program already seen"},
    {0},
};

static const char *cpu_key(struct arena *arena, const struct cpu *cpu)
{
    struct hash hash;

    hash_start(&hash);
    hash_add_text(&hash, arena_printf(arena, "%s %d %d %d", cpu->vendor, cpu->family, cpu->model,
                                      cpu->stepping));
    hash_add_text(&hash, cpu->brand);
    hash_add_list(&hash, cpu->isa);
    return hash_finish(&hash, arena);
}

static bool check_gpu_targets(const struct lab *lab, struct error *error)
{
    for (size_t i = 0; i < lab->gpu_targets.count; i++) {
        const char *target = lab->gpu_targets.items[i];
        bool known = text_equal(target, "all");

        for (size_t t = 0; t < lab->toolchains.all.count && !known; t++)
            known = strlist_has(toolchain_gpu_targets(lab->toolchains.all.items[t]), target);
        if (!known)
            return error_set(error, "--gpu-target: no compiler here builds for '%s'", target);
    }
    return true;
}

struct lab *lab_open(const struct settings *settings, struct error *error)
{
    struct arena *arena = settings->arena;
    struct lab *lab = ARENA_NEW(arena, struct lab);
    struct toolchain_request request = {.compilers = setting_list(settings, "cc"),
                                        .modules = setting_list(settings, "module"),
                                        .all_modules = setting_switch(settings, "all-modules"),
                                        .assemblers = setting_list(settings, "as")};
    int64_t jobs = 0;

    process_catch_signals();
    if (!setting_number(settings, "jobs", 1, JOBS_MAX, &jobs, error) ||
        !sandbox_start(settings, error) || !(lab->artifacts = scratch_make(arena, error)))
        return NULL;
    if (sandbox_advice())
        log_note("%s", sandbox_advice());
    fingerprint_take(arena, &lab->fingerprint);
    lab->toolchains_were_named = request.compilers.count || request.modules.count;
    lab->jobs = jobs ? (int)jobs : lab->fingerprint.usable_cpus;
    lab->gpu_targets = setting_list(settings, "gpu-target");
    lab->cpu_key = cpu_key(arena, &lab->fingerprint.machine.cpu);
    lab->shortcuts = !setting_switch(settings, "no-shortcuts");
    if (!setting_switch(settings, "no-cache"))
        lab->cache = cache_open(arena, xdg_directory(arena, XDG_CACHE), CACHE_BYTES_MAX);
    request.cache = lab->cache;
    once_start(&lab->done);
    for (size_t i = 0; i < GPUS_MAX; i++)
        pthread_mutex_init(&lab->gpu_locks[i], NULL);
    if (toolchains_find(arena, &request, &lab->toolchains, error) && check_gpu_targets(lab, error))
        return lab;
    lab_close(lab);
    return NULL;
}

void lab_close(struct lab *lab)
{
    cache_close(lab->cache);
    once_free(&lab->done);
}
