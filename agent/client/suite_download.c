#include "agent/client/suite_download.h"

#include <string.h>
#include <unistd.h>

#include "agent/process/process.h"
#include "common/base/hash.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/protocol/abridged.h"
#include "common/protocol/bundle.h"

struct test_download {
    struct arena arena;
    const char *folder;
    struct map missing; /* by digest, until the test is kept */
    struct map written; /* the path of each text that has been written, by its digest */
    size_t kept;
};

static void remove_test(const char *path)
{
    struct arena scratch = {0};
    struct strlist files = directory_paths(&scratch, path);

    for (size_t i = 0; i < files.count; i++)
        unlink(files.items[i]);
    rmdir(path);
    arena_free(&scratch);
}

/* Headers are most of a suite's bytes, so each text is on the disk once where links allow. */
static bool write_files(struct test_download *download, struct arena *arena, struct file_set files,
                        const char *draft, const char *final, struct error *error)
{
    FOR_EACH (file, files) {
        const char *path = arena_printf(arena, "%s/%s", draft, file->path);
        const char *digest = hash_of(arena, file->data, file->size);
        const char *same = map_get(&download->written, digest);

        if (same && link(same, path) == 0)
            continue;
        if (!file_write(path, file->data, file->size, 0600, error))
            return false;
        if (!text_equal(file->path, MANIFEST_NAME))
            map_put(&download->arena, &download->written, digest,
                    arena_printf(&download->arena, "%s/%s", final, file->path));
    }
    return true;
}

static bool keep_test(void *context, const struct reproducer *test, const char *digest,
                      struct error *error)
{
    struct test_download *download = context;
    struct arena scratch = {0};

    if (!map_get(&download->missing, digest))
        return true;
    const char *final = arena_printf(&scratch, "%s/%s", download->folder, digest);
    const char *draft = arena_printf(&scratch, "%s.%s", final, random_id(&scratch));
    bool ok = directory_make(draft, error) &&
              write_files(download, &scratch, test->files, draft, final, error);

    /* Another node may have been quicker. */
    if (!ok || rename(draft, final) != 0)
        remove_test(draft);
    map_put(&download->arena, &download->missing, digest, NULL);
    download->kept += ok;
    arena_free(&scratch);
    return ok;
}

static bool fetch_tests(struct test_download *download, struct connection *server,
                        struct strlist digests, struct error *error)
{
    bool ok = true;

    for (size_t done = 0; ok && done < digests.count && !process_cancelled();) {
        struct arena scratch = {0};
        size_t left = digests.count - done, count = left < PACK_TESTS_MAX ? left : PACK_TESTS_MAX;
        json_t *body = json_pack("{s:o}", "digests",
                                 json_from_strlist((struct strlist){digests.items + done, count}));
        struct api_request request = {"POST", "/catalogue/tests",
                                      .body = json_finish(&scratch, body, JSON_COMPACT)};
        struct api_reply reply = connection_request_patiently(server, &scratch, &request);
        json_int_t answered = json_integer_value(json_object_get(reply.json, "answered"));

        ok = reply.kind == REPLY_OK && answered > 0
                 ? pack_read(reply.json, keep_test, download, error)
                 : error_set(error, "%s: %s", server->url, reply.reason);
        done += (size_t)answered;
        arena_free(&scratch);
    }
    return ok;
}

static struct strlist list_missing(struct arena *arena, const char *folder,
                                   const struct signed_catalogue *signed_catalogue,
                                   const struct catalogue *catalogue)
{
    struct strlist names = {0}, missing = {0};

    directory_list(arena, folder, &names, NULL);
    struct map kept = strlist_set(arena, names);
    for (size_t s = 0; s < signed_catalogue->suites.count; s++) {
        const struct signed_suite *suite = &signed_catalogue->suites.items[s];

        for (size_t i = 0; i < suite->tests.count; i++)
            if (!map_get(&kept, suite->tests.items[i].digest) &&
                !catalogue_placeholder(arena, catalogue, suite->tests.items[i].id))
                strlist_add(arena, &missing, suite->tests.items[i].digest);
    }
    return missing;
}

static void fetch_missing(const char *folder, struct test_origin origin,
                          const struct signed_catalogue *signed_catalogue,
                          const struct catalogue *catalogue)
{
    struct test_download download = {.folder = folder};
    struct strlist missing = list_missing(&download.arena, folder, signed_catalogue, catalogue);
    struct error error;

    download.missing = strlist_set(&download.arena, missing);
    if (missing.count && (origin.server || origin.file)) {
        if (!(origin.file ? signed_file_read_tests(origin.file, keep_test, &download, &error)
                          : fetch_tests(&download, origin.server, missing, &error)))
            log_note("Could not take all of the signed suites' tests: %s.", error.message);
        if (download.kept)
            log_note("Took %zu new test%s of signed suites.", download.kept,
                     download.kept == 1 ? "" : "s");
    }
    arena_free(&download.arena);
}

/* One that is damaged is removed, so that it is fetched again. */
static struct reproducer *read_test(struct arena *arena, const char *path, struct error *error)
{
    struct reproducer *test = reproducer_read(arena, path, error);

    if (test && text_equal(bundle_digest(arena, test), path_name(path)))
        return test;
    if (test)
        error_set(error, "%s is not the test that was signed", path);
    remove_test(path);
    return NULL;
}

struct kept_tests {
    struct arena *arena;
    const char *folder;
};

static struct reproducer *load_kept(void *context, const char *digest)
{
    const struct kept_tests *kept = context;
    struct arena scratch = {0};
    struct error unused;
    const char *path = arena_printf(&scratch, "%s/%s", kept->folder, digest);
    struct reproducer *test = read_test(&scratch, path, &unused);

    if (test)
        test = reproducer_abridge(kept->arena, test, read_test, path);
    arena_free(&scratch);
    return test;
}

void suites_apply(struct arena *arena, const char *folder, struct test_origin origin,
                  const struct signed_catalogue *signed_catalogue, struct catalogue *catalogue)
{
    if (!signed_catalogue->suites.count)
        return;
    fetch_missing(folder, origin, signed_catalogue, catalogue);
    size_t missing = signed_catalogue_apply_suites(arena, signed_catalogue, catalogue, load_kept,
                                                   &(struct kept_tests){arena, folder});
    if (missing)
        log_note("Skipping %zu of the signed suites' tests, which this agent does not have or "
                 "cannot read. The next 'run --server' fetches them.",
                 missing);
}

void suites_sweep(const char *folder, const struct signed_catalogue *newest,
                  const struct signed_catalogue *previous)
{
    struct arena scratch = {0};
    struct strlist paths = directory_paths(&scratch, folder);
    struct map used = strlist_set(
        &scratch, strlist_concat(&scratch, signed_catalogue_test_digests(&scratch, newest),
                                 signed_catalogue_test_digests(&scratch, previous)));

    for (size_t i = 0; i < paths.count; i++) {
        const char *name = path_name(paths.items[i]);

        /* A draft, which another node may be writing, goes by its test. */
        if (!map_get(&used, arena_copy(&scratch, name, strcspn(name, "."))))
            remove_test(paths.items[i]);
    }
    arena_free(&scratch);
}
