/* The folder in which a reduction keeps its smallest program and its stage, so that it can go on.
 */
#ifndef CULPRIT_REDUCE_SAVED_PROGRESS_H
#define CULPRIT_REDUCE_SAVED_PROGRESS_H

#include "common/base/file.h"

struct saved_progress {
    const char *folder;
    struct file_set original; /* a smaller program has some of these files */
};

/* The program must have passed the full test. `stage` is the first that is not finished. */
bool progress_save(const struct saved_progress *progress, struct arena *arena,
                   struct file_set files, size_t stage, struct error *error);
/* For a later program that has passed only the quick test. A failure is no error. */
void progress_save_unverified(const struct saved_progress *progress, struct arena *arena,
                              struct file_set files);

/* Leaves `stage` as it is if none was saved. */
bool progress_read_stage(const struct saved_progress *progress, struct arena *arena,
                         size_t stage_max, size_t *stage, struct error *error);
/* These are empty if none was saved. They may be torn or edited. */
struct file_set progress_read(const struct saved_progress *progress, struct arena *arena);
struct file_set progress_read_unverified(const struct saved_progress *progress,
                                         struct arena *arena);

#endif
