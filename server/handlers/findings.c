/* Findings, as JSON and as an Atom feed. */
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/findings/listing.h"
#include "server/handlers/handlers.h"
#include "server/web/escape.h"
#include "server/web/url.h"

enum { PAGE_DEFAULT = 200, PAGE_MAX = 1000, FEED_ENTRIES_MAX = 200 };

enum order { BY_IMPORTANCE, BY_UPDATE, ORDER_COUNT, BY_CHANGE };

/* A place in an order is text that sorts, so that it can serve as a cursor. */
struct ranked {
    const char *place;
    const struct listed_finding *finding;
};

struct ranking {
    struct ranked *items;
    size_t count, capacity;
};

static const char *text_of(const struct listed_finding *finding, const char *key)
{
    return json_string_value(json_object_get(finding->json, key));
}

/* A time's digits, each turned so that the newest sorts first. */
static const char *newest_first(struct arena *arena, const char *time)
{
    char *turned = strlist_join(arena, strlist_split(arena, time, "-T:Z"), "");

    for (char *digit = turned; *digit; digit++)
        *digit = (char)('9' - (*digit - '0'));
    return turned;
}

static const char *place_of(struct arena *arena, const struct listed_finding *finding,
                            enum order order)
{
    const struct reproducer *reproducer = finding->revision->input.variant->reproducer;

    if (order != BY_IMPORTANCE)
        return arena_printf(arena, "%s.%s",
                            newest_first(arena, order == BY_UPDATE ? finding->updated
                                                                   : text_of(finding, "changed")),
                            finding->id);
    /* Nothing here moves with the counts, so a cursor holds while results arrive. */
    return arena_printf(arena, "%d%d%d.%s.%s", (int)finding->outcome_class,
                        finding->status != FINDING_CONFIRMED,
                        reproducer->cause != CAUSE_TOOLCHAIN_BUG, reproducer->id, finding->id);
}

static int compare_places(const void *a, const void *b)
{
    return strcmp(((const struct ranked *)a)->place, ((const struct ranked *)b)->place);
}

static bool covers_a_match(const struct view *view, const struct listed_finding *finding,
                           struct filter filter)
{
    struct arena scratch = {0};

    if (!filter_admits(&filter, view->dictionary, DIMENSION_REVISION, finding->revision))
        return false;
    if (!filter.clauses.count && !filter.words.count && !filter.ranged)
        return true;
    filter = listed_failures(&scratch, filter, finding);
    bool covers = find_any(view->index, &filter);
    arena_free(&scratch);
    return covers;
}

static bool rank_findings(struct request *request, const struct listing *listing, enum order order,
                          struct ranking *ranking)
{
    struct filter filter = request->filter;
    int64_t since = 0;
    int status = -1;

    if (!parameter_choice(request, "status", finding_status_names, FINDING_STATUSES, &status) ||
        !parameter_time(request, "since", &since))
        return false;
    /* Here `since` is about the finding, and not about its results. */
    const char *earliest = clock_format(request->arena, since);
    filter.first_id = 0;
    for (size_t i = 0; i < listing->count; i++) {
        const struct listed_finding *finding = &listing->items[i];

        if ((status < 0 || (int)finding->status == status) &&
            strcmp(finding->updated, earliest) >= 0 &&
            covers_a_match(&request->view, finding, filter))
            *LIST_PUSH(request->arena, ranking) =
                (struct ranked){place_of(request->arena, finding, order), finding};
    }
    if (ranking->count)
        qsort(ranking->items, ranking->count, sizeof *ranking->items, compare_places);
    return true;
}

static struct reply list_page(struct ranking ranking, const char *after, size_t limit)
{
    json_t *items = json_array();
    size_t i = 0;

    for (; i < ranking.count && json_array_size(items) < limit; i++)
        if (strcmp(ranking.items[i].place, after) > 0)
            json_array_append(items, ranking.items[i].finding->json);
    return reply_list(items, i && i < ranking.count ? ranking.items[i - 1].place : NULL);
}

