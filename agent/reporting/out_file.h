/* The file that --out names.
 *
 * A run that leaves out what earlier runs have tried must not replace their results, so it goes on
 * with the report that is in the file: the same id, and further `seq` numbers. A server counts each
 * of those once, so the file can be submitted at any time, and again once it has grown. */
#ifndef CULPRIT_REPORTING_OUT_FILE_H
#define CULPRIT_REPORTING_OUT_FILE_H

#include "common/protocol/report.h"

struct out_file {
    const char *path;
    struct report earlier; /* what stays in it; the id is NULL if there is nothing */
    int64_t next_seq;      /* past all of those */
};

/* Whether a report could be written there, so that a mistake shows before the work is done. */
bool out_file_can_write(struct arena *arena, const char *path, struct error *error);

/* Whether the path is a pipe or a device, which keeps nothing. */
bool out_file_is_stream(const char *path);
/* Whether there is a file with something in it. */
bool out_file_is_filled(const char *path);
/* Whether writing puts a whole new file in its place, and so can be done again and again. */
bool out_file_is_replaceable(const char *path);

/* Takes up the report in the file, if there is one. A file that cannot be added to, such as one
 * from before the machine changed, is moved to a free name beside it, and the user is told. */
bool out_file_continue(struct arena *arena, struct out_file *file, const struct machine *machine,
                       struct error *error);

/* Writes the earlier results, and then the report's, which it scrubs. */
bool out_file_write(const struct out_file *file, struct report report, struct error *error);

#endif
