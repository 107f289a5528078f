#include "agent/client/select_reproducers.h"

#include <inttypes.h>
#include <string.h>

#include "agent/client/catalogue_download.h"
#include "agent/state/suites.h"
#include "common/base/text.h"

enum { SHARDS_MAX = 10000, SUGGESTIONS_MAX = 4 };

const struct command_option selection_options[] = {
    {"only", "ID", "take only this reproducer", true},
    {"reproducers", "DIR", "add a private folder of reproducers", true},
    {"suite", "NAME", "add the suite of this name, such as gcc, which 'import' has made", true},
    {"shard", "I/N", "take only part I of N equal parts of the reproducers"},
    SIGNED_CATALOGUE_OPTIONS,
    {0},
};

/* The ids that hold the typed word, or the name of the typed file. */
static struct strlist ids_like(struct arena *arena, const struct catalogue *catalogue,
                               const char *typed)
{
    const char *name = path_name(typed);
    char *word = text_lower_case(arena, name, strcspn(name, "."));
    struct strlist ids = {0};

    for (char *c = word; (c = strchr(c, '_'));)
        *c = '-';
    for (size_t i = 0; *word && i < catalogue->reproducers.count && ids.count < SUGGESTIONS_MAX;
         i++)
        if (strstr(catalogue->reproducers.items[i]->id, word))
            strlist_add(arena, &ids, catalogue->reproducers.items[i]->id);
    return ids;
}

static bool explain_missing(const struct settings *settings, const struct catalogue *catalogue,
                            struct strlist retired, const char *id, struct error *error)
{
    struct strlist similar = ids_like(settings->arena, catalogue, id);
    const char *hint = !catalogue->suites.all.count && text_matches(id, "gcc-*-??????")
                           ? "A suite's test needs --suite"
                           : catalogue_download_hint(settings);

    if (strlist_has(retired, id))
        return error_set(error, "--only: the catalogue's maintainer has retired '%s'", id);
    if (similar.count)
        return error_set(error, "--only: there is no reproducer '%s'; did you mean %s?", id,
                         strlist_join(settings->arena, similar, " or "));
    return error_set(error, "--only: there is no reproducer '%s'; see 'culprit-agent list'%s%s", id,
                     hint ? ". " : "", hint ? hint : "");
}

static bool read_shard(const struct settings *settings, struct shard *shard, struct error *error)
{
    struct arena *arena = settings->arena;
    const char *text = setting_text(settings, "shard"), *slash = text ? strchr(text, '/') : NULL;

    *shard = (struct shard){1, 1};
    return !text ||
           (slash && text_to_number(text_trim(arena, slash + 1), 1, SHARDS_MAX, &shard->count) &&
            text_to_number(text_trim(arena, arena_copy(arena, text, (size_t)(slash - text))), 1,
                           shard->count, &shard->number)) ||
           error_set(error, "--shard must be I/N, with I from 1 to N and N at most %d, not '%s'",
                     SHARDS_MAX, text);
}

/* Adds the folder of each imported suite that --suite names, unless --reproducers has that suite.
 */
static bool add_suite_folders(const struct settings *settings, struct strlist *names,
                              struct strlist *folders, struct error *error)
{
    struct arena *arena = settings->arena;
    struct strlist typed = setting_list(settings, "suite"), given = {0};
    struct error reported_later;
    struct suite suite;

    for (size_t i = 0; i < folders->count; i++)
        if (suite_read(arena, folders->items[i], &suite, &reported_later))
            strlist_add(arena, &given, suite.name);
    for (size_t i = 0; i < typed.count; i++) {
        const char *name =
            text_trim(arena, text_lower_case(arena, typed.items[i], strlen(typed.items[i])));
        const char *folder = NULL;

        if (!*name || strlist_has(*names, name))
            continue;
        if (!text_is_slug(name))
            return error_set(error,
                             "--suite takes a name such as gcc, not '%s'; give a folder to "
                             "--reproducers",
                             typed.items[i]);
        strlist_add(arena, names, name);
        if (!strlist_has(given, name) && !suite_folder(arena, name, &folder, error))
            return false;
        if (folder && !folder_is_suite(arena, folder))
            return error_set(error,
                             "--suite: '%s' was imported into %s, and is no longer there; import "
                             "it again, or give its new place to --reproducers",
                             name, folder);
        if (folder)
            strlist_add(arena, folders, folder);
    }
    return true;
}

static bool has_suites(const struct catalogue *catalogue, struct strlist names, struct error *error)
{
    for (size_t i = 0; i < names.count; i++)
        if (!catalogue_suite(catalogue, names.items[i]))
            return error_set(error,
                             "--suite: no suite '%s' has been imported. GCC's tests are "
                             "called gcc; see 'culprit-agent import --help'",
                             names.items[i]);
    return true;
}

static void select_one(struct arena *arena, struct reproducer_selection *selection,
                       struct shard shard, const struct reproducer *reproducer)
{
    if (!shard_has(shard, reproducer->id))
        return;
    if (reproducer->origin.suite)
        *LIST_PUSH(arena, &selection->suite_tests.reproducers) = reproducer;
    else
        catalogue_add(arena, &selection->curated, reproducer);
}

bool selection_read(const struct settings *settings, struct reproducer_selection *selection,
                    struct error *error)
{
    struct arena *arena = settings->arena;
    struct strlist only = setting_list(settings, "only");
    struct strlist folders = strlist_clone(arena, setting_list(settings, "reproducers"));
    struct catalogue named = {0};
    struct download_outcome download;
    struct shard shard;

    if (!read_shard(settings, &shard, error))
        return false;
    *selection = (struct reproducer_selection){
        .whole = {.wanted = strlist_set(arena, only), .shard = shard, .abridges_suites = true}};
    if (!add_suite_folders(settings, &selection->suites, &folders, error) ||
        !catalogue_fill(arena, folders, &selection->whole, error) ||
        !catalogue_download_apply(settings, &selection->whole, &download, error) ||
        !has_suites(&selection->whole, selection->suites, error))
        return false;
    selection->server_has_signed = download.is_on_server;
    selection->suite_tests.suites = selection->whole.suites;
    if (shard.count > 1)
        selection->shard = arena_printf(arena, "%" PRId64 "/%" PRId64, shard.number, shard.count);
    for (size_t i = 0; i < only.count; i++) {
        const struct reproducer *reproducer = catalogue_find(&selection->whole, only.items[i]);

        if (!reproducer)
            return explain_missing(settings, &selection->whole, download.retired, only.items[i],
                                   error);
        catalogue_add(arena, &named, reproducer);
    }
    const struct catalogue *from = only.count ? &named : &selection->whole;
    for (size_t i = 0; i < from->reproducers.count; i++)
        select_one(arena, selection, shard, from->reproducers.items[i]);
    return true;
}