struct reply finding_list(struct request *request)
{
    static const char *const orders[ORDER_COUNT] = {"importance", "updated"};
    struct listing listing = listing_read(&request->view, request->server->analyst);
    struct ranking ranking = {0};
    int64_t limit = PAGE_DEFAULT;
    int order = BY_IMPORTANCE;
    const char *after = "";
    bool ok = parameter_choice(request, "sort", orders, ORDER_COUNT, &order) &&
              parameter_number(request, "limit", 1, PAGE_MAX, &limit) &&
              parameter_text(request, "cursor", &after) &&
              rank_findings(request, &listing, order, &ranking);
    struct reply reply = ok ? list_page(ranking, after, (size_t)limit) : reply_invalid(request);

    listing_free(&listing);
    return reply;
}

struct reply finding_show(struct request *request)
{
    struct listing listing = listing_read(&request->view, request->server->analyst);
    json_t *found = NULL;

    for (size_t i = 0; i < listing.count && !found; i++)
        if (text_equal(listing.items[i].id, request->arguments[0]))
            found = json_incref(listing.items[i].json);
    listing_free(&listing);
    return found ? reply_json(found) : reply_missing(request, "finding");
}

static void print_between(struct buffer *out, const char *before, const char *text,
                          const char *after)
{
    buffer_add_text(out, before);
    escape_markup(out, text);
    buffer_add_text(out, after);
}

/* An entry's date is that of its last change of conditions or status, so that readers are not
 * told of every new count. */
static void print_entry(struct buffer *out, const struct request *request,
                        const struct listed_finding *finding)
{
    const char *reproducer = finding->revision->input.result->reproducer;

    print_between(out, "<entry>\n<id>urn:culprit:finding:", finding->id, "</id>\n");
    print_between(out, "<title>", reproducer, ": ");
    print_between(out, "", text_of(finding, "headline"), "</title>\n");
    print_between(out, "<link href=\"", request_origin(request), "/reproducers/");
    print_between(out, "", url_encode(request->arena, reproducer), "\"/>\n");
    print_between(out, "<published>", text_of(finding, "created"), "</published>\n");
    print_between(out, "<updated>", text_of(finding, "changed"), "</updated>\n");
    print_between(out, "<category term=\"", text_of(finding, "status"), "\"/>\n");
    print_between(out, "<summary type=\"text\">", text_of(finding, "text"),
                  "</summary>\n</entry>\n");
}

static struct reply feed(const struct request *request, struct ranking ranking)
{
    struct reply reply = {200, "application/atom+xml; charset=utf-8"};
    struct buffer *out = &reply.body;
    const char *self =
        arena_printf(request->arena, "%s%s", request_origin(request), request->target);

    buffer_add_text(out, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n"
                         "<feed xmlns=\"http://www.w3.org/2005/Atom\">\n"
                         "<title>Culprit: new and changed findings</title>\n"
                         "<author><name>Culprit</name></author>\n");
    print_between(out, "<id>", self, "</id>\n");
    print_between(out, "<link rel=\"self\" href=\"", self, "\"/>\n");
    print_between(out, "<updated>",
                  ranking.count ? text_of(ranking.items[0].finding, "changed")
                                : clock_format(request->arena, 0),
                  "</updated>\n");
    for (size_t i = 0; i < ranking.count && i < FEED_ENTRIES_MAX; i++)
        print_entry(out, request, ranking.items[i].finding);
    buffer_add_text(out, "</feed>\n");
    return reply;
}

struct reply feed_show(struct request *request)
{
    struct listing listing = listing_read(&request->view, request->server->analyst);
    struct ranking ranking = {0};
    struct reply reply = rank_findings(request, &listing, BY_CHANGE, &ranking)
                             ? feed(request, ranking)
                             : reply_invalid(request);

    listing_free(&listing);
    return reply;
}
