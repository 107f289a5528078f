/* Gathers the compilers that were asked for or can be found, and identifies them in parallel. */
#include <sched.h>
#include <stdatomic.h>
#include <string.h>

#include "agent/process/process.h"
#include "agent/toolchain/identify.h"
#include "agent/toolchain/paths.h"
#include "common/base/text.h"

enum { WORKERS_MAX = 16 };

struct attempt {
    struct toolchain *toolchain; /* NULL if it cannot be used */
    struct error error;
};

struct survey {
    const struct probe_place *place;
    struct candidate_list candidates;
    struct attempt *attempts; /* one for each candidate */
    atomic_size_t next;
};

static bool gather(struct arena *arena, const struct toolchain_request *request,
                   struct candidate_list *candidates, struct error *error)
{
    struct strlist environment = environment_current(arena);

    for (size_t i = 0; i < request->compilers.count; i++)
        if (!candidates_add_command(arena, candidates, request->compilers.items[i], environment,
                                    error))
            return false;
    if (!request->compilers.count)
        candidates_add_folders(arena, candidates, environment_folders(arena, environment, "PATH"),
                               (struct candidate){.environment = environment});
    return true;
}

static void *identify_some(void *context)
{
    struct survey *survey = context;

    for (size_t i; (i = atomic_fetch_add(&survey->next, 1)) < survey->candidates.all.count;)
        survey->attempts[i].toolchain = toolchain_identify(
            survey->place, &survey->candidates.all.items[i], &survey->attempts[i].error);
    return NULL;
}

static void identify_all(struct survey *survey)
{
    pthread_t workers[WORKERS_MAX];
    cpu_set_t cpus;
    size_t wanted = sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    size_t started = 0;

    while (started < WORKERS_MAX && started + 1 < wanted &&
           started + 1 < survey->candidates.all.count &&
           pthread_create(&workers[started], NULL, identify_some, survey) == 0)
        started++;
    identify_some(survey);
    while (started)
        pthread_join(workers[--started], NULL);
}

/* Whether `known` gives every result that `other` would, under the same description. */
static bool covers(const struct toolchain *known, const struct toolchain *other)
{
    for (size_t i = 0; i < LANGUAGE_COUNT; i++)
        if (other->drivers[i].count && !known->drivers[i].count)
            return false;

    json_t *first = toolchain_info_encode(&known->info);
    json_t *second = toolchain_info_encode(&other->info);
    bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

static bool is_covered(const struct toolchain_list *found, const struct toolchain *toolchain)
{
    for (size_t i = 0; i < found->all.count; i++)
        if (covers(found->all.items[i], toolchain))
            return true;
    return false;
}

static bool label_is_taken(const struct toolchain_list *found, const char *label)
{
    for (size_t i = 0; i < found->all.count; i++)
        if (text_equal(found->all.items[i]->label, label))
            return true;
    return false;
}

static void add_labelled(struct arena *arena, struct toolchain_list *found,
                         struct toolchain *toolchain, const char *name)
{
    const char *label = name;

    for (int number = 2; label_is_taken(found, label); number++)
        label = arena_printf(arena, "%s #%d", name, number);
    toolchain->label = arena_strdup(&toolchain->memo->arena, label);
    *LIST_PUSH(arena, &found->all) = toolchain;
}

static const char *with_assembler_name(struct arena *arena, const char *name,
                                       const struct toolchain *toolchain)
{
    const char *version = toolchain->info.assembler.version;

    return version ? arena_printf(arena, "%s, as %s", name, version) : name;
}

/* A GCC that cannot take another assembler is an error only if the user named it. */
static bool add_with_copies(struct arena *arena, struct toolchain_list *found,
                            struct toolchain *toolchain, struct strlist assemblers, bool named,
                            struct error *error)
{
    const char *name = tool_describe(arena, &toolchain->info.compiler);
    bool separate = toolchain->family->separate_assembler;

    add_labelled(arena, found, toolchain,
                 separate && label_is_taken(found, name)
                     ? with_assembler_name(arena, name, toolchain)
                     : name);
    for (size_t i = 0; separate && i < assemblers.count; i++) {
        struct toolchain *copy = toolchain_with_assembler(toolchain, assemblers.items[i], error);

        if (!copy) {
            error_prefix(error, arena_printf(arena, "--as %s with %s", assemblers.items[i], name));
            if (named)
                return false;
            strlist_add(arena, &found->left_out, arena_strdup(arena, error->message));
        } else if (!covers(toolchain, copy)) {
            add_labelled(arena, found, copy, with_assembler_name(arena, name, copy));
        }
    }
    return true;
}

static bool find_assemblers(struct arena *arena, struct strlist commands, struct strlist *paths,
                            struct error *error)
{
    struct strlist folders = environment_folders(arena, environment_current(arena), "PATH");

    for (size_t i = 0; i < commands.count; i++) {
        const char *path = path_find_program(arena, commands.items[i], folders);

        if (!path)
            return error_set(error, "--as %s: there is no such program", commands.items[i]);
        strlist_add_unique(arena, paths, path_real(arena, path));
    }
    return true;
}

bool toolchains_find(struct arena *arena, const struct toolchain_request *request,
                     struct toolchain_list *found, struct error *error)
{
    struct survey survey = {0};
    struct strlist assemblers = {0};

    *found = (struct toolchain_list){0};
    if (!find_assemblers(arena, request->assemblers, &assemblers, error) ||
        !gather(arena, request, &survey.candidates, error) ||
        !(survey.place = probe_place_make(error)))
        return false;
    survey.attempts = ARENA_ARRAY(arena, struct attempt, survey.candidates.all.count);
    identify_all(&survey);
    if (process_cancelled())
        return error_set(error, "interrupted while looking for compilers");

    for (size_t i = 0; i < survey.candidates.all.count; i++) {
        const struct candidate *candidate = &survey.candidates.all.items[i];
        struct attempt *attempt = &survey.attempts[i];
        bool named = candidate->asked_as;

        if (!attempt->toolchain && named)
            return error_set(error, "%s: %s", candidate->asked_as, attempt->error.message);
        if (!attempt->toolchain)
            strlist_add(arena, &found->left_out,
                        arena_printf(arena, "%s: %s",
                                     candidate->drivers[candidate_language(candidate)],
                                     attempt->error.message));
        else if ((named || !is_covered(found, attempt->toolchain)) &&
                 !add_with_copies(arena, found, attempt->toolchain, assemblers, named, error))
            return false;
    }
    return true;
}
