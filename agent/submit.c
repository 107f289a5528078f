/* `submit`: sends reports that were made elsewhere, such as on a node with no network. */
#include <stdio.h>
#include <string.h>

#include "agent/client/delivery.h"
#include "agent/client/scrub.h"
#include "agent/commands.h"
#include "agent/process/process.h"
#include "common/base/log.h"
#include "common/base/text.h"

enum { FILE_BYTES_MAX = 256 * 1024 * 1024, FILE_RESULTS_MAX = 1000 * 1000 };

static json_t *parse_file(const char *path, struct error *error)
{
    struct arena arena = {0};
    json_t *json = NULL;
    struct file file;

    if (file_read(&arena, text_equal(path, "-") ? "/dev/stdin" : path, FILE_BYTES_MAX, &file,
                  error)) {
        const char *text = text_from_file(&arena, file.data, &file.size);

        if (strlen(text) != file.size)
            error_set(error, "%s is not UTF-8 text; if it is UTF-16 or compressed, convert it",
                      path);
        else if (!text[strspn(text, " \t\r\n")])
            error_set(error, "%s is empty", path);
        else if (!(json = json_parse(text, file.size, error)))
            error_prefix(error, path);
    }
    arena_free(&arena);
    return json;
}

/* Hands one file to the delivery, and adds its report's id to `ids`. */
static bool add_file(struct arena *lasting, struct delivery *delivery, const char *path,
                     struct strlist *ids, struct error *error)
{
    struct arena arena = {0};
    struct report report;
    json_t *json = parse_file(path, error);
    bool ok = json && (report_decode(&arena, json, FILE_RESULTS_MAX, &report, error) ||
                       error_prefix(error, path));

    json_decref(json);
    if (ok) {
        if (!report.results.count && !report.diagnoses.count)
            log_note("%s holds no results.", path);
        report_scrub(&arena, &report);
        ok = delivery_add(delivery, &report, error);
        strlist_add_unique(lasting, ids, arena_strdup(lasting, report.id));
    }
    arena_free(&arena);
    return ok;
}

static enum exit_status submit(const struct settings *settings, struct error *error)
{
    struct arena *arena = settings->arena;
    struct strlist files = settings->operands, ids = {0};
    struct catalogue catalogue;
    size_t taken = 0;

    if (!catalogue_load(arena, (struct strlist){0}, &catalogue, error))
        return EXIT_TROUBLE;
    process_catch_signals();
    struct delivery *delivery = delivery_start(settings, &catalogue, NULL, error);
    if (!delivery)
        return EXIT_TROUBLE;
    for (size_t i = 0; i < files.count && !process_cancelled(); i++) {
        struct error bad_file;

        if (add_file(arena, delivery, files.items[i], &ids, &bad_file))
            taken++;
        else
            log_error("%s", bad_file.message);
    }
    bool delivered = delivery_drain(delivery);
    for (size_t i = 0; i < ids.count; i++) {
        const char *permalink = delivery_permalink(delivery, arena, ids.items[i]);

        if (permalink)
            puts(permalink);
    }
    delivery_finish(delivery, arena, NULL);
    if (taken < files.count)
        error_set(error, "%zu of %zu files were not sent", files.count - taken, files.count);
    else if (!delivered)
        error_set(error, "the server does not have all of the results");
    return delivered && taken == files.count ? EXIT_DONE : EXIT_TROUBLE;
}

static const char details[] =
    "A FILE has at most 256 MiB and a million results, and '-' is standard input. Each is\n"
    "scrubbed again with this host's names, and its link is printed. A bad file holds up no\n"
    "other, and sending one twice does no harm. The exit status is 2 unless the server has\n"
    "everything.\n"
    "\n"
    "Each batch waits in ~/.local/state/culprit/servers/*/outbox, or under XDG_STATE_HOME,\n"
    "until the server acknowledges it. What is left goes with the next run or submit to that\n"
    "server. One that the server refuses moves to rejected/, beside its reason, and is a report\n"
    "that submit can read. Redirects are not followed: submit the outbox's files to the new\n"
    "address.\n"
    "\n"
    "Without --ca-file, a server is verified with CURL_CA_BUNDLE, SSL_CERT_FILE or the system's\n"
    "bundle. no_proxy is honoured, and loopback never goes through a proxy. Consent is kept for\n"
    "each server. With no terminal and no consent, the agent stops with an error.\n";

const struct command submit_command = {
    .name = "submit",
    .operands = "FILE...",
    .summary = "send reports made elsewhere, or with no FILE only what earlier runs left",
    .examples = "culprit-agent submit node1.json node2.json --server https://culprit.example.org\n"
                "culprit-agent submit node1.json --dry-run\n",
    .details = details,
    .options = {delivery_options},
    .run = submit,
};
