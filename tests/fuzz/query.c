/* A request to a server with some results in it, through the dispatcher and the real handlers. The
 * input is a path and query. After a NUL may come a body, which makes it a POST.
 *
 * The answer is never a 5xx, and a 400 is problem JSON. Markup is escaped, and a value survives
 * a link. */
#include "common/base/text.h"
#include "server/web/url.h"
#include "tests/fuzz/support/server.h"

/* A link that the server makes from a value leads back to that value. */
static void require_round_trip(struct arena *arena, const char *value)
{
    const char *encoded = url_encode(arena, value);
    struct request request = {.arena = arena};

    request.target = arena_printf(arena, "/x%s?name=%s", encoded, encoded);
    REQUIRE_OK(url_parse(&request, &request.error), request.error);
    REQUIRE(request.segments.count == 1 && text_equal(request.segments.items[0] + 1, value));
    REQUIRE(request.parameters.count == 1 && text_equal(request.parameters.items[0].value, value));
}

void fuzz_one(struct arena *arena, struct file input)
{
    struct strlist pieces = fuzz_pieces(arena, input);
    bool has_body = pieces.count > 1;
    struct request request = {
        .arena = arena, .method = has_body ? "POST" : "GET", .target = pieces.items[0]};

    /* Registering would change the database, and an input would no longer replay alone. */
    if (has_body && !text_starts(request.target, "/api/v1/affected"))
        return;
    struct reply reply = fuzz_answer(&request, has_body ? pieces.items[1] : "");
    reply_free(&reply);
    for (size_t i = 0; i < request.parameters.count; i++)
        require_round_trip(arena, request.parameters.items[i].value);
}
