/* A result with its whole environment, as JSON and as a line of CSV. */
#ifndef CULPRIT_HANDLERS_ENCODE_RESULT_H
#define CULPRIT_HANDLERS_ENCODE_RESULT_H

#include "server/handlers/fragment_cache.h"

/* A new reference, which is JSON's null for NULL. */
json_t *encode_result(const struct view *view, const struct result_record *record);

/* These are for exports. The first prints the object that encode_result() gives. */
void print_result_json(struct bounded_map *cache, const struct view *view,
                       const struct result_record *record, struct buffer *out);
void print_result_csv(struct bounded_map *cache, const struct view *view,
                      const struct result_record *record, struct buffer *out);
void print_csv_header(struct buffer *out);

#endif
