/* A set of reproducers: the built-in ones, and any from folders. */
#ifndef CULPRIT_PROTOCOL_CATALOGUE_H
#define CULPRIT_PROTOCOL_CATALOGUE_H

#include "common/protocol/manifest.h"

struct catalogue {
    LIST(const struct reproducer *) reproducers;
};

/* Everything under reproducers/, the harness included. */
extern const struct file_set embedded_reproducers;

/* The built-in reproducers, then those in each of the `folders`. A folder is one reproducer, or
 * holds one in each of its own folders. An error names the file and the field. */
bool catalogue_load(struct arena *arena, struct strlist folders, struct catalogue *catalogue,
                    struct error *error);

/* Returns NULL if there is none. */
const struct reproducer *catalogue_find(const struct catalogue *catalogue, const char *id);

/* Does nothing if there is none. */
void catalogue_remove(struct catalogue *catalogue, const char *id);

/* The folder that a person means by a path: that of a manifest.json, and with no last slash. */
const char *reproducer_folder_meant(struct arena *arena, const char *path);

/* Adds to `found` the folder itself if it has a manifest, or else each of its folders that has
 * one. To find none is an error. */
bool reproducer_folders(struct arena *arena, const char *folder, struct strlist *found,
                        struct error *error);

/* Whether a file's ending makes it a source or a header. */
bool looks_like_source(const char *name);

/* Loads the reproducer in one folder. */
struct reproducer *reproducer_read(struct arena *arena, const char *folder, struct error *error);

#endif
