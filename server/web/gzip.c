#include "server/web/gzip.h"

#include <stdlib.h>
#include <strings.h>
#include <zlib.h>

#include "common/base/strlist.h"

/* Level 3 is the last of zlib's quick ones. Adding 16 to the window's bits asks for gzip. */
enum { LEVEL = 3, GZIP_WINDOW_BITS = 15 + 16, MEMORY_LEVEL = 8 };

struct gzip {
    z_stream stream;
};

bool gzip_accepted(struct arena *arena, const char *header)
{
    struct strlist codings = strlist_split(arena, header ? header : "", ",");

    for (size_t i = 0; i < codings.count; i++) {
        struct strlist words = strlist_split(arena, codings.items[i], " \t;=");

        /* "gzip;q=0" refuses it. */
        if (words.count && strcasecmp(words.items[0], "gzip") == 0)
            return words.count < 3 || strtod(words.items[2], NULL) > 0;
    }
    return false;
}

struct gzip *gzip_start(void)
{
    struct gzip *gzip = must_realloc(NULL, sizeof *gzip);

    *gzip = (struct gzip){0};
    /* With these arguments it can only run out of memory. */
    if (deflateInit2(&gzip->stream, LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        abort();
    return gzip;
}

void gzip_add(struct gzip *gzip, const struct buffer *plain, bool last, struct buffer *out)
{
    z_stream *stream = &gzip->stream;
    unsigned char chunk[16 * 1024];

    stream->next_in = (unsigned char *)plain->data;
    stream->avail_in = (unsigned)plain->size;
    do {
        stream->next_out = chunk;
        stream->avail_out = sizeof chunk;
        deflate(stream, last ? Z_FINISH : Z_NO_FLUSH);
        buffer_add(out, chunk, sizeof chunk - stream->avail_out);
    } while (stream->avail_out == 0);
    stream->next_out = NULL;
}

void gzip_free(struct gzip *gzip)
{
    if (gzip)
        deflateEnd(&gzip->stream);
    free(gzip);
}
