/* Compresses a reply, whole or piece by piece. */
#ifndef CULPRIT_WEB_GZIP_H
#define CULPRIT_WEB_GZIP_H

#include "common/base/buffer.h"

struct gzip;

/* Whether an Accept-Encoding header, which may be NULL, allows gzip. */
bool gzip_accepted(struct arena *arena, const char *header);

struct gzip *gzip_start(void);
void gzip_add(struct gzip *gzip, const struct buffer *plain, bool last, struct buffer *out);
/* NULL is allowed. */
void gzip_free(struct gzip *gzip);

#endif
